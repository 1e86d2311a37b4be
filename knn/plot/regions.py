"""The map behind the points: its arguments, and its conversion to a bitmap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from knn.array_types import FloatArray
from knn.estimators.classifier import KNNClassifier
from knn.estimators.regressor import Estimator
from knn.maps.decision_map import DecisionMap
from knn.maps.mean_map import MeanMap
from knn.maps.pixel_grid import SnapValues
from knn.plot.color_scale import MAP_COLOR_COUNT, MAP_PALETTE
from knn.plot.lines import LineLayer
from knn.plot.points import (
    Bitmap,
)
from knn.plot.theme import get_class_colors, mix_colors
from knn.plot.view import PlotView
from knn.plot.viewport import Span, Viewport
from knn.projection import Vector

type PixelMap = DecisionMap | MeanMap
type IndexedImage = tuple[NDArray[np.uint8], NDArray[np.uint8]]
"""The `pixels` and the `palette` of a `Bitmap`."""

MAX_SHADE = 255
MAX_FADE = 0.66
"""The fraction by which an evenly split vote moves a region's color toward the background."""


class MapRequest(NamedTuple):
    """The arguments of a `DecisionMap` or a `MeanMap`. Equal requests give equal maps."""

    model: Estimator
    x: Span
    y: Span
    size: tuple[int, int]
    axes: tuple[int, ...]
    at: tuple[float, ...]
    snap_values: SnapValues
    basis: tuple[Vector, Vector] | None = None
    """If given, it replaces `axes`."""

    @classmethod
    def from_view(cls, view: PlotView, model: Estimator, query: Sequence[float]) -> Self:
        """Request the slice through `query`, with one map pixel per device pixel of `view`."""
        viewport, density = view.viewport, view.display.density
        x, y, _ = viewport.visible_window
        size = viewport.width * density, viewport.height * density
        if view.has_target_axis:  # The curve needs one row of pixels, whatever y shows.
            y, size = Span(0, 1), (size[0], 1)
        # `at` is the same for every query on the plane, so moving the query keeps the map.
        at, basis = view.get_plane(query)
        if view.projection:
            return cls(model, x, y, size, view.axes, at, ((), ()), basis)
        x_values, y_values, *_ = [
            *(view.data.get_snap_values(j, model.metric) for j in view.axes),
            (),
        ]
        return cls(model, x, y, size, view.axes, at, (x_values, y_values))

    def create_map(self, previous: PixelMap | None = None) -> PixelMap:
        """Return the unrefined map. Its first pixel row is the top one, as on a canvas."""
        if isinstance(self.model, KNNClassifier):
            previous = previous if isinstance(previous, DecisionMap) else None
            return DecisionMap(self.model, previous=previous, **self._get_grid_arguments())
        return self.create_mean_map()

    def create_mean_map(self, row_values: ArrayLike | None = None) -> MeanMap:
        return MeanMap(self.model, row_values=row_values, **self._get_grid_arguments())

    def _get_grid_arguments(self) -> dict[str, Any]:
        _, x, y, size, axes, at, snap_values, basis = self
        plane = {"basis": basis} if basis else {"axes": axes}
        return {"x": x, "y": y[::-1], "size": size, "at": at, "snap_values": snap_values, **plane}


@dataclass(frozen=True, eq=False)
class Shading:
    request: MapRequest
    shades: NDArray[np.uint8]
    """The winner's vote share, from 0 for an even split among all classes to MAX_SHADE for 1."""


class MapSnapshot(NamedTuple):
    """A painted map. It may be unfinished, or of another window or model than the figure's."""

    request: MapRequest
    map: PixelMap
    progress: float = math.inf
    """Distinguishes the drafts of one `map`, which is refined in place."""
    boundary: LineLayer | None = None
    """The decision boundary of an exact map of classes."""
    shading: Shading | None = None
    cells: LineLayer | None = None
    """The Voronoi cells. Like `boundary` and `shading`, they may be those of an earlier map."""

    def get_means(self) -> FloatArray:
        """Return a regressor's prediction at each pixel: (height, width)."""
        assert isinstance(self.map, MeanMap)
        return self.map.values


def build_regions(view: PlotView, snapshot: MapSnapshot) -> Bitmap:
    pixels, palette = (_color_means if view.has_heat_map else _color_classes)(view, snapshot)
    return Bitmap(pixels, palette, _locate_map(snapshot.request, view.viewport))


def build_shading(view: PlotView, shading: Shading) -> Bitmap:
    """Return a translucent layer in the background color, which is independent of the classes."""
    palette = np.empty((MAX_SHADE + 1, 4), np.uint8)
    palette[:, :3] = view.display.theme.background
    palette[:, 3] = np.linspace(255 * MAX_FADE, 0, MAX_SHADE + 1).round()
    return Bitmap(shading.shades, palette, _locate_map(shading.request, view.viewport))


def _locate_map(request: MapRequest, viewport: Viewport) -> tuple[float, float, float, float]:
    """The map of an earlier window is drawn where its data coordinates are now."""
    left, top = viewport.to_pixels(request.x.low, request.y.high)
    right, bottom = viewport.to_pixels(request.x.high, request.y.low)
    if len(request.axes) == 1:
        top, bottom = viewport.top, viewport.bottom
    return round(left, 3), round(top, 3), round(right - left, 3), round(bottom - top, 3)


def _color_means(view: PlotView, snapshot: MapSnapshot) -> IndexedImage:
    # A draft is coarse and is replaced in every frame, so a sample of its pixels is enough.
    stride = 1 if snapshot.progress == math.inf else 2 * view.display.density
    means = snapshot.get_means()[::stride, ::stride]
    return view.color_scale.compute_indices(means, MAP_COLOR_COUNT), MAP_PALETTE


def _color_classes(view: PlotView, snapshot: MapSnapshot) -> IndexedImage:
    """Tint each pixel by its class, with hatching where the vote is tied."""
    request, theme = snapshot.request, view.display.theme
    assert isinstance(request.model, KNNClassifier)
    assert isinstance(snapshot.map, DecisionMap)
    indices = {name: index for index, name in enumerate(view.class_order)}
    palette = []
    for name in request.model.classes_:
        marker, region = get_class_colors(name, indices[name], theme)
        palette += [(*region, 255), (*mix_colors(region, marker, 0.7), 255)]

    # The lowest bit of an outcome marks a tie. The mask keeps it on diagonal stripes only.
    width, height = request.size
    density = max(1, round(width / view.viewport.width))
    diagonals = 0xFE | (np.arange(width + height - 1) % (7 * density) < 1.5 * density)
    mask = np.lib.stride_tricks.sliding_window_view(diagonals.astype(np.uint8), width)
    return snapshot.map.outcomes.astype(np.uint8, copy=False) & mask, np.array(palette, np.uint8)
