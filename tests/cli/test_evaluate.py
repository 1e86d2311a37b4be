"""The methods, the recommendation and the JSON of `knn evaluate`."""

from pathlib import Path

import numpy as np
import pytest

from knn import evaluate, read_table


def write_table(X, y):
    lines = [f"{a:.4f},{b:.4f},c{label}\n" for (a, b), label in zip(X, y, strict=True)]
    Path("table.csv").write_text("a,b,class\n" + "".join(lines))


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--folds 3 --seed 7", {"cv": 3, "random_state": 7}),
        ("--holdout 40% --score auc", {"test_size": 0.4, "score": "auc"}),
        ("--holdout 9 --score balanced-accuracy", {"test_size": 9, "score": "balanced_accuracy"}),
    ],
)
def test_methods_equal_the_library(run_knn, options, arguments):
    y = np.arange(30) % 2
    write_table(np.random.default_rng(0).normal(size=(30, 2)) + y[:, None], y)
    report = run_knn(f"evaluate table.csv --json {options}").json
    model = read_table("table.csv").data.classifier(scale="standard")
    scores = evaluate(model, range(1, len(report["results"]) + 1), **arguments)
    assert scores.ks[-1] == scores.experiment.plan.max_k
    assert (report["score"], report["recommended_k"]) == (scores.score_name, scores.recommended_k)
    for key in "accuracy", "training_accuracy", "auc", "f1":
        assert [result[key] for result in report["results"]] == getattr(scores, key).tolist()


def test_copied_noise_is_not_reported_as_skill(run_knn):
    rng = np.random.default_rng(0)
    write_table(rng.normal(size=(50, 2)).repeat(2, axis=0), rng.integers(2, size=50).repeat(2))
    output = run_knn("evaluate table.csv").stdout
    assert output.startswith("No k is recommended")
    assert "50 repeated rows" in output
    assert "Best k" not in output


def test_confusion_is_sparse_above_100_classes(run_knn):
    y = np.arange(202) // 2
    write_table(np.column_stack([y * 10 + np.arange(202) % 2, y]), y)
    (result,) = run_knn("evaluate table.csv --label class --features a,b -k 1 --json").json[
        "results"
    ]
    assert "confusion" not in result
    assert result["confusion_counts"] == [[i, i, 2] for i in range(101)]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--folds 0", 1, "number of folds is 0"),
        ("--folds 2 -k 3", 1, "k can be at most 2"),
        ("--holdout 4", 1, "leaves no training row"),
        ("--holdout 1.5", 2, "not a share"),
        ("--folds 2 --holdout 1", 2, "not allowed with"),
    ],
)
def test_invalid_method_is_rejected(run_knn, options, status, message):
    result = run_knn(f"evaluate train.csv {options}")
    assert (result.status, result.stdout) == (status, "")
    assert message in result.stderr


@pytest.mark.parametrize("options", ["", "--folds 4 --score mae", "--test test.csv --score r2"])
def test_regression_equals_the_library(run_knn, options):
    rng = np.random.default_rng(0)
    for name in "table.csv", "test.csv":
        lines = [f"{x:.4f},{3 * x + error:.4f}\n" for x, error in rng.normal(size=(40, 2))]
        Path(name).write_text("x,y\n" + "".join(lines))
    test_data = read_table("test.csv").data
    arguments = {
        "": {},
        "--folds": {"cv": 4, "score": "mae"},
        "--test": {"X": test_data.X, "y": test_data.y, "score": "r2"},
    }[options.partition(" ")[0]]
    model = read_table("table.csv").data.regressor(scale="standard")
    scores = evaluate(model, range(1, 26), **arguments)
    report = run_knn(f"evaluate table.csv --json {options}").json
    assert (report["baseline"], report["recommended_k"]) == (scores.baseline, scores.recommended_k)
    for key in "rmse", "mae", "r2", "training_rmse":
        assert [result[key] for result in report["results"]] == getattr(scores, key).tolist()
    lines = run_knn(f"evaluate table.csv {options}").stdout.splitlines()
    assert lines[0].startswith(f"Recommended k = {scores.recommended_k}: ")
    assert lines[-1].split()[:2] == ["mean", f"{scores.baseline:.4g}"]
