"""Lines and text as plain data, which every renderer draws in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from knn.plot.theme import Color

type Anchor = Literal["start", "middle", "end"]

HALO_WIDTH = 4


class Pen(NamedTuple):
    color: Color
    width: float
    opacity: int = 255
    dash: tuple[int, ...] = ()
    fill_opacity: int = 0
    """The opacity with which `color` also fills the shape."""


class Path(NamedTuple):
    vertices: Sequence[Sequence[float]]
    pen: Pen


class Label(NamedTuple):
    text: str
    x: float
    y: float
    color: Color
    anchor: Anchor = "start"
    """Text with the anchor "middle" is below `y`. Any other is vertically centered on `y`."""
    size: int = 12
    is_rotated: bool = False
    """Whether it reads upward. `x` and `y` are then in the rotated coordinate system."""
    halo: Color | None = None


@dataclass(frozen=True, eq=False)
class Drawing:
    paths: Sequence[Path] = ()
    labels: Sequence[Label] = ()


EMPTY_DRAWING = Drawing()


def add_casing(pen: Pen, background: Color) -> tuple[Pen, Pen]:
    """Return a wider, solid pen in `background`, then `pen`. Together they show on any color."""
    return Pen(background, pen.width + 1.75, 190), pen
