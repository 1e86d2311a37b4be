"""The arithmetic of costs: distances raised to the metric's order p.

A cost is a sum of one term per axis, so cells in the same row or column share a term. Under
Chebyshev (p = inf) the cost is the distance itself, and the terms combine by maximum.
"""

from dataclasses import dataclass

import numpy as np

from knn.array_types import FloatArray, IntArray
from knn.distance.minkowski import raise_to_power


def view_as_integers(costs: FloatArray) -> IntArray:
    """The bits of non-negative floats sort like the floats, and compare faster in WebAssembly."""
    return costs.view(np.int32 if costs.itemsize == 4 else np.int64)


@dataclass(frozen=True)
class CostFunction:
    p: float

    @property
    def exponent(self) -> float:
        return 1.0 if self.p == np.inf else self.p

    def compute_cost(self, difference: FloatArray, out: FloatArray | None = None) -> FloatArray:
        """The cost of a distance, or the term for a signed coordinate difference."""
        if self.p == 2:
            return np.square(difference, out=out)
        return raise_to_power(np.abs(difference, out=out), self.exponent)

    def compute_distance(self, cost: FloatArray) -> FloatArray:
        return cost if self.exponent == 1 else cost ** (1 / self.p)

    def add_terms(self, a: FloatArray, b: FloatArray, out: FloatArray | None = None) -> FloatArray:
        if self.p == np.inf:
            return np.maximum(view_as_integers(a), view_as_integers(b)).view(a.dtype)
        return np.add(a, b, out=out)
