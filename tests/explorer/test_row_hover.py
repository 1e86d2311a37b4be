"""Hovering a point of a plot with more than two features asks with its row, left out."""

import numpy as np
import pytest

from knn import evaluate


def hover_point(driver, point_index):
    driver.canvas.move(*driver.store.view.layout.pixels[:, point_index].tolist())
    return driver.wait_until_idle()


@pytest.fixture
def wine(driver):
    driver.open_preset("Wine")
    return driver.dispatch_action("pin") if driver.scene.is_query_pinned else driver


def test_hovered_rows_get_their_leave_one_out_prediction(wine):
    model, data = wine.breakdown.model, wine.scene.data
    expected = evaluate(model, ks=[model.k]).predicted[0]
    points, regions = wine.wait_until_idle().figure.points, wine.figure.regions
    for point_index in 0, *np.flatnonzero(expected != data.codes)[:3]:
        row = hover_point(wine, point_index).store.ui.highlighted_point
        assert wine.breakdown.query == tuple(data.X[row])
        assert wine.prediction == data.classes[expected[row]]
        assert row not in [ranked.row for ranked in wine.breakdown.get_ranked_rows(0, len(data))]
        assert f"The query is row {data.row_numbers[row]} (" in wine.get_text("answer")
        assert (wine.figure.points, wine.figure.regions) == (points, regions)
    wine.canvas.send("pointerleave")
    assert "left out" not in wine.wait_until_idle().get_text("answer")


def test_click_pins_an_ordinary_query_in_which_the_row_votes(wine):
    hover_point(wine, 0).canvas.press()
    wine.canvas.release()
    assert "Row 1 is right here, and votes." in wine.wait_until_idle().get_text("answer")
    assert hover_point(wine, 100).breakdown.query == tuple(wine.scene.data.X[0])


def test_all_other_rows_vote_if_k_is_the_row_count(wine):
    wine.dispatch_action("set", "k", str(len(wine.scene.data)))
    assert hover_point(wine, 0).breakdown.explanation.voter_count == len(wine.scene.data) - 1


def test_two_features_keep_the_query_under_the_pointer(driver):
    assert hover_point(driver, 0).breakdown.left_out_row is None
