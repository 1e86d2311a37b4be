"""Layers of lines in data coordinates, which a figure draws between the map and the points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from knn.array_types import FloatArray
from knn.plot.drawing import Drawing, Path, Pen
from knn.plot.theme import Theme
from knn.plot.viewport import Viewport

type LineStyle = Literal["solid", "dashed", "faint", "hairline"]
type Vertices = list[list[float]]

# A browser computes every dash, even off screen, so a line ends this far from the viewport.
MAX_OVERHANG_PIXELS = 3000


@dataclass(frozen=True, eq=False)
class LineLayer:
    """Compared by identity, so keep an instance for as long as its lines are unchanged."""

    polylines: Sequence[FloatArray]
    """Each is (vertex_count, 2): the coordinates along the x and y axes of the figure."""
    style: LineStyle = "solid"


def create_line_pen(style: LineStyle, theme: Theme) -> Pen:
    return {
        "solid": Pen(theme.foreground, 1.5),
        "dashed": Pen((226, 166, 255) if theme.is_dark else (123, 36, 170), 2.5, dash=(7, 7)),
        "faint": Pen(theme.foreground, 1.25, 80),
        "hairline": Pen(theme.foreground, 0.75, 110),
    }[style]


def build_lines(layers: Sequence[LineLayer], viewport: Viewport, theme: Theme) -> Drawing:
    paths: list[Path] = []
    for layer in layers:
        pen = create_line_pen(layer.style, theme)
        paths += [Path(run, pen) for run in locate_polylines(layer.polylines, viewport)]
    return Drawing(paths)


def locate_polylines(polylines: Sequence[FloatArray], viewport: Viewport) -> list[Vertices]:
    """Return the parts of `polylines` within MAX_OVERHANG_PIXELS of `viewport`, in pixels."""
    if not polylines:
        return []
    pixels = np.column_stack(viewport.to_pixels(*np.concatenate(polylines).T))
    low, high = -MAX_OVERHANG_PIXELS, max(viewport.right, viewport.bottom) + MAX_OVERHANG_PIXELS
    vertices, bounds = pixels.tolist(), np.cumsum([0, *map(len, polylines)]).tolist()
    runs = [vertices[start:stop] for start, stop in pairwise(bounds)]
    if low <= pixels.min() and pixels.max() <= high:
        return runs
    return [part for run in runs for part in _clip_polyline(run, low, high)]


def _clip_polyline(vertices: Vertices, low: float, high: float) -> Iterator[Vertices]:
    """Yield the parts whose coordinates are all from `low` to `high` (Liang-Barsky)."""
    part: Vertices = []
    for start, end in pairwise(vertices):
        entry, leave = 0.0, 1.0
        for a, b in zip(start, end, strict=True):
            if a != b:
                near, far = sorted([(low - a) / (b - a), (high - a) / (b - a)])
                entry, leave = max(entry, near), min(leave, far)
            elif not low <= a <= high:
                leave = -1
        if entry < leave:
            first, last = (
                [a + t * (b - a) for a, b in zip(start, end, strict=True)] for t in (entry, leave)
            )
            part += [last] if part else [first, last]
        if part and not entry < leave == 1:
            yield part
            part = []
    if part:
        yield part
