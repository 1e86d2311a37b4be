"""The curve against k, and the Evaluate tab."""

import re

import numpy as np
import pytest

from explorer.state.presets import create_dataset_scene, create_synthetic_scene
from knn.dataset import Dataset, Feature
from knn.datasets.synthetic import SyntheticDataConfig
from knn.parameters import ModelParameters


def test_confusion_cell_highlights_its_points(driver):
    driver.open_preset("Iris").dispatch_action("tab", "evaluate").wait_until_idle()
    assert "8 of 150 rows misclassified at k = 5" in driver.get_html("tab")
    assert len(driver.figure.errors.ring_positions) == 8
    halos = driver.dispatch_action("select-confusion-cell", "0 0").figure.errors.halo_positions
    assert halos == driver.store.view.layout.pixels[:, :50].T.tolist()


def test_large_data_is_scored_on_a_labeled_sample_first(driver):
    driver.open_scene(create_synthetic_scene(SyntheticDataConfig("Moons", sample_count=4000)))
    driver.dispatch_action("toggle-map").clock.tick = 1
    while "sampled" not in driver.get_html("curve"):
        assert driver.run_frame()
    assert "1,000 sampled rows" in driver.get_html("curve")
    assert "4,000 rows" in driver.wait_until_idle().get_html("curve")


def test_newer_input_replaces_a_running_job(driver):
    driver.open_scene(create_synthetic_scene(SyntheticDataConfig("Moons", sample_count=20_000)))
    driver.run_frame()
    driver.open_preset("Iris").assert_map_is_exact()
    assert len(driver.evaluation.scores.rows) == 150


def create_scene(X, y, **parameters):
    data = Dataset.from_rows((Feature(f"x{j}") for j in range(X.shape[1])), X, y)
    return create_dataset_scene("Test", data, ModelParameters(**parameters))


def count_lines(driver, style_class):
    return driver.wait_until_idle().get_html("curve").count(f'<polyline class="{style_class}"')


def test_copied_noise_is_not_recommended_and_can_be_dropped(driver):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 3)), rng.choice(["a", "b"], 60).tolist()
    driver.open_scene(create_scene(np.tile(X, (2, 1)), y * 2, k=1)).dispatch_action("toggle-map")
    assert count_lines(driver, "deduplicated") == 1
    text = driver.get_text("curve")
    assert all(part in text for part in ("held out 100%", "No k is recommended", "60 repeated"))
    assert len(driver.dispatch_action("drop-duplicates").wait_until_idle().scene.data) == 60
    assert "repeated" not in driver.get_html("curve")


@pytest.fixture
def imbalanced_driver(driver):
    X = np.random.default_rng(1).normal(size=(300, 2))
    X[:30] += 1.3
    driver.open_scene(create_scene(X, ["yes"] * 30 + ["no"] * 270, k=15))
    return driver.dispatch_action("tab", "evaluate").wait_until_idle()


def test_imbalance_changes_the_score_and_offers_balanced_votes(imbalanced_driver):
    driver = imbalanced_driver
    assert "Balanced accuracy against k" in driver.get_text("curve")
    assert "Balance the votes" in driver.get_text("curve")
    recall = driver.evaluation.scores.recall[14, 1]
    driver.dispatch_action("set-class-weight", "balanced").wait_until_idle()
    assert driver.evaluation.scores.recall[14, 1] > recall + 0.2
    assert "Balance the votes" not in driver.get_text("curve")


def test_threshold_moves_the_roc_point_and_keeps_its_slider(imbalanced_driver):
    def get_point():
        return re.search(r'class="current" cx="(.*?)" cy="(.*?)"', driver.get_html("tab")).groups()

    driver = imbalanced_driver
    initial_point = get_point()
    driver.dispatch_action("set-threshold", "", "0.15", is_final=False)
    assert 'id="threshold"' in driver.get_html("tab")
    estimated_point = get_point()
    driver.assert_map_is_exact(driver.scene.data.classifier(**driver.scene.get_model_arguments()))
    assert get_point() == estimated_point != initial_point
    assert 'id="threshold"' not in driver.open_preset("Iris").wait_until_idle().get_html("tab")


def test_previous_curve_is_that_of_the_previous_settings(driver):
    assert count_lines(driver.open_preset("Wine").dispatch_action("toggle-map"), "previous") == 0
    assert count_lines(driver.dispatch_action("set", "k", 60), "previous") == 0
    assert count_lines(driver.dispatch_action("set", "scale", "none"), "previous") == 1
    driver.dispatch_action("set", "k", 1).wait_until_idle()
    assert "held out 77%training 100%previous settings 95.5%" in driver.get_text("curve")
    assert count_lines(driver.open_preset("Iris"), "previous") == 0


def test_error_is_the_complement_of_accuracy(driver):
    driver.open_preset("Iris").dispatch_action("toggle-map").wait_until_idle()
    assert "k = 5: held out 94.7%" in driver.get_text("curve")
    text = driver.dispatch_action("set-shows-error").get_text("curve")
    assert "Error against k" in text
    assert "k = 5: held out 5.3%" in text


def test_note_reports_that_queried_row_votes_for_itself(driver):
    driver.open_preset("Iris").dispatch_action("set", "k", 1)
    driver.dispatch_action("tab", "evaluate")
    driver.wait_until_idle()
    row = driver.evaluation.scores.misclassified(1)[0]
    assert "right here" not in driver.get_html("answer")
    driver.dispatch_action("query-point", row)
    assert f"Row {row + 1} is right here, and votes." in driver.get_html("answer")


def test_curve_reaches_the_present_k(driver):
    assert "k = 8: held out 0%" in driver.dispatch_action("set", "k", 8).wait_until_idle().get_text(
        "curve"
    )
    driver.dispatch_action("set", "k", 9).wait_until_idle()
    assert "Largest k = 8: held out 0%" in driver.get_text("curve")
    driver.open_preset("Wine").dispatch_action("toggle-map").dispatch_action("set", "k", 120)
    assert 'data-arg="120"' in driver.wait_until_idle().get_html("curve")
