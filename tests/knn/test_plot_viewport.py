"""The transform between data coordinates and pixels, and the axis ticks."""

import numpy as np
import pytest

from knn.dataset import Feature
from knn.distance.minkowski import MAX_MAGNITUDE
from knn.plot.viewport import Display, Span, Viewport, Window, create_viewport

VIEWPORT = Viewport(Window(Span(0, 10), Span(-1, 1)), left=50, top=10, width=400, height=200)


@pytest.mark.parametrize("values", [[1, 3], [0], [5, 5], [1e15, 1e15 + 1], [0, MAX_MAGNITUDE]])
def test_span_from_values_is_usable_and_contains_them(values):
    span = Span.from_values(np.array(values, float))
    assert span.is_usable
    assert span.low < min(values) <= max(values) <= span.high


def test_data_y_points_up():
    assert VIEWPORT.to_pixels(0, -1) == (50, 210)
    assert VIEWPORT.to_pixels(10, 1) == (450, 10)
    assert VIEWPORT.contains_pixel(450, 10)
    assert not VIEWPORT.contains_pixel(451, 10)


def test_to_data_rounds_to_the_resolution_of_a_pixel():
    assert VIEWPORT.to_data(*VIEWPORT.to_pixels(1.23456, 0.65432)) == (1.23, 0.65)


def test_square_window_is_extended_to_equal_scales():
    viewport = Viewport(Window(Span(-1, 1), Span(-1, 1), is_square=True), 0, 0, 400, 200)
    assert viewport.visible_window == Window(Span(-2, 2), Span(-1, 1), is_square=True)


def test_zoom_keeps_the_data_coordinates_at_the_anchor_pixel():
    assert VIEWPORT.zoom_window(0.5, 50, 10) == Window(Span(0, 5), Span(0, 1))


def test_zoom_to_an_unusable_span_keeps_the_window():
    assert VIEWPORT.zoom_window(1e-20, 250, 60) == VIEWPORT.window


def test_pan_moves_the_contents_with_the_pointer():
    assert VIEWPORT.pan_window(200, 100) == Window(Span(-5, 5), Span(0, 2))


def test_ticks_are_round_numbers():
    assert VIEWPORT.compute_x_ticks(Feature("x")) == [
        (50 + 40 * n, str(n)) for n in range(0, 11, 2)
    ]
    y_ticks = VIEWPORT.compute_y_ticks(Feature("y"))
    assert y_ticks == [(210, "−1"), (160, "−0.5"), (110, "0"), (60, "0.5"), (10, "1")]


def test_ticks_of_a_categorical_feature_are_its_levels():
    viewport = Viewport(Window(Span.from_level_count(2), Span(0, 1)), 0, 0, 400, 200)
    ticks = viewport.compute_x_ticks(Feature("size", ("small", "large")))
    assert [tick.label for tick in ticks] == ["small", "large"]


def test_left_margin_grows_with_the_y_labels():
    features = None, Feature("y"), Feature("y", ("a long level",))
    margins = [create_viewport(VIEWPORT.window, Display(), feature).left for feature in features]
    assert margins[0] < margins[1] < margins[2]
