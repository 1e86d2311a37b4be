"""Missing values, absent text features and label spellings, in training rows and in queries."""

from dataclasses import replace

import pytest

from knn import InputError
from knn.io.csv_reader import parse_delimited_text
from knn.progress import run_to_completion
from knn.query import complete_query
from knn.table.diagnostics import collect_row_warnings
from knn.table.inference import infer_roles
from knn.table.prediction import predict_table_rows
from knn.table.roles import ColumnRoles, build_dataset

COMPLETE = "x,paint,class\n0,red,a\n1,red,b\n4,blue,b\n10,blue,a\n"
INCOMPLETE = "x,paint,class\n1,red,a\n,red,b\n4,,b\n,,a\n10,blue,a\n"


def parse_table(text):
    return run_to_completion(parse_delimited_text(text)).table


def predict_rows(training_text, new_text, **parameters):
    training = parse_table(training_text)
    roles = infer_roles(training)
    model = build_dataset(training, roles).classifier(**{"k": 1} | parameters)
    return run_to_completion(predict_table_rows(training, roles, model, parse_table(new_text)))


def test_numbers_are_filled_and_a_missing_category_is_a_category():
    table = parse_table(INCOMPLETE)
    data = build_dataset(table, roles := infer_roles(table))
    assert data.features[1].levels == ("blue", "red", "(missing)")
    assert data.X.tolist() == [[1, 2], [4, 2], [4, 3], [10, 1]]
    assert collect_row_warnings(table, roles) == [
        'Left out 1 row with no value for "x" and "paint": line 5.',
        'Filled in 1 row (line 3) from the training rows: "x" with 4.',
        'A missing value is a category in "paint".',
    ]
    unfilled = build_dataset(table, replace(roles, impute_missing=False))
    assert unfilled.row_numbers.tolist() == [2, 4, 6]


def test_without_a_missing_category_the_mode_is_imputed():
    roles = ColumnRoles(2, (0, 1), impute_missing=True, has_missing_category=False)
    assert build_dataset(parse_table(INCOMPLETE), roles).X[2:4].tolist() == [[4, 2], [4, 2]]


def test_typed_rows_are_never_filled():
    table = parse_table(COMPLETE)
    typed_cells = {0: ["", "3", ""], 1: ["red", "", "red"], 2: ["a", "a", ""]}
    table = run_to_completion(table.replace_block(4, typed_cells))
    data = build_dataset(table, roles := infer_roles(table))
    assert (len(data), data.features[1].levels) == (4, ("blue", "red"))
    predictions = run_to_completion(predict_table_rows(table, roles, data.classifier()))
    assert predictions.reasons == {6: "x is missing"}


def test_new_rows_are_filled_although_training_has_no_gaps():
    predictions = predict_rows(COMPLETE, "x,paint,n\n,blue,1\n9,,2\n,,3\n")
    assert [(row.label, row.reason) for row in predictions.get_row_predictions(0, 3)] == [
        ("b", 'filled "x" with 2.5'),
        ("a", ""),
        ("", "x is missing"),
    ]
    assert predictions.notes == ('Filled in 1 row (row 2) from the training rows: "x" with 2.5.',)


@pytest.mark.parametrize("new_text", ["x\n0.25\n", "0.25\n"])
@pytest.mark.parametrize("scale", ["standard", (2, 1)])
def test_absent_text_feature_adds_no_distance(new_text, scale):
    predictions = predict_rows(COMPLETE, new_text, k=2, weights="distance", scale=scale)
    assert predictions.get_row_prediction(0)[:2] == ("a", pytest.approx(0.75))
    assert predictions.notes == ('The new table lacks "paint", so rows are compared without it.',)


def test_query_is_completed():
    table = parse_table(COMPLETE)
    data = build_dataset(table, roles := infer_roles(table))
    assert complete_query(data, [3])[::2] == ((3,), (0,))
    assert complete_query(data, [3, ""]).values == (3, 3)
    query = complete_query(data, [None, "Red."])
    assert (query.values, len(query.notes)) == ((2.5, 2), 1)
    for values, message in ([None, ""], "Every value"), ([], "has 0 values"), ([1, "x"], "one of"):
        with pytest.raises(InputError, match=message):
            complete_query(data, values)
    with pytest.raises(InputError, match="x is None"):
        complete_query(build_dataset(table, replace(roles, impute_missing=False)), [None, "red"])


def format_labeled_rows(labels):
    return "x;class\n" + "".join(f"{i};{label}\n" for i, label in enumerate(labels))


@pytest.mark.parametrize(
    ("name", "variant"),
    [("ash", "ASH "), ("ash", "ash."), ("1", "1.0"), ("-1", "-1,00"), ("A1", "\uff21\uff11")],
)
def test_variants_are_one_class_within_and_between_files(name, variant):
    for labels in [name, variant, name], [variant, name, name]:
        table = parse_table(format_labeled_rows(labels))
        assert table.columns[1].categories[1] == (name,)
        assert f"{variant!r} as {name!r}" in collect_row_warnings(table, ColumnRoles(1, (0,)))[0]
    predictions = predict_rows(format_labeled_rows([name, "z"]), format_labeled_rows([variant]))
    assert predictions.scores.correct.tolist() == [1]
    assert f"{variant!r} as {name!r}" in predictions.notes[0]


@pytest.mark.parametrize(
    "names", [("1.1", "1.10"), ("C", "C++"), ("1", "01"), ("x2", "x²"), ("1", "10"), ("a", "a...")]
)
def test_distinct_classes_are_not_merged(names):
    assert set(parse_table(format_labeled_rows(names)).columns[1].categories[1]) == set(names)
    predictions = predict_rows(format_labeled_rows([names[0], "z"]), format_labeled_rows(names[1:]))
    assert predictions.scores.correct.tolist() == [0]
    assert f'No training row has the label "{names[1]}"' in predictions.notes[0]


def test_variants_stay_apart_unless_the_column_merges_them():
    column = parse_table(format_labeled_rows(["1", "1.0", "a.", "A.", "a"])).columns[1]
    assert replace(column, merges_variants=False).categories[1] == ("1", "1.0", "a", "a.")
