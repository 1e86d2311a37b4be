"""The Markdown report of an evaluation."""

from dataclasses import replace

from knn import evaluate
from knn.dataset import Dataset, Feature
from knn.evaluation.methods import EvaluationMethod
from knn.evaluation.report import PENDING_NOTE, format_evaluation_report


def test_report_is_copied_inside_the_click(driver):
    driver.open_preset("Iris").dispatch_action("toggle-map")
    driver.open_scene(
        replace(driver.scene, evaluation=EvaluationMethod("folds", seed=3), has_balanced_votes=True)
    )
    assert "no scores" in driver.dispatch_action("copy-report").message
    report = driver.wait_until_idle().dispatch_action("copy-report").platform.clipboard
    assert report.startswith("# Iris")
    assert "- Rows: 150\n" in report
    assert "- Class weights: balanced\n" in report
    assert "Scored by 5 stratified folds (seed 3), on 150 rows." in report
    model = driver.scene.data.classifier(**driver.scene.get_model_arguments())
    assert f"- Accuracy: {evaluate(model, cv=5, random_state=3).accuracy[0]:.1%} (" in report


def test_report_escapes_text_and_starts_no_search():
    data = Dataset.from_rows([Feature("<x>")], [0, 1, 2, 7, 8, 3.5], ["a|b"] * 3 + ["*c\n"] * 3)
    scores = evaluate(data.classifier(), [1, 2])
    report = format_evaluation_report("[t]", data, scores, 1, "leave-one-out")
    assert PENDING_NOTE in report
    assert not scores.is_complete
    lines = report.splitlines()
    assert lines[0].startswith(r"# \[t\]")
    assert r"- Features: \<x\>" in lines
    assert r"| a\|b | 3 | 75.0% | 100.0% | 85.7% |" in lines
    assert r"| \*c | 2 | 1 |" in lines

    list(scores.complete_in_steps())
    report = format_evaluation_report("t", data, scores, 1, "leave-one-out")
    assert "No k is recommended" in report
    assert "| 1 | 83.3% | 15.2% | 100.0% |" in report
    assert "- AUC: 83.3%" in report
