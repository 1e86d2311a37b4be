"""The number beside a feature is the change that switching it then makes to the score."""

import re
from dataclasses import replace

import numpy as np
import pytest

from explorer.features.feature_list import effects
from explorer.features.feature_list.feature import FeatureListFeature
from explorer.state.scene_scores import score_scene
from knn.evaluation.methods import EvaluationMethod
from knn.progress import run_to_completion


@pytest.fixture
def driver(driver):
    rng = np.random.default_rng(0)
    rows = (
        f"{rng.normal(3 * is_rare):.3f},{rng.normal():.3f},{rng.normal():.3f},{'ab'[is_rare]}\n"
        for is_rare in (rng.random(90) < 0.15).tolist()
    )
    driver.dispatch_action("toggle-map").paste_text("signal,u,v,class\n" + "".join(rows))
    return driver.accept_import()


def get_changes(driver):
    return driver.wait_until_idle().app.get_feature(FeatureListFeature).effects.changes


def compute_score(scene):
    return run_to_completion(score_scene(scene, [scene.parameters.k])).values[0]


@pytest.mark.parametrize("method", ["leave-one-out", "folds", "holdout"])
def test_effect_equals_the_change_of_the_score(driver, method):
    scene = replace(driver.scene, evaluation=EvaluationMethod(method), has_balanced_votes=True)
    change = get_changes(driver.open_scene(scene))[0]
    assert change < -0.1
    assert f"Balanced accuracy: −{-100 * change:.1f} points if switched off" in driver.get_html(
        "features"
    )
    driver.dispatch_action("feature", 0)
    assert "points" not in driver.get_html("features")
    assert compute_score(driver.scene) - compute_score(scene) == change == -get_changes(driver)[0]
    assert "sample" not in driver.get_text("features")


def test_last_feature_has_no_effect_to_show(driver):
    changes = get_changes(driver.dispatch_action("feature", 1).dispatch_action("feature", 2))
    assert [change is None for change in changes.values()] == [True, False, False]


def test_large_table_is_sampled_and_labeled_without_adding_elements(driver, monkeypatch):
    for name, value in {
        "MAX_FITTED_CELLS": 240,
        "MAX_COMPARED_CELLS": 0,
        "MIN_SAMPLE_SIZE": 40,
    }.items():
        monkeypatch.setattr(effects, name, value)
    pending_tags = re.findall(r"<\w+", driver.dispatch_action("set", "k", 3).get_html("features"))
    assert get_changes(driver)[0] < -0.1
    assert "on a sample of 40 rows" in driver.get_text("features")
    assert re.findall(r"<\w+", driver.get_html("features")) == pending_tags
