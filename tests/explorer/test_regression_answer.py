"""The answer panel, the Working tab and the settings of a regression scene."""

import pytest

from explorer.state.presets import create_dataset_scene
from knn.dataset import Dataset, Feature


@pytest.fixture
def regression(driver):
    data = Dataset.from_targets(
        [Feature("age")], [1, 2, 4, 4, 9], [7.5, 0.25, 14.5, 20.5, 3.5], "price"
    )
    driver.open_scene(create_dataset_scene("Cars", data)).wait_until_idle()
    driver.dispatch_action("set", "distance_ties", "share").dispatch_action("set", "k", 3)
    return driver.dispatch_action("query", 0, 0).wait_until_idle()


def test_answer_and_working_show_the_mean(regression):
    answer = regression.get_text("answer")
    assert answer.startswith("price8.4167mean of 4 values0.2520.5")
    assert "rowvaluedistanceweight" in answer and "20.540.5" in answer
    assert regression.get_text("announcement").startswith("8.4167, mean of 4 values, at age 0.")
    regression.dispatch_action("tab", "working").dispatch_action("set", "weights", "distance")
    working = regression.wait_until_idle().get_text("tab")
    assert "(7.5 + 0.5 × 0.25 + 0.125 × 14.5 + 0.125 × 20.5) / 1.75 = 6.8571." in working
    assert "class" not in answer + working


def test_values_have_the_colors_of_a_heat_map(driver):
    data = Dataset.from_targets([Feature("a"), Feature("b")], [[0, 0], [1, 1]], [2.5, 9.5])
    driver.open_scene(create_dataset_scene("Two rows", data)).wait_until_idle()
    for value in 2.5, 6, 9.5:
        assert f"rgb{driver.store.view.color_scale.get_color(value)}" in driver.get_html("answer")


def test_settings_omit_the_controls_for_classes(regression):
    settings = regression.get_text("settings")
    assert "Tied rows" in settings and "Tied vote" not in settings and "Votes" not in settings
