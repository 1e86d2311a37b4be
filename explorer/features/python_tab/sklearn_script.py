"""The scene as a script for scikit-learn."""

import math
from collections.abc import Generator, Iterator, Sequence

from explorer.features.python_tab.script_data import wrap_items
from explorer.features.python_tab.script_writer import ScriptWriter
from knn.dataset import format_number
from knn.distance.base import METRICS

SCALER_CLASSES = {"standard": "StandardScaler", "minmax": "MinMaxScaler"}
SPREAD_FUNCTIONS = {"standard": "std", "minmax": "ptp"}
# scikit-learn's k-d tree supports only the Minkowski metrics.
ALGORITHMS = {"cosine": "brute", "hamming": "ball_tree"}
UNCENTERED_SCALER = '''
class UncenteredScaler(TransformerMixin, BaseEstimator):
    """Centering would change the angles. A constant feature counts for nothing."""

    def fit(self, X, y=None):
        X = asarray(X, float)
        self.divisors_ = where(ptp(X, axis=0) > 0, {spread}(X, axis=0), inf)
        return self

    def transform(self, X):
        return asarray(X, float) / self.divisors_

'''
ERROR_FUNCTIONS = {"rmse": "root_mean_squared_error", "mae": "mean_absolute_error"}
WEIGHTED_CLASSIFIER = '''
class WeightedClassifier(KNeighborsClassifier):
    """KNeighborsClassifier has no class_weight, so this multiplies its votes."""

    def fit(self, X, y):
        self.class_weights_ = {weights}
        return super().fit(X, y)

    def predict(self, X):
        votes = self.predict_proba(X) * self.class_weights_
        return self.classes_[votes.round(12).argmax(axis=1)]

'''


