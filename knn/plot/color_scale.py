"""The color scale that a regressor's map and its points share."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from knn.array_types import FloatArray
from knn.plot.theme import CIRCLE, Color, MarkerStyle, parse_hex_color
from knn.plot.viewport import Span

# Every 15th color of viridis, by Nathaniel Smith and Stéfan van der Walt (CC0). Its lightness
# rises evenly, so it keeps its order in gray and under every kind of color blindness.
VIRIDIS = """440154 481769 472a7a 433d84 3d4e8a 355e8d 2e6d8e 297b8e 23898e
1f978b 21a585 2eb37c 46c06f 65cb5e 89d548 b0dd2f d8e219 fde725""".split()  # noqa: SIM905
MAP_COLOR_COUNT = 256
POINT_COLOR_COUNT = 52
"""Every fifth color of the map, since a renderer caches a marker image per color."""


def create_palette(color_count: int) -> NDArray[np.uint8]:
    """Return (color_count, 4): opaque RGBA colors, from the lowest value to the highest."""
    channels = np.array([(*parse_hex_color(digits), 255) for digits in VIRIDIS]).T
    positions = np.linspace(0, len(VIRIDIS) - 1, color_count)
    colors = [np.interp(positions, range(len(VIRIDIS)), channel) for channel in channels]
    return np.array(colors).T.round().astype(np.uint8, order="C")


MAP_PALETTE = create_palette(MAP_COLOR_COUNT)
POINT_STYLES = [
    MarkerStyle((red, green, blue), CIRCLE, has_rim=True)
    for red, green, blue, _ in create_palette(POINT_COLOR_COUNT).tolist()
]


class ColorScale(NamedTuple):
    """Linear over `span`. A value beyond it gets the color of the nearer end."""

    span: Span
    has_lower_values: bool = False
    has_higher_values: bool = False

    @classmethod
    def from_targets(cls, targets: FloatArray, outliers: FloatArray | None = None) -> Self:
        """Span the numbers among `targets`. `outliers` are further targets, which saturate."""
        if not len(targets := targets[~np.isnan(targets)]):
            return cls(Span(-10, 10))
        span = Span(float(targets.min()), float(targets.max()))
        span = span if span.is_usable else Span.from_values(targets)
        if outliers is None:
            return cls(span)
        return cls(span, bool((outliers < span.low).any()), bool((outliers > span.high).any()))

    def compute_indices(self, values: FloatArray, color_count: int) -> NDArray[np.uint8]:
        """Return the index of each value's nearest color. NaN gets index 0."""
        positions = values - self.span.low
        positions *= (color_count - 1) / self.span.length
        positions += 0.5
        # In WebAssembly, two masked assignments are several times as fast as `np.clip`.
        positions[~(positions > 0)] = 0
        positions[positions > color_count - 1] = color_count - 1
        return positions.astype(np.uint8)

    def get_color(self, value: float) -> Color:
        """Return the color of a point whose target is `value`."""
        index: int = self.compute_indices(np.array([value], float), POINT_COLOR_COUNT).item()
        return POINT_STYLES[index].color
