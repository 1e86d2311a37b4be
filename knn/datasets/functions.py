"""The true functions of generated regression data. Each feature is within ±FEATURE_LIMIT."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from knn.array_types import FloatArray

FEATURE_LIMIT = 10
VERTEX_COUNT = 201


class TrueLine(NamedTuple):
    vertices: FloatArray
    """(2, vertex_count): the feature and the target, or both features."""
    level: float | None = None
    """The target along a contour line."""


class TrueFunction(NamedTuple):
    column_names: tuple[str, ...]
    """The features, then the target."""
    compute_targets: Callable[..., FloatArray]
    """Takes one array per feature."""
    trace_contours: Callable[[], Iterator[TrueLine]] | None = None

    def trace_lines(self) -> list[TrueLine]:
        """Return the graph of a function of one feature, or the contour lines of one of two."""
        if self.trace_contours:
            return list(self.trace_contours())
        x = np.linspace(-FEATURE_LIMIT, FEATURE_LIMIT, VERTEX_COUNT)
        return [TrueLine(np.array([x, self.compute_targets(x)]))]


def _trace_hill_contours() -> Iterator[TrueLine]:
    angles = np.linspace(0, math.tau, VERTEX_COUNT)
    for level in (2, 4, 6, 8):
        radius = math.sqrt(-50 * math.log(level / 10))
        yield TrueLine(radius * np.array([np.sin(angles), -np.cos(angles)]), level)


def _trace_slope_contours() -> Iterator[TrueLine]:
    x = np.linspace(-FEATURE_LIMIT, FEATURE_LIMIT, VERTEX_COUNT)
    for level in (-4, -2, 0, 2, 4):
        yield TrueLine(np.array([x, 2 * (level - np.sin(x / 2))]), level)


FUNCTIONS = {
    "Wave": TrueFunction(("x", "y"), lambda x: 5 * np.sin(x / 2)),
    "Line": TrueFunction(("x", "y"), lambda x: x / 2),
    "Hill": TrueFunction(
        ("x", "y", "z"), lambda x, y: 10 * np.exp(-(x**2 + y**2) / 50), _trace_hill_contours
    ),
    "Slope": TrueFunction(
        ("x", "y", "z"), lambda x, y: y / 2 + np.sin(x / 2), _trace_slope_contours
    ),
}
