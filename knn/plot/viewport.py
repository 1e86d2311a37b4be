"""The transform between data coordinates and canvas pixels, and the axis ticks."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from knn.array_types import FloatArray
from knn.dataset import Feature, format_number
from knn.distance.minkowski import MAX_MAGNITUDE
from knn.formatting import truncate_text
from knn.plot.theme import LIGHT, Theme

type PixelPosition = tuple[float, float]

TOP_MARGIN, RIGHT_MARGIN, BOTTOM_MARGIN = 8, 10, 42
MIN_TICK_COUNT = 2.5


class Span(NamedTuple):
    """An interval on one axis, in data coordinates."""

    low: float
    high: float

    @classmethod
    def from_values(cls, values: FloatArray) -> Self:
        """Return the range of `values`, padded at both ends."""
        low, high = float(values.min()), float(values.max())
        padding = (high - low) * 0.12 if cls(low, high).is_usable else max(1.0, abs(low) * 0.1)
        return cls(max(low - padding, -MAX_MAGNITUDE), min(high + padding, MAX_MAGNITUDE))

    @classmethod
    def from_level_count(cls, level_count: int) -> Self:
        """Return the range of the levels 1 to `level_count`, padded at both ends."""
        return cls(0.4, level_count + 0.6)

    @property
    def is_usable(self) -> bool:
        """Whether it is within MAX_MAGNITUDE, and long enough for pixels to be distinct floats."""
        magnitude = max(abs(self.low), abs(self.high))
        return magnitude <= MAX_MAGNITUDE and self.length > max(magnitude * 1e-11, 1e-90)

    @property
    def length(self) -> float:
        return self.high - self.low

    def interpolate_value(self, fraction: float) -> float:
        return self.low + fraction * self.length

    def scale_length(self, factor: float, anchor_fraction: float = 0.5) -> Span:
        """Multiply the length by `factor`, keeping the value at `anchor_fraction` fixed."""
        low = self.interpolate_value(anchor_fraction) - anchor_fraction * self.length * factor
        return Span(max(low, -MAX_MAGNITUDE), min(low + self.length * factor, MAX_MAGNITUDE))

    def shift_by_fraction(self, fraction: float) -> Span:
        return Span(self.interpolate_value(fraction), self.interpolate_value(1 + fraction))


class Window(NamedTuple):
    """The data rectangle that must be visible. `is_square` gives both axes the same scale."""

    x: Span
    y: Span
    is_square: bool = False


class Display(NamedTuple):
    """The canvas: its size in CSS pixels, device pixels per CSS pixel, and color scheme."""

    width: int = 800
    height: int = 600
    density: int = 1
    theme: Theme = LIGHT


class Tick(NamedTuple):
    position: float
    """The pixel coordinate along the axis."""
    label: str


@dataclass(frozen=True)
class Viewport:
    """A window mapped onto a pixel rectangle of the canvas. Data y points up, pixel y down."""

    window: Window
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @cached_property
    def visible_window(self) -> Window:
        """`window`, extended along one axis if it is square and the viewport is not."""
        x, y, is_square = self.window
        if not is_square:
            return self.window
        ratio = (y.length / self.height) / (x.length / self.width)
        return Window(x.scale_length(max(ratio, 1)), y.scale_length(max(1 / ratio, 1)), is_square)

    def to_pixels[Number: (float, FloatArray)](self, x: Number, y: Number) -> tuple[Number, Number]:
        x_span, y_span, _ = self.visible_window
        return (
            self.left + (x - x_span.low) * (self.width / x_span.length),
            self.bottom - (y - y_span.low) * (self.height / y_span.length),
        )

    def to_data(self, x: float, y: float) -> tuple[float, float]:
        """Return the data coordinates of a pixel, rounded to the resolution of a pixel."""
        x_span, y_span, _ = self.visible_window
        x_value = x_span.interpolate_value((x - self.left) / self.width)
        y_value = y_span.interpolate_value((self.bottom - y) / self.height)
        x_step, y_step = x_span.length / self.width, y_span.length / self.height
        return _round_to_precision(x_value, x_step), _round_to_precision(y_value, y_step)

    def contains_pixel(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def zoom_window(self, factor: float, x: float, y: float) -> Window:
        """Scale the window by `factor`, keeping the data coordinates at pixel (x, y) fixed."""
        return self._replace_spans_if_usable(
            self.visible_window.x.scale_length(factor, (x - self.left) / self.width),
            self.visible_window.y.scale_length(factor, (self.bottom - y) / self.height),
        )

    def pan_window(self, dx: float, dy: float) -> Window:
        """Return the window whose contents are moved by (dx, dy) pixels."""
        return self._replace_spans_if_usable(
            self.visible_window.x.shift_by_fraction(-dx / self.width),
            self.visible_window.y.shift_by_fraction(dy / self.height),
        )

    def _replace_spans_if_usable(self, x: Span, y: Span) -> Window:
        return self.window._replace(x=x, y=y) if x.is_usable and y.is_usable else self.window

    def compute_x_ticks(self, feature: Feature) -> list[Tick]:
        spacing = max(70, 8 * _estimate_label_length(self.visible_window.x, feature) + 24)
        ticks = _choose_ticks(self.visible_window.x, self.width / spacing, feature)
        return [Tick(self.to_pixels(value, 0.0)[0], label) for value, label in ticks]

    def compute_y_ticks(self, feature: Feature) -> list[Tick]:
        spacing = 24 if feature.levels else 70
        ticks = _choose_ticks(self.visible_window.y, self.height / spacing, feature)
        return [Tick(self.to_pixels(0.0, value)[1], label) for value, label in ticks]


def create_viewport(
    window: Window, display: Display, y_feature: Feature | None, right_margin: int = RIGHT_MARGIN
) -> Viewport:
    """Fill `display`, except for the axis margins. `y_feature` is None if there is no y axis."""
    left = RIGHT_MARGIN
    if y_feature:  # The margin grows by two characters at a time, so zooming rarely changes it.
        left = 24 + 14 * max(2, (_estimate_label_length(window.y, y_feature) + 1) // 2)
    width, height = display.width - left - right_margin, display.height - TOP_MARGIN - BOTTOM_MARGIN
    return Viewport(window, left, TOP_MARGIN, max(1, width), max(1, height))


def _estimate_label_length(span: Span, feature: Feature) -> int:
    """Return the character count of the longest tick label, for a typical number of ticks."""
    return max((len(label) for _, label in _choose_ticks(span, 8, feature)), default=1)


def _round_to_precision(value: float, step: float) -> float:
    """Round to the decimal position of the first digit of `step`. Adding 0.0 normalizes -0.0."""
    return round(value, -math.floor(math.log10(step))) + 0.0


def choose_tick_values(span: Span, target_count: float) -> list[float]:
    """Return about `target_count` multiples of 1, 2 or 5 × 10ⁿ."""
    ideal_step = span.length / max(target_count, MIN_TICK_COUNT)
    power = 10.0 ** math.floor(math.log10(ideal_step))
    step = power * min((1, 2, 5, 10), key=lambda factor: abs(math.log(factor * power / ideal_step)))
    multiples = range(math.ceil(span.low / step), math.floor(span.high / step) + 1)
    return [_round_to_precision(multiple * step, step) for multiple in multiples]


def _choose_ticks(span: Span, target_count: float, feature: Feature) -> list[tuple[float, str]]:
    """Return about `target_count` (value, label) pairs: levels, or round numbers."""
    if feature.levels:
        step = math.ceil(span.length / max(target_count, MIN_TICK_COUNT))
        levels = range(1, len(feature.levels) + 1, step)
        visible_levels = [level for level in levels if span.low <= level <= span.high]
        return [(level, truncate_text(feature.format_value(level), 12)) for level in visible_levels]
    return choose_numeric_ticks(span, target_count)


def choose_numeric_ticks(span: Span, target_count: float) -> list[tuple[float, str]]:
    values = choose_tick_values(span, target_count)
    return [(value, format_number(value).replace("-", "−")) for value in values]
