"""--metric selects cosine and Hamming distance."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("metric", "expected"), [("euclidean", "near"), ("cosine", "parallel"), ("hamming", "matching")]
)
def test_each_metric_selects_its_own_neighbor(run_knn, metric, expected):
    Path("rows.csv").write_text("x,y,kind\n3,4,near\n20,30,parallel\n2,-50,matching\n")
    result = run_knn(f"classify rows.csv --label kind -k 1 --metric {metric} --query 2,3")
    assert (result.status, result.stdout.strip()) == (0, expected)
