"""`--class-weight`, on the command line and at the endpoint."""

from pathlib import Path

import pytest

from knn import read_table, server

CLASSIFY = "classify rare.csv --label kind --query 0"


@pytest.fixture(autouse=True)
def _write_table(run_knn):
    Path("rare.csv").write_text('x,kind\n0.5,no\n1.5,no\n2.5,"yes, rare"\n8.5,no\n9.5,no\n')


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("none", "no"),
        ("balanced", "yes, rare"),
        ("no=0.4", "yes, rare"),
        ('"yes, rare=3", no=2', "no"),
    ],
)
def test_option_changes_the_vote(run_knn, text, expected):
    assert run_knn(CLASSIFY, "--class-weight", text).stdout == f"{expected}\n"


@pytest.mark.parametrize("text", ["", "auto", "no=", "=2", "no=nan", "no=0", "no=1,no=2", "No=2"])
def test_invalid_option_is_reported(run_knn, text):
    status, stdout, stderr = run_knn(CLASSIFY, "--class-weight", text)
    assert (status != 0, stdout) == (True, "")
    assert "--class-weight: '" in stderr or "class_weight " in stderr


def test_endpoint_applies_class_weights():
    data = read_table("rare.csv", label="kind").data
    assert server.create_row_predictor(data, class_weight="balanced")([0]) == "yes, rare"