class SklearnScriptWriter(ScriptWriter):
    _is_pipeline = False

    def write_model(self, features: Sequence[int]) -> Iterator[str]:
        model = self.model
        class_name = self.add_import("sklearn.neighbors", f"KNeighbors{self.estimator_kind}")
        if self.get_class_weight():
            class_name = "WeightedClassifier"
            if len(features) == len(self.breakdown.query):  # Otherwise it is already defined.
                yield WEIGHTED_CLASSIFIER.format(weights=self._format_class_weights())
        algorithm = ALGORITHMS.get(str(model.metric), "kd_tree")
        arguments = [f"n_neighbors={model.k}", f"metric={model.metric!r}"]
        arguments += [f"p={model.p!r}"] * METRICS[str(model.metric)].uses_p
        arguments += [f"weights={model.weights!r}", f"algorithm={algorithm!r}"]
        yield wrap_items(f"model = {class_name}(", arguments, ")")

        steps = []
        if self.script_data.has_missing_values:
            self.add_import("sklearn.impute", "SimpleImputer")
            yield "impute = SimpleImputer(strategy='median', keep_empty_features=True)"
            steps.append("impute")
        if preparation := list(self._write_preparation(features)):
            yield from preparation
            steps.append("prepare")
        self._is_pipeline = bool(steps)
        if steps:
            self.add_import("sklearn.pipeline", "make_pipeline")
            yield f"model = make_pipeline({', '.join(steps)}, model)"

    def _format_class_weights(self) -> str:
        """Return an expression for the weights of the classes that occur in `y`."""
        if (class_weight := self.get_class_weight()) == "balanced":
            self.add_import("collections", "Counter")
            return "[len(y) / count for _, count in sorted(Counter(y).items())]"
        return f"[{class_weight!r}[label] for label in sorted(set(y))]"

    def _write_preparation(self, features: Sequence[int]) -> Iterator[str]:
        """Define `prepare`, if `features` need scaling or encoding."""
        model, level_counts = self.model, self.script_data.level_counts
        if METRICS[str(model.metric)].is_discrete:  # It compares codes as they are.
            return
        scaling = yield from self._write_scaler(features)
        if not (words := [i for i, j in enumerate(features) if j in level_counts]):
            yield from [f"prepare = {scaling}"] * bool(scaling)
            return
        self.add_import("sklearn.compose", "ColumnTransformer")
        self.add_import("sklearn.preprocessing", "OneHotEncoder")
        numbers = [i for i, j in enumerate(features) if j not in level_counts]
        if model.metric == "cosine":  # A constant word would still change the rows' lengths.
            words = [i for i in words if math.isfinite(model.index_.metric.divisors[features[i]])]
        levels = ", ".join(f"[*range(1, {level_counts[features[i]] + 1})]" for i in words)
        # scikit-learn's order of each metric.
        order = {"manhattan": 1, "euclidean": 2, "minkowski": model.p}.get(str(model.metric))
        if order:
            yield "# Two words differ in two one-hot columns, which the weight makes count as 1."
        yield f"words = OneHotEncoder(categories=[{levels}], sparse_output=False)"
        yield "prepare = ColumnTransformer("
        scaling = scaling or "'passthrough'"
        yield f"    [('numbers', {scaling}, {numbers}), ('words', words, {words})],"
        if order:
            yield f"    transformer_weights={{'words': 0.5 ** (1 / {format_number(order)})}},"
        yield ")"

    def _write_scaler(self, features: Sequence[int]) -> Generator[str, None, str]:
        """Return the expression for the scaler, or "", after defining any class that it needs."""
        if (scale := str(self.model.scale)) not in SCALER_CLASSES:
            return ""
        if self.model.metric != "cosine":
            return f"{self.add_import('sklearn.preprocessing', SCALER_CLASSES[scale])}()"
        if len(features) == len(self.breakdown.query):  # Otherwise it is already defined.
            for name in "BaseEstimator", "TransformerMixin":
                self.add_import("sklearn.base", name)
            for name in "asarray", "inf", "ptp", "where":
                self.add_import("numpy", name)
            yield UNCENTERED_SCALER.format(spread=self.add_import("numpy", SPREAD_FUNCTIONS[scale]))
        return "UncenteredScaler()"

    def write_prediction(self, label: str) -> Iterator[str]:
        first_label = (self.breakdown.explanation.ties.classes or [label])[0]
        if first_label != label:
            yield f"# The vote is tied. KNN Explorer says {label!r}, which ranks nearest;"
            yield "# scikit-learn takes the label that sorts first."
        if self.breakdown.summary.has_mixed_boundary_tie:
            rule = (
                "shares the vote" if self.model.distance_ties == "share" else "keeps the earliest"
            )
            yield f"# Several rows tie for the last place. KNN Explorer {rule};"
            yield "# scikit-learn keeps any of them, and so may give another answer than this."
        yield from super().write_prediction(first_label)

    def write_holdout_split(self) -> Iterator[str]:
        sizes, training_count = self.scene.data.class_sizes, len(self.breakdown.data)
        held_out_count = int(sizes.sum()) - training_count
        if sizes.min() < 2 or min(training_count, held_out_count) < len(sizes):
            yield "# train_test_split refuses to stratify so few rows."
            yield from super().write_holdout_split()
            return
        self.add_import("sklearn.model_selection", "train_test_split")
        arguments = ["np.arange(len(y))", f"test_size={self.method.holdout_share!r}"]
        arguments += ["stratify=y"] * (not self.is_regression)
        arguments.append(f"random_state={self.method.seed}")
        yield wrap_items("training, held_out = train_test_split(", arguments, ")")

    def write_evaluation(self, k: int) -> Iterator[str]:
        tied = "distances" if self.is_regression else "votes or distances"
        yield f"# Where {tied} tie, scikit-learn's rules can give another score."
        estimator = "model[-1]" if self._is_pipeline else "model"
        if k != self.model.k:
            yield f"{estimator}.set_params(n_neighbors={k})  # The most that every split allows."
        is_auc = self.score_name == "auc"
        result, method = ("shares", "predict_proba") if is_auc else ("predicted", "predict")
        if self.has_held_out_rows:
            yield f"{result} = model.{method}(X[held_out])"
        elif self.method.name == "folds":
            yield from self._write_folds()
            self.add_import("sklearn.model_selection", "cross_val_predict")
            yield f"{result} = cross_val_predict(model, X, y, cv=folds, method={method!r})"
        else:
            yield f"{result} = {estimator}.{method}(None)  # Each row, by all the others."
        if is_auc:
            yield from self._write_auc()
            return
        function = ERROR_FUNCTIONS.get(self.score_name, f"{self.score_name}_score")
        self.add_import("sklearn.metrics", function)
        actual = "y[held_out]" if self.has_held_out_rows else "y"
        average = ", average='macro'" * (self.score_name == "f1")
        yield f"score = {function}({actual}, predicted{average})"

    def _write_auc(self) -> Iterator[str]:
        self.add_import("sklearn.metrics", "roc_auc_score")
        yield "shares = shares.round(9)  # So that equal shares tie."
        if self.has_held_out_rows:
            yield "# One class against the rest, averaged. The training rows may lack a class."
            yield "true, shares = y[held_out], dict(zip(model.classes_, shares.T))"
            yield "areas = [roc_auc_score(true == c, shares.get(c, 0 * true)) for c in set(true)]"
            yield "score = np.mean(areas)"
        elif len(self.scene.data.classes) == 2:
            yield "score = roc_auc_score(y, shares[:, 1])"
        else:
            yield "score = roc_auc_score(y, shares, multi_class='ovr')"

    def _write_folds(self) -> Iterator[str]:
        fold_count, seed = self.method.fold_count, self.method.seed
        if self.scene.data.class_sizes.min() >= fold_count:
            splitter = "KFold" if self.is_regression else "StratifiedKFold"
            self.add_import("sklearn.model_selection", splitter)
            yield f"folds = {splitter}({fold_count}, shuffle=True, random_state={seed})"
            return
        self.add_import("sklearn.model_selection", "PredefinedSplit")
        self.add_import("knn.evaluation.methods", "assign_folds")
        yield "# StratifiedKFold needs each class to have a row for every fold."
        yield f"folds = PredefinedSplit(assign_folds(y, {fold_count}, random_state={seed}))"
