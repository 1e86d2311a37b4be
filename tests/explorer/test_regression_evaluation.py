"""The curve, the Evaluate tab, the effects, the report and the scripts of a regression scene."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.features.python_tab.feature import SCRIPT_WRITERS
from knn import evaluate
from knn.evaluation.methods import METHOD_TITLES, EvaluationMethod
from knn.evaluation.score_names import REGRESSION_SCORE_TITLES, format_score


def create_table_text(seed, row_count=40, slope=3):
    """`price` depends on `area` alone. Every seventh row lacks `age`."""
    rng, lines = np.random.default_rng(seed), ["area,age,rank,price"]
    for index, (area, age, rank, error) in enumerate(rng.normal(size=(row_count, 4))):
        age_text = f"{age:.4f}" * bool(index % 7)
        lines.append(f"{area:.4f},{age_text},{rank:.4f},{50 + slope * area + error:.4f}")
    return "\n".join(lines) + "\n"


def open_table(driver, **options):
    driver.dispatch_action("toggle-map").paste_text(create_table_text(0, **options)).accept_import()
    assert driver.scene.is_regression
    return driver.dispatch_action("tab", "evaluate").wait_until_idle()


def test_page_shows_the_scores_of_the_library(driver):
    scene = open_table(driver).scene
    scores = evaluate(scene.data.regressor(**scene.get_model_arguments()), range(1, 40))
    curve, k = driver.get_text("curve"), scene.parameters.k
    assert "RMSE against k" in curve
    assert (
        f"Recommended: k = {scores.recommended_k} ({format_score('rmse', scores.rmse.min())})"
        in curve
    )
    assert f"training {format_score('rmse', scores.training_rmse[k - 1])}" in curve
    html = driver.get_html()
    assert all(format_score(x, scores.get_values(x)[k - 1]) in html for x in scores.baseline_scores)
    assert html.count("h0") == 40
    worst_row = np.abs(scores.get_predictions(k) - scores.actual).argmax()
    assert html.split('data-click="query-point" data-arg="')[1].startswith(f'{worst_row}"')
    assert 'class="effect gain" role="img" aria-label="RMSE: −' in driver.get_html("features")
    report = driver.dispatch_action("copy-report").wait_until_idle().platform.clipboard
    assert f"- MAE: {format_score('mae', scores.mae[k - 1])}" in report
    assert "class" not in report.lower()


def test_noise_gets_no_recommendation_under_a_score_of_the_other_task(driver):
    scene = replace(open_table(driver, slope=0).scene, score_name="f1", shows_error=True)
    curve = driver.open_scene(scene).wait_until_idle().get_text("curve")
    assert "RMSE against k" in curve
    assert "none beats always answering the mean" in curve


@pytest.mark.parametrize("method_name", METHOD_TITLES)
def test_scripts_reproduce_the_page(driver, method_name, capsys):
    method = EvaluationMethod(method_name, 3, 0.4, 15, seed=7)
    driver.open_scene(replace(open_table(driver).scene, evaluation=method))
    if method_name == "test-file":
        driver.drop_file("test.csv", (create_table_text(1, 12) + "1,2,3,\n").encode(), "test")
    for score_name in REGRESSION_SCORE_TITLES:
        driver.dispatch_action("set-score", score_name).wait_until_idle()
        scores = driver.evaluation.scores
        for form in SCRIPT_WRITERS:
            driver.dispatch_action("python", form).dispatch_action("copy-script")
            exec(driver.platform.clipboard, names := {})
            assert names["score"] == pytest.approx(scores.values[driver.scene.parameters.k - 1])
            answer = float(capsys.readouterr().out.split()[0])
            assert answer == pytest.approx(driver.breakdown.explanation.value)
