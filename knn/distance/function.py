"""A user's function of two rows, as a `Metric`."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, SupportsFloat

import numpy as np

from knn.array_types import FloatArray
from knn.errors import InputError

type DistanceFunction = Callable[[FloatArray, FloatArray], SupportsFloat]
"""Maps a query and a training row, in scikit-learn's order, to their distance."""

# A few milliseconds of a function that makes some NumPy calls.
FUNCTION_CALLS_PER_STEP = 256


@dataclass(frozen=True)
class FunctionMetric:
    function: DistanceFunction

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def compute_distances(self, points: FloatArray, query: FloatArray) -> FloatArray:
        results: list[Any] = [self.function(query, point) for point in points]
        if not all(map(_is_real_type, set(map(type, results)))):
            results = list(map(self._validate_result, results))
        return np.array(results, np.float64)

    def _validate_result(self, result: object) -> object:
        """Reject what NumPy would convert silently, such as None and "1"."""
        if isinstance(result, np.ndarray) and not result.ndim:
            result = result.item()
        if not _is_real_type(type(result)):
            raise InputError(
                f"The metric function {self.name} returned {result!r:.60}; "
                "return one number for each pair of rows."
            )
        return result


def _is_real_type(result_type: type) -> bool:
    return issubclass(result_type, Real | np.bool_)
