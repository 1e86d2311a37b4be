"""What follows the exact map: the decision boundary, the vote shares and the Voronoi cells.

Each function takes `stride`, the number of map pixels along a side of one pixel of its own.
"""

import math

import numpy as np
from numpy.typing import NDArray

from knn.array_types import FloatArray
from knn.estimators.classifier import KNNClassifier
from knn.maps.decision_map import DecisionMap
from knn.plot.contours import trace_contours
from knn.plot.lines import LineLayer
from knn.plot.regions import MAX_SHADE, MapRequest, MapSnapshot, Shading
from knn.plot.viewport import Span
from knn.progress import Steps, report_constant_progress

# In multiples of the map's width plus height. Longer lines would hide the regions.
MAX_BOUNDARY_LENGTH, MAX_CELL_BORDER_LENGTH = 25, 80
# A pixel has one vote share for each class. These limit the time, and the memory to 16 MB.
MAX_SHARES, MAX_SHARES_PER_BAND = 16_000_000, 2_000_000
SHARES_PER_STEP = 100_000


def compute_snapshot(
    request: MapRequest, is_shaded: bool, has_cells: bool, shading_stride: int = 1
) -> Steps[MapSnapshot]:
    """Compute the exact map and its details at once, for a figure that shows no drafts."""
    snapshot = MapSnapshot(request, request.create_map())
    yield from snapshot.map.refine_in_steps()
    return snapshot._replace(
        boundary=(yield from trace_boundary(snapshot)),
        shading=(yield from compute_shading(request, shading_stride)) if is_shaded else None,
        cells=(yield from trace_cells(request)) if has_cells else None,
    )


def trace_boundary(snapshot: MapSnapshot, stride: int = 1) -> Steps[LineLayer | None]:
    """Return the borders between the classes of an exact map, or None under regression."""
    if not isinstance(snapshot.map, DecisionMap):
        return None
    winners, request = snapshot.map.outcomes[::stride, ::stride] >> 1, snapshot.request
    limit = MAX_BOUNDARY_LENGTH * sum(winners.shape)
    steps = trace_contours(winners, request.x, request.y[::-1], limit)
    return LineLayer((yield from report_constant_progress(steps, 1)))


def trace_cells(request: MapRequest, stride: int = 1) -> Steps[LineLayer | None]:
    """Return the borders of the Voronoi cells, or None unless k is 1 and there are two axes."""
    if request.model.k != 1 or len(request.axes) != 2:
        return None
    request = request._replace(size=_reduce_size(request, stride))
    row_indices = np.arange(len(request.model.index_))
    mean_map = yield from request.create_mean_map(row_indices).refine_in_steps()
    # Tied rows give a fraction. With an irrational offset, rounding errors cannot split its cell.
    cells = (mean_map.values + 1 / math.pi).astype(np.intp)
    yield 1
    limit = MAX_CELL_BORDER_LENGTH * sum(cells.shape)
    steps = trace_contours(cells, request.x, request.y[::-1], limit)
    return LineLayer((yield from report_constant_progress(steps, 1)), "hairline")


def compute_shading(request: MapRequest, stride: int = 1) -> Steps[Shading | None]:
    """Return the winner's vote share at each pixel, or None if it cannot vary."""
    model = request.model
    if not isinstance(model, KNNClassifier) or (class_count := len(model.classes_)) < 2:
        return None
    if model.k == 1 and model.distance_ties == "first":
        return None
    min_stride = math.sqrt(math.prod(request.size) * class_count / MAX_SHARES)
    width, height = _reduce_size(request, max(stride, min_stride))
    band_count = math.ceil(width * height * class_count / MAX_SHARES_PER_BAND)
    shades, top = np.empty((height, width), np.uint8), 0
    for band in np.array_split(shades, min(band_count, height)):
        bottom = top + len(band)
        y = Span(*(request.y.interpolate_value(1 - row / height) for row in (bottom, top)))
        steps = _paint_shades(request._replace(y=y, size=(width, len(band))), band)
        yield from ((top + progress * len(band)) / height for progress in steps)
        top = bottom
    return Shading(request, shades)


def _paint_shades(request: MapRequest, shades: NDArray[np.uint8]) -> Steps[None]:
    shares = (yield from request.create_mean_map().refine_in_steps()).values
    row_count = max(1, SHARES_PER_STEP // shares[0].size)
    for start in range(0, len(shares), row_count):
        shades[start : start + row_count] = _convert_to_shades(shares[start : start + row_count])
        yield 1


def _convert_to_shades(shares: FloatArray) -> FloatArray:
    """`shares` is (height, width, classes). The largest is at least 1 / classes, which gives 0."""
    class_count, largest = shares.shape[2], shares[..., 0]
    for code in range(1, class_count):  # In WebAssembly, `max` along a short last axis is slow.
        largest = np.maximum(largest, shares[..., code])
    shades: FloatArray = (largest * class_count - 1) * (MAX_SHADE / (class_count - 1)) + 0.5
    return shades


def _reduce_size(request: MapRequest, stride: float) -> tuple[int, int]:
    width, height = (math.ceil(length / stride) for length in request.size)
    return width, height if len(request.axes) == 2 else 1
