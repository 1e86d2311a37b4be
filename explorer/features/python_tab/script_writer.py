"""What the scripts for `knn` and for scikit-learn have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from explorer.features.python_tab.script_data import ScriptData, wrap_items
from explorer.state.scene import Scene
from explorer.state.scene_scores import get_chosen_score, get_max_k
from knn.dataset import format_number
from knn.estimators.class_weights import ClassWeight
from knn.evaluation.classification.metrics import choose_default_score
from knn.evaluation.score_names import SCORE_TITLES
from knn.explanation.breakdown import QueryBreakdown


class ScriptWriter(ABC):
    """Writes a script that prints the answer to the query, and then the score of the scene's k."""

    def __init__(self, scene: Scene, breakdown: QueryBreakdown, script_data: ScriptData) -> None:
        self.scene, self.breakdown, self.script_data = scene, breakdown, script_data
        self.model, self.method = breakdown.model, scene.evaluation
        self.has_held_out_rows = script_data.split.point_split is not None
        self.is_regression = scene.is_regression
        self.estimator_kind = "Regressor" if self.is_regression else "Classifier"
        default_score = (
            "rmse" if self.is_regression else choose_default_score(scene.data.class_sizes)
        )
        self.score_name = get_chosen_score(scene) or default_score
        self._imports: dict[str, set[str]] = {}

    @abstractmethod
    def write_model(self, features: Sequence[int]) -> Iterator[str]:
        """Define `model` for an `X` that has only `features`."""

    @abstractmethod
    def write_evaluation(self, k: int) -> Iterator[str]:
        """Define `score`. The model is fitted, and its own k may be larger than `k`."""

    def write_holdout_split(self) -> Iterator[str]:
        """Define the row indices `training` and `held_out` for a held-out share."""
        self.add_import("knn.evaluation.methods", "split_holdout")
        share, seed = self.method.holdout_share, self.method.seed
        yield f"training, held_out = split_holdout(y, {share!r}, random_state={seed})"

    def write_fit(self) -> Iterator[str]:
        yield "model.fit(X[training], y[training])" if self.has_held_out_rows else "model.fit(X, y)"

    def write_prediction(self, label: str) -> Iterator[str]:
        prediction = "model.predict([query])[0]"
        if self.script_data.uses_class_codes:
            prediction = f"classes[{prediction}]"
        yield f"print({prediction})  # {label if self.is_regression else repr(label)}"

    def add_import(self, module: str, name: str) -> str:
        """Return `name`, which the script will import from `module`."""
        self._imports.setdefault(module, set()).add(name)
        return name

    def get_class_weight(self) -> ClassWeight:
        """The model's `class_weight`, for the labels that the script's `y` has."""
        class_weight: ClassWeight = self.model.get_params().get("class_weight")
        if isinstance(class_weight, dict) and self.script_data.uses_class_codes:
            return dict(enumerate(map(class_weight.__getitem__, self.scene.data.classes)))
        return class_weight

    def write_script(self) -> str:
        script_data = self.script_data
        query = wrap_items("query = [", map(format_number, self.breakdown.query), "]")
        lines = [script_data.source, query, "", *self._write_split()]
        lines += [*self.write_model(range(len(self.breakdown.query))), *self.write_fit()]
        lines += self.write_prediction(self.breakdown.summary.answer)
        if script_data.method_name:
            lines += ["", *self._write_score()]
        imports = ["import numpy as np"] * script_data.uses_arrays
        for module, names in sorted(self._imports.items()):
            imports.append(f"from {module} import {', '.join(sorted(names))}")
        return "\n".join([*imports, "", *lines, ""])

    def _write_split(self) -> Iterator[str]:
        method_name, row_count = self.script_data.method_name, len(self.breakdown.data)
        if method_name == "holdout":
            yield from self.write_holdout_split()
        elif self.has_held_out_rows:
            if method_name == "test-file":
                yield f"# The rows after the first {row_count} are those of the test file."
            yield f"training, held_out = np.split(np.arange(len(y)), [{row_count}])"

    def _write_score(self) -> Iterator[str]:
        yield f"# Evaluation by {self.method.describe(self.is_regression)}."
        if len(features := self.script_data.scored_features) < len(self.breakdown.query):
            yield f"X = X[:, {list(features)}]  # The test file lacks the other features."
            yield from self.write_model(features)
            yield from self.write_fit()
        yield from self.write_evaluation(min(self.model.k, get_max_k(self.scene)))
        number_format = ".5g" if self.is_regression else ".1%"
        yield f"print(f'{SCORE_TITLES[self.score_name]}: {{score:{number_format}}}')"
