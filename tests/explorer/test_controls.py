"""The range of the k slider, the class of the Add tool, and the links to rows."""

import re
from dataclasses import replace

import pytest

from knn.plot.viewport import Span, Window


def get_slider_max(driver):
    return int(re.search(r'max="(\d+)"', driver.get_html("k-control"))[1])


def test_k_slider_keeps_its_range_until_k_is_typed(driver):
    assert get_slider_max(driver.open_preset("Moons").dispatch_action("set", "k", 120)) == 120
    for k, is_final in (90, False), (3, False), (7, True), (120, True), (8, True):
        driver.dispatch_action("slide-k", "", k, is_final)
        assert (driver.scene.parameters.k, get_slider_max(driver)) == (k, 120)
    assert get_slider_max(driver.dispatch_action("set", "k", 7)) == 50
    assert get_slider_max(driver.dispatch_action("slide-k", "", 9).open_preset("Fruit")) == 17


@pytest.mark.parametrize("preset", ["Moons", "Wine", "Wave", "Hill"])
def test_row_link_brings_the_query_into_view(driver, preset):
    window = Window(Span(500, 501), Span(500, 501))
    driver.open_scene(replace(driver.open_preset(preset).scene, window=window))
    driver.dispatch_action("query-point", 7).wait_until_idle()
    (x, y), viewport = driver.figure.query.position, driver.viewport
    assert driver.scene.query_vector == tuple(driver.scene.data.X[7])
    assert viewport.left < x < viewport.right
    assert viewport.top < y < viewport.bottom
    assert ("scroll-into-view", "stage") in driver.store.effects


def test_toolbar_shows_and_sets_the_class_of_new_points(driver):
    assert "select-class" not in driver.get_html("toolbar")
    assert 'selected="">red' in driver.dispatch_action("tool", "add").get_html("toolbar")
    assert 'selected="">blue' in driver.dispatch_action("select-class", "", 2).get_html("toolbar")
    assert driver.click_at(-10, -10).scene.data.y[-1] == "blue"
