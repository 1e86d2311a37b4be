"""Choosing between classes and a regression target."""

import numpy as np
import pytest

from knn import InputError, read_table
from knn.errors import AmbiguousLabelError

RNG = np.random.default_rng(0)
ROW_COUNT = 60
A, B, C = RNG.uniform(1, 90, (3, ROW_COUNT)).round(2)
SIDES, FLAGS = RNG.choice(["east", "west"], ROW_COUNT), RNG.choice(["yes", "no"], ROW_COUNT)
RATINGS = RNG.integers(3, 9, ROW_COUNT)


@pytest.fixture
def read_columns(tmp_path):
    def read_file(columns, **options):
        rows = [columns, *zip(*columns.values(), strict=True)]
        path = tmp_path / "table.csv"
        path.write_text("\n".join(",".join(map(str, row)) for row in rows), "utf-8")
        return read_table(path, encoding="utf-8", **options)

    return read_file


@pytest.mark.parametrize(
    ("columns", "label", "features"),
    [
        ({"a": A, "b": B, "c": C}, "c", ("a", "b")),
        ({"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}, "y", ("x",)),
        ({"x": range(ROW_COUNT), "y": A}, "y", ("x",)),
        ({"x": range(ROW_COUNT), "y": range(1, 2 * ROW_COUNT, 2)}, "y", ("x",)),
        ({"x": [1.5, 3.5], "y": [2.5, 4.5]}, "y", ("x",)),
        ({"x": RATINGS, "y": A}, "y", ("x",)),
        ({"y": A, "x1": B, "x2": C}, "y", ("x1", "x2")),
        ({"id": range(ROW_COUNT), "a": A, "b": B}, "b", ("a",)),
        ({"target": A, "b": B, "side": SIDES}, "target", ("b", "side")),
        ({"a": A, "side": SIDES, "price": B}, "price", ("a", "side")),
        ({"name": ["Al", "Bo", "Cy"], "age": [30, 41, 25], "mass": [77, 47, 55]}, "mass", ("age",)),
    ],
)
def test_measurement_becomes_the_target(read_columns, columns, label, features):
    table = read_columns(columns)
    assert (table.task, table.label, table.features) == ("regression", label, features)
    assert table.y.tolist() == list(columns[label])


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"a": A, "quality": RATINGS}, "quality"),
        ({"x": [1, 2, 3, 4, 5], "y": [0, 1, 1, 0, 2]}, "y"),
        ({"x": [1, 2, 3, 4], "class": [3, 5, 7, 7]}, "class"),
        ({"side": SIDES, "x": A, "y": B}, "side"),
        ({"a": A, "price": B, "outcome": FLAGS}, "outcome"),
        ({"a": np.tile(A, 5), "target": np.arange(5 * ROW_COUNT) % 50}, "target"),
    ],
)
def test_classes_stay_classes(read_columns, columns, label):
    table = read_columns(columns)
    assert (table.task, table.label) == ("classification", label)


@pytest.mark.parametrize(
    ("columns", "target", "classes"),
    [
        ({"a": A, "salary": B, "side": SIDES}, "salary", "side"),
        ({"price": A, "b": B, "garden": FLAGS}, "price", "garden"),
        ({"a": A, "smoker": FLAGS, "b": B}, "b", "smoker"),
        ({"point": "PQRS", "a": [1, 2, 3, 5], "b": [10, 20, 35, 40]}, "b", "point"),
    ],
)
def test_ambiguous_table_is_a_question_that_the_task_answers(
    read_columns, columns, target, classes
):
    with pytest.raises(AmbiguousLabelError) as raised:
        read_columns(columns)
    assert {each.name for each in raised.value.candidates[:2]} == {target, classes}
    assert read_columns(columns, task="regression").label == target
    assert read_columns(columns, task="classification").label == classes


def test_task_overrides_the_inference(read_columns):
    data = read_columns({"a": A, "quality": RATINGS}, task="regression").data
    assert data.regressor(k=ROW_COUNT).predict([[1]]) == pytest.approx([RATINGS.mean()])
    with pytest.raises(InputError, match="call regressor"):
        data.classifier()
    table = read_columns({"a": A, "b": B}, label="b", task="classification")
    assert "measurement" in table.notes[0]
    with pytest.raises(InputError, match='"side" has text'):
        read_columns({"a": A, "side": SIDES}, label="side", task="regression")
    with pytest.raises(InputError, match="task"):
        read_columns({"a": A, "b": B}, task="numbers")


@pytest.mark.parametrize(("suffix", "factor"), [("", 1), ("%", 0.01), (" kg", 1)])
def test_gaps_and_words_in_the_target_are_unlabeled(read_columns, suffix, factor):
    cells = ["", "NA", "pending", *(f"{value}{suffix}" for value in B[3:])]
    table = read_columns({"a": A, "b": cells})
    assert table.y == pytest.approx(B[3:] * factor)
    assert table.notes[-2:] == (
        "3 rows without a label can be predicted: lines 2, 3 and 4.",
        'Not a number in "b", so read as no label: "pending" on line 4.',
    )
