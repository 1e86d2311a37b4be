"""The neutral colors of a figure, and the colors and marker shape of each class."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from knn.array_types import Polygon

type Color = tuple[int, int, int]

FONT_FAMILY = "system-ui, sans-serif"
HOLLOW_STROKE_WIDTH = 1.5


def parse_hex_color(digits: str) -> Color:
    red, green, blue = bytes.fromhex(digits)
    return red, green, blue


def mix_colors(start: Color, end: Color, fraction: float) -> Color:
    """Interpolate linearly from `start` (`fraction` 0) to `end` (`fraction` 1)."""
    red, green, blue = (round(a + (b - a) * fraction) for a, b in zip(start, end, strict=True))
    return red, green, blue


class Theme(NamedTuple):
    """The neutral colors must equal those in the page's style sheet."""

    background: Color
    foreground: Color
    muted: Color
    prediction: Color
    is_dark: bool


LIGHT = Theme(
    (0xFF, 0xFF, 0xFF), (0x1C, 0x21, 0x27), (0x5B, 0x64, 0x70), (0xD5, 0x5E, 0x00), is_dark=False
)
DARK = Theme(
    (0x18, 0x1B, 0x20), (0xE8, 0xEA, 0xED), (0xA0, 0xA8, 0xB3), (0xFF, 0x9A, 0x4D), is_dark=True
)

# Region colors differ in lightness as well as in hue, so that they stay distinct on a projector and
# for dichromats. The dark theme has no orange or yellow, which are brown at low lightness.
# Marker and region in the light theme, then marker and region in the dark theme.
INDEXED_COLORS = (
    "0b5cad 9fc1f6 8fbcff 274ab9",
    "c46400 ffd29a ffa3a8 822531",
    "00805c cdf5de 5fe0c0 157b6d",
    "b0479b f5d7ff dcbcff 865ab0",
    "a83800 e79d72 c0f08a 58851b",
    "00688a 66bbcf 7fd8f0 0b485d",
    "882255 c79dac ff9be0 722465",
    "77770a e7f0a0 c8dc6a 2f5208",
    "5a4bb8 cdc2e5 d0ccf5 605c88",
    "1f8577 b3e0d2 b0f5f5 00888f",
    "7d5533 f0b28c ff8070 6c0215",
)
PRIMARY_COLORS = {
    "red": "cc2a25 f3aeaa ffa8a8 953f52",
    "green": "15803a d3f5c6 62d67c 1b4b1e",
    "blue": "1a56c4 a8cbfa a8ccff 2a62a5",
}
NAMED_COLORS = {
    "orange": "ee8412", "yellow": "dbb700", "purple": "8642c4", "violet": "9a5cd6",
    "indigo": "4b3fb0", "pink": "e9679f", "magenta": "cc2fb4", "cyan": "11aec7", "teal": "12897f",
    "turquoise": "1fb9ac", "lime": "7dbb1c", "olive": "808019", "brown": "8d5a2f",
    "maroon": "8b2332", "navy": "243c85", "gold": "cfa018", "silver": "9ea4ad",
    "gray": "7b818a", "grey": "7b818a", "black": "22252a", "white": "cfd2d6",
}  # fmt: skip


def _create_polygon(vertex_count: int, *radii: float, turns: float = 0.0) -> Polygon:
    """Start at the top, rotated clockwise by `turns`. Several `radii` alternate, as in a star."""
    angles = [math.tau * (i / vertex_count + turns) for i in range(vertex_count)]
    return tuple(
        (radii[i % len(radii)] * math.sin(angle), -radii[i % len(radii)] * math.cos(angle))
        for i, angle in enumerate(angles)
    )


CIRCLE = _create_polygon(24, 1.0)
# The radii give every shape about the visual weight of the unit circle.
SHAPES = (
    CIRCLE,
    _create_polygon(3, 1.38),
    _create_polygon(4, 1.24, turns=1 / 8),
    _create_polygon(4, 1.28),
    _create_polygon(3, 1.38, turns=1 / 2),
    _create_polygon(10, 1.45, 0.7),
    _create_polygon(5, 1.14),
    _create_polygon(8, 1.5, 0.62, turns=1 / 8),
    _create_polygon(3, 1.38, turns=1 / 4),
    _create_polygon(8, 1.5, 0.62),
)


class MarkerStyle(NamedTuple):
    color: Color
    vertices: Polygon
    is_hollow: bool = False
    """Whether it is an outline in `color` around the background color, as for a held-out row."""
    has_rim: bool = False
    """Whether a light and a dark ring surround it, so that it shows on a map of its own color."""

    def get_background(self, theme: Theme) -> Color:
        """Return the color of the edge, and of a hollow interior. A heat map ignores `theme`."""
        return LIGHT.background if self.has_rim else theme.background


def get_rim_rings(radius: float) -> list[tuple[Color, float, float]]:
    """Return the color, radius and stroke width of each ring around a marker of `radius`."""
    return [(LIGHT.foreground, radius + 1.25, 1), (LIGHT.background, radius + 0.25, 1.25)]


class ClassColors(NamedTuple):
    marker: Color
    region: Color
    """Where the vote is unanimous."""


def get_class_colors(name: str, index: int, theme: Theme) -> ClassColors:
    """A class that is named after a color gets that color, and any other the one at `index`."""
    if digits := NAMED_COLORS.get(name.casefold()):
        color = parse_hex_color(digits)
        if theme.is_dark:
            marker = mix_colors(color, theme.foreground, 0.5 if max(color) < 150 else 0.35)
            return ClassColors(marker, mix_colors(theme.background, color, 0.65))
        return ClassColors(color, mix_colors(theme.background, color, 0.4))
    colors = PRIMARY_COLORS.get(name.casefold(), INDEXED_COLORS[index % len(INDEXED_COLORS)])
    light_marker, light_region, dark_marker, dark_region = map(parse_hex_color, colors.split())
    if theme.is_dark:
        return ClassColors(dark_marker, dark_region)
    return ClassColors(light_marker, light_region)


def assign_marker_styles(classes: Iterable[str], theme: Theme) -> dict[str, MarkerStyle]:
    """Cycle through 11 colors and 10 shapes, so the first 110 styles are distinct."""
    return {
        name: MarkerStyle(get_class_colors(name, i, theme).marker, SHAPES[i % len(SHAPES)])
        for i, name in enumerate(classes)
    }
