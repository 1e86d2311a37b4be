"""The scene as a script for `knn`."""

from collections.abc import Iterator, Sequence

from explorer.features.python_tab.script_data import wrap_items
from explorer.features.python_tab.script_writer import ScriptWriter
from knn.distance.base import METRICS
from knn.parameters import DEFAULTS


class KnnScriptWriter(ScriptWriter):
    def write_model(self, features: Sequence[int]) -> Iterator[str]:
        model = self.model
        names = [
            "k",
            "metric",
            *["p"] * METRICS[str(model.metric)].uses_p,
            "weights",
            *["scale"] * (not METRICS[str(model.metric)].is_discrete),
            *["ties"] * (not self.is_regression),
        ]
        names += ["distance_ties"] * (model.distance_ties != DEFAULTS.distance_ties)
        arguments = [f"{name}={getattr(model, name)!r}" for name in names]
        if unordered := tuple(
            i for i, j in enumerate(features) if j in self.script_data.level_counts
        ):
            arguments.append(f"unordered={unordered}")
        if class_weight := self.get_class_weight():
            arguments.append(f"class_weight={class_weight!r}")
        class_name = self.add_import("knn", f"KNN{self.estimator_kind}")
        yield wrap_items(f"model = {class_name}(", arguments, ")")

    def write_fit(self) -> Iterator[str]:
        if self.script_data.has_missing_values:
            yield "model.fit(np.where(np.isnan(X), np.nanmedian(X, axis=0), X), y)"
            yield "model.is_imputed_ = np.isnan(X)  # Each fold imputes from its own training rows."
        else:
            yield from super().write_fit()

    def write_evaluation(self, k: int) -> Iterator[str]:
        arguments = ["model", f"ks=[{k}]"]
        if self.has_held_out_rows:
            arguments += ["X=X[held_out]", "y=y[held_out]"]
        else:
            arguments += (
                f"{name}={value!r}" for name, value in self.method.get_arguments().items()
            )
        arguments.append(f"score={self.score_name!r}")
        yield wrap_items(f"scores = {self.add_import('knn', 'evaluate')}(", arguments, ")")
        yield "score = scores.values[0]"
