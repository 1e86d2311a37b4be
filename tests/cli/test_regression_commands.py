"""The subcommands and the endpoint on a table whose label is a measurement."""

from pathlib import Path

import pytest

from knn import read_table
from knn.server import create_row_predictor


@pytest.fixture(autouse=True)
def write_curve(run_knn):
    Path("curve.csv").write_text("x,y\n1,1.5\n2,2.5\n4,8\n8,-3\n3.1,\n")


def test_every_interface_gives_the_mean(run_knn):
    report = run_knn("inspect curve.csv --json").json
    assert (report["task"], report["target"]) == ("regression", {"min": -3, "mean": 2.25, "max": 8})
    assert "predicted as a number" in run_knn("inspect curve.csv").stdout
    assert run_knn("classify curve.csv -k 2 --query 3.1").stdout == "5.25\n"
    expected = {"x": "3.1", "y": "", "prediction": "5.25", "neighbors": "#4 #3", "reason": ""}
    assert run_knn("predict curve.csv -k 2").rows[-1] == expected
    assert create_row_predictor(read_table("curve.csv").data, k=2)([3.1]) == 5.25


def test_second_file_is_scored_on_its_numbers(run_knn):
    Path("test.csv").write_text("y,x\n2.5,1\n1,8\nsoon,2\n")
    result = run_knn("predict curve.csv test.csv -k 1")
    assert [row["prediction"] for row in result.rows] == ["1.5", "-3", "2.5"]
    assert '"soon" on row 4' in result.stderr
    assert "2.5" in result.stderr.splitlines()[-1]  # The MAE of the errors 1 and 4.
    report = run_knn("evaluate curve.csv --test test.csv -k 1 --json").json
    assert report["results"][0]["mae"] == 2.5


@pytest.mark.parametrize(("suffix", "expected"), [("", "2,25"), ("%", "2,25%"), (" kg", "2,25")])
def test_prediction_follows_the_notation_of_the_file(run_knn, suffix, expected):
    Path("comma.csv").write_text(f"x;y\n1;1,5{suffix}\n2;3{suffix}\n9;7,5{suffix}\n1,5;\n")
    assert run_knn("predict comma.csv -k 2").stdout.splitlines()[-1].split(";")[2] == expected


@pytest.mark.parametrize("option", ["--ties nearest", "--class-weight balanced", "--class-shares"])
def test_options_for_classes_are_rejected(run_knn, option):
    result = run_knn(f"predict curve.csv {option}")
    assert result.status
    assert "predicted as a number" in result.stderr
    assert run_knn(f"predict curve.csv --task classification {option}").status == 0
