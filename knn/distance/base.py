"""The metric protocol, its adapter, and the registry of named metrics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from knn.array_types import BoolArray, FloatArray, Polygon
from knn.distance.cosine import CosineMetric
from knn.distance.function import FUNCTION_CALLS_PER_STEP, DistanceFunction, FunctionMetric
from knn.distance.hamming import HammingMetric
from knn.distance.minkowski import MinkowskiMetric
from knn.errors import InputError
from knn.formatting import format_float
from knn.progress import PAIRS_PER_STEP, Steps, run_to_completion

# A formula such as 1 − cos(x, x) can round to slightly below zero.
NEGATIVE_TOLERANCE = 1e-9


@runtime_checkable
class Metric(Protocol):
    """A distance function. It need not be symmetric or satisfy the triangle inequality.

    A metric may also define `format_formula`, `compute_contributions` and `get_unit_outline`, as
    `MinkowskiMetric` does. `MetricAdapter` has a fallback for each.
    """

    def compute_distances(self, points: FloatArray, query: FloatArray) -> FloatArray:
        """Map `points`, (rows, features), and `query`, (features,), to distances, (rows,)."""


type MetricArgument = str | Metric | DistanceFunction
"""An estimator's `metric`: a key of METRICS, an object, or a function of two rows."""


@dataclass(frozen=True, eq=False)
class MetricAdapter:
    """Gives any `Metric` feature scaling, result validation and the optional methods.

    `metric` receives values that are already divided by `divisors`. It sees values rather than
    differences, so the mismatch rule of `unordered` features cannot be applied to it. A
    `FunctionMetric` gets their codes, and compares them itself.
    """

    metric: Metric
    divisors: FloatArray
    unordered: BoolArray

    def __post_init__(self) -> None:
        if self.unordered.any() and not isinstance(self.metric, FunctionMetric):
            raise InputError(
                f"unordered is {np.flatnonzero(self.unordered).tolist()}, which a metric object "
                f"cannot take; omit it and compare categories in {self._method_name}."
            )

    @property
    def _method_name(self) -> str:
        if isinstance(self.metric, FunctionMetric):
            return f"The metric function {self.metric.name}"
        return f"{type(self.metric).__name__}.compute_distances"

    def compute_distances(self, points: FloatArray, query: FloatArray) -> FloatArray:
        distances: FloatArray = run_to_completion(self.compute_pairwise(points.T, query[None]))[0]
        return distances

    def compute_pairwise(self, columns: FloatArray, queries: FloatArray) -> Steps[FloatArray]:
        """Map `columns`, (features, rows), and `queries`, (n, features), to (n, rows)."""
        distances = np.empty((len(queries), columns.shape[1]))
        block_size = max(1, PAIRS_PER_STEP // len(columns))
        if isinstance(self.metric, FunctionMetric):
            block_size = FUNCTION_CALLS_PER_STEP
        queries = queries / self.divisors
        queries.flags.writeable = False  # All blocks share this array.
        for start in range(0, columns.shape[1], block_size):
            block = slice(start, start + block_size)
            points = columns.T[block] / self.divisors
            points.flags.writeable = False  # All queries share this array.
            for output, query in zip(distances, queries, strict=True):
                output[block] = self._compute_validated_distances(points, query)
                yield 0  # The cost of a call is unknown, so each is a step.
        return distances

    def _compute_validated_distances(self, points: FloatArray, query: FloatArray) -> FloatArray:
        distances = np.asarray(self.metric.compute_distances(points, query), np.float64)
        if distances.shape != (len(points),):
            raise InputError(
                f"{self._method_name} returned shape {distances.shape} for {len(points)} points; "
                "return one distance for each."
            )
        if not (is_valid := np.isfinite(distances) & (distances >= -NEGATIVE_TOLERANCE)).all():
            raise InputError(
                f"{self._method_name} returned {distances[~is_valid][0]}; "
                "return finite distances of at least 0."
            )
        return np.where(distances > 0, distances, 0.0)  # Rank keys need a clear sign bit.

    def format_formula(self, point: Sequence[str], query: Sequence[str]) -> str:
        """Return the metric's formula for the scaled values, or else `d((1, 2), (3, 4))`."""
        point, query = self._format_operands(point), self._format_operands(query)
        if method := getattr(self.metric, "format_formula", None):
            return str(method(point, query))
        return f"d(({', '.join(point)}), ({', '.join(query)}))"

    def _format_operands(self, values: Sequence[str]) -> list[str]:
        operands = [
            {1: value, np.inf: "0"}.get(divisor, f"{value} / {format_float(divisor)}")
            for value, divisor in zip(values, self.divisors, strict=False)
        ]
        return operands + ["…"] * (len(values) < len(self.divisors))

    def compute_contributions(self, points: FloatArray, query: FloatArray) -> FloatArray:
        """Return the metric's shares, (features, rows), or else zeros: no share is attributed."""
        if method := getattr(self.metric, "compute_contributions", None):
            return np.asarray(method(points / self.divisors, query / self.divisors), np.float64)
        return np.zeros(points.shape[::-1])

    def get_unit_outline(self, axes: Sequence[int]) -> Polygon | None:
        """Return the metric's outline, or else None: no outline is drawn."""
        method = getattr(self.metric, "get_unit_outline", None)
        return method(axes) if method else None


type FittedMetric = MinkowskiMetric | CosineMetric | HammingMetric | MetricAdapter
"""A metric with the scaling of one training set. Only `MinkowskiMetric` has map bounds."""


class MetricDefinition(NamedTuple):
    """A named metric. `create_metric` takes `p`, the divisors and the unordered-feature mask."""

    title: str
    create_metric: Callable[[float, FloatArray, BoolArray], FittedMetric]
    uses_p: bool = False
    is_discrete: bool = False
    """Whether it tests values only for equality. Then scaling does not apply."""


METRICS: dict[str, MetricDefinition] = {
    "euclidean": MetricDefinition("Euclidean", lambda _, *rest: MinkowskiMetric(2.0, *rest)),
    "manhattan": MetricDefinition("Manhattan", lambda _, *rest: MinkowskiMetric(1.0, *rest)),
    "chebyshev": MetricDefinition("Chebyshev", lambda _, *rest: MinkowskiMetric(np.inf, *rest)),
    "minkowski": MetricDefinition("Minkowski", MinkowskiMetric, uses_p=True),
    "cosine": MetricDefinition("Cosine", lambda _, *rest: CosineMetric(*rest)),
    "hamming": MetricDefinition(
        "Hamming", lambda _, __, unordered: HammingMetric(unordered), is_discrete=True
    ),
}


def is_discrete_metric(metric: MetricArgument) -> bool:
    return isinstance(metric, str) and metric in METRICS and METRICS[metric].is_discrete


def get_metric_title(metric: MetricArgument) -> str:
    if isinstance(metric, str):
        return METRICS[metric].title
    return type(metric).__name__ if isinstance(metric, Metric) else FunctionMetric(metric).name
