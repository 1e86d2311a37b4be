"""The scene's evaluation method: which rows vote, which are hollow, and how they are scored."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.features.evaluation.method import render_method_controls
from explorer.state.scene_scores import score_scene
from knn import InputError, evaluate
from knn.evaluation.methods import EvaluationMethod, split_holdout
from knn.progress import run_to_completion


def set_method(driver, name, **numbers):
    driver.dispatch_action("set-method", "", name)
    for field, value in numbers.items():
        driver.dispatch_action("set-method-number", field, value)
    return driver.wait_until_idle()


def score_current_scene(driver, ks):
    return run_to_completion(score_scene(driver.scene, ks, model=driver.breakdown.model))


def get_hollow_positions(figure):
    batches = figure.points.group_markers()
    return sorted(xy for batch in batches if batch.style.is_hollow for xy in batch.positions)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("leave-one-out", {}),
        ("folds", {"cv": 5, "random_state": 1}),
        ("holdout", {"test_size": 0.25, "random_state": 1}),
        ("last-rows", {"test_size": 10}),
    ],
)
def test_scores_equal_those_of_the_library(driver, name, arguments):
    set_method(driver.open_preset("Moons"), name).dispatch_action("reshuffle")
    model = driver.scene.data.classifier(**driver.scene.parameters._asdict())
    expected = evaluate(model, [1, 7], **arguments)
    scores = score_current_scene(driver, [1, 7])
    np.testing.assert_array_equal(scores.rows, expected.rows)
    np.testing.assert_array_equal(scores.predicted, expected.predicted)


def test_held_out_rows_are_hollow_and_do_not_vote(driver):
    data = set_method(driver.open_preset("Moons"), "holdout", holdout_share="40%").scene.data
    training, held_out = split_holdout(data.codes, 0.4)
    pixels = driver.store.view.layout.pixels
    assert get_hollow_positions(driver.figure) == sorted(pixels[:, held_out].T.round().tolist())
    model = data.select_rows(training).classifier(**driver.scene.parameters._asdict())
    driver.assert_map_is_exact(model)

    driver.dispatch_action("query-point", held_out[0]).dispatch_action("tab", "working")
    distances, [rows] = model.kneighbors(data.X[held_out[:1]])
    assert distances.min() > 0
    markers = [[marker.x, marker.y] for marker in driver.figure.query.neighbors]
    assert markers == pixels[:, training[rows]].T.tolist()
    for panel in "answer", "tab":
        assert f'"highlight-row" data-arg="{training[rows[0]]}"' in driver.get_html(panel)
        assert f"{len(held_out)} rows are held out" in driver.get_text(panel)
        assert "left out" not in driver.get_text(panel)


def test_held_out_row_is_filled_from_the_training_rows_and_answered_as_scored(driver):
    rows = ["1,1,a", "2,2,a", "3,1,a", "50,2,b", "60,1,b", "70,2,b", "80,1,b", ",2,b"]
    driver.paste_text("\n".join(["size,weight,class", *rows])).accept_import()
    set_method(driver, "last-rows", last_row_count=3).dispatch_action("query-point", 7)
    assert driver.scene.query_vector == (3, 2)  # The median of all rows is 50.
    scores = score_current_scene(driver, [k := driver.scene.parameters.k])
    assert driver.prediction == scores.classes[scores.get_predictions(k)[-1]] == "a"


def test_predict_uses_only_the_training_rows(driver):
    driver.paste_text("size,class\n1,a\n2,a\n3,a\n8,b\n9,b\n").accept_import()
    set_method(driver, "last-rows", last_row_count=2).paste_text("size,class\n9,b\n", "predict")
    assert "0 of 1 right" in driver.get_text("tab")


@pytest.mark.parametrize("is_held_out", [False, True])
def test_drag_keeps_the_split(driver, is_held_out):
    split = set_method(driver, "holdout").store.view.split
    index = (split.held_out_points if is_held_out else split.training_points)[0]
    driver.drag_pointer(driver.scene.data.X[index], (0, 0), (1, 1), should_release=False)
    assert driver.figure.highlight.style.is_hollow == is_held_out
    driver.canvas.release()
    np.testing.assert_allclose(driver.wait_until_idle().scene.data.X[index], (1, 1), atol=0.1)
    np.testing.assert_array_equal(driver.store.view.split.held_out_points, split.held_out_points)


@pytest.mark.parametrize("name", ["folds", "holdout", "last-rows", "test-file"])
def test_rings_are_on_the_misclassified_points(driver, name):
    driver.paste_text("x,y,class\n1,1,a\n2,1,a\n3,2,b\n7,7,b\n8,7,b\n9,8,b\n8,8,a\n8,9,a\n")
    driver.accept_import().paste_text("y,x,class\n1,2,\n7,7.5,a\n1,1.5,a\n", "predict")
    driver.dispatch_action("use-as-test-file")
    scores = score_current_scene(set_method(driver, name, holdout_share=50), [1])
    figure = driver.dispatch_action("set", "k", 1).wait_until_idle().figure
    view = figure.view
    expected = [[7.5, 7]] if name == "test-file" else view.data.X[scores.misclassified(1)]
    assert len(expected)
    positions = [view.viewport.to_data(*xy) for xy in figure.errors.ring_positions]
    np.testing.assert_allclose(positions, expected)


@pytest.mark.parametrize(
    ("method", "max_k"),
    [
        (EvaluationMethod(), 8),
        (EvaluationMethod("folds", fold_count=2), 4),
        (EvaluationMethod("holdout"), 6),
        (EvaluationMethod("last-rows", last_row_count=8), 1),
    ],
)
def test_k_is_limited_to_the_smallest_training_set(driver, method, max_k):
    assert len(driver.scene.data) == 9
    scene = replace(driver.scene, evaluation=method)
    assert run_to_completion(score_scene(scene, range(1, 51))).ks == tuple(range(1, max_k + 1))


def test_all_rows_vote_while_the_method_cannot_apply(driver):
    assert set_method(driver, "last-rows").scene.evaluation.last_row_count == 2
    set_method(driver, "last-rows", last_row_count=9)
    assert len(driver.breakdown.data) == 9 and not get_hollow_positions(driver.figure)
    with pytest.raises(InputError, match="leaves no training row"):
        score_current_scene(driver, [1])


@pytest.mark.parametrize(
    ("field", "text"), [("fold_count", "1"), ("holdout_share", "100"), ("seed", "x")]
)
def test_invalid_number_is_refused(driver, field, text):
    driver.dispatch_action("set-method-number", field, text)
    assert driver.store.ui.message.is_error and driver.scene.evaluation == EvaluationMethod()


def test_controls_are_those_of_the_method(driver):
    assert "<input" not in render_method_controls(driver.store.committed.split)
    html = render_method_controls(set_method(driver, "folds").store.committed.split)
    assert "fold_count" in html and "Reshuffle" in html and "holdout_share" not in html


def test_chosen_score_applies_to_splits_and_to_the_test_file(driver):
    driver.dispatch_action("set-score", "f1")
    assert score_current_scene(driver, [1]).score_name == "f1"
    driver.paste_text("1,1,red\n2,2,blue\n", "predict")
    assert score_current_scene(driver.dispatch_action("use-as-test-file"), [1]).score_name == "f1"
