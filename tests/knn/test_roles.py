"""The default label, features and row names of a table."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from knn.errors import AmbiguousLabelError
from knn.io.csv_reader import parse_delimited_text
from knn.io.read_table import resolve_roles
from knn.progress import run_to_completion
from knn.table.inference import find_excluded_columns, infer_roles
from knn.table.label_inference import MAX_CANDIDATES
from knn.table.model import Column, Table
from knn.table.roles import build_dataset

ROW_COUNT = 60
NAMES = [f"Ann {i}th" for i in range(ROW_COUNT)]


def create_table(columns):
    """Parse `columns`, a list or, for a table with a header, a dict.

    A column is a list of cells, "float", or words to draw from, each of which occurs.
    """
    rng, has_header = np.random.default_rng(0), isinstance(columns, dict)

    def generate_cells(column):
        if not isinstance(column, str):
            return list(column)
        if column == "float":
            return rng.normal(5, 2, ROW_COUNT).round(2)
        return rng.permutation(np.resize(column.split(), ROW_COUNT))

    cells = map(generate_cells, columns.values() if has_header else columns)
    rows = [*[columns] * has_header, *zip(*cells, strict=True)]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    options = {"header": "yes" if has_header else "no"}
    return run_to_completion(parse_delimited_text(text, options)).table


def get_exclusion_reasons(table):
    excluded = find_excluded_columns(table, infer_roles(table, len(table.columns) - 1))
    return {table.columns[j].name: reason for j, reason in excluded.items()}


CERTAIN_LABELS = {
    "text last": ({"rooms": "1 2 3", "x": "float", "tree": "ash yew"}, 2),
    "binary last": ({"sex": "m f", "job": "a b c", "x": "float", "sick": "0 1"}, 3),
    "after a mixed count": ({"pets": "0 1 2 3+", "x": "float", "won": "N Y"}, 2),
    "modified label word": ({"x": "float", "job type": "1 2 3", "z": "float", "sick": "0 1"}, 3),
    "codes last": (["float", "0 1", "float", "1 2 3"], 3),
    "binary after much text": (["a b c", "float", "p q", "1 2"], 3),
    "after a series": (["lo mid hi", "lo mid hi", "2 4 more", "bad ok good"], 3),
    "before a series": (["L B R", "1 2 3", "1 2 3"], 0),
    "a measured target": ({"smoker": "0 1", "x": "float", "target": "float"}, 2),
    "beside a rounded measurement": (
        {"tree": "ash yew", "x": np.arange(60) % 15 / 2, "z": "float"},
        0,
    ),
    "many classes last": (["1 2 3 4 5 6", "float", " ".join("abcdefghijklmnopqrstuvwxyz")], 2),
    "codes first": (["1 2 3", "float", "float"], 0),
    "named first": ({"class": "e p", "cap": "a b c", "ring": "t f"}, 0),
    "named outcome": ({"x": "float", "Survived": "0 1", "class": "a b c", "port": "p q r"}, 1),
    "before an identifier": ({"pets": "0 1 2", "x": "float", "won": "a b", "id": range(60)}, 2),
    "before remarks": ({"x": "float", "won": "no yes", "seen": ["late", "ill", *[""] * 4] * 10}, 1),
}
AMBIGUOUS_LABELS = {
    "text at both ends": ({"breed": "a b c", "x": "float", "neutered": "no yes"}, {0, 2}),
    "text first and codes last": (["a b c", "float", "1 2"], {0, 2}),
    "codes at both ends": (["1 2 3", "float", "0 1"], {0, 2}),
    "all text": (["e p", "a b c", "t f", "u v w"], {0, 1, 2, 3}),
    "a count last": ({"x": "float", "left": "no yes", "years": "1 2 3 4 5"}, {0, 1, 2}),
    "a category last": ({"x": "float", "left": "0 1", "team": "a b c"}, {0, 1, 2}),
    "dummies last": ({"x": "float", "won": "0 1", "red": "0 1", "blue": "0 1"}, {0, 1, 2, 3}),
    "a bare label word": (
        {"x": "float", "status": "1 2 3", "z": "float", "scar": "0 1"},
        {0, 1, 3},
    ),
    "a ticket class": ({"x": "float", "class": "eco plus first", "mood": "glad sad"}, {0, 1, 2}),
    "two label names": (
        {"outcome": "a b", "x": "float", "diagnosis": "p q", "z": "float"},
        {0, 2, 3},
    ),
    "regression": ({"mpg": "float", "gears": "3 4 5", "make": "1 2 3", "name": NAMES}, {0, 1, 2}),
    "a measurement last": ({"x": "float", "tree": "ash yew", "z": "float"}, {0, 1, 2}),
}


@pytest.mark.parametrize(("columns", "label"), CERTAIN_LABELS.values(), ids=CERTAIN_LABELS)
def test_certain_label_is_inferred(columns, label):
    assert infer_roles(create_table(columns)).label == label


@pytest.mark.parametrize(("columns", "indices"), AMBIGUOUS_LABELS.values(), ids=AMBIGUOUS_LABELS)
def test_ambiguous_label_raises_with_the_candidates(columns, indices):
    with pytest.raises(AmbiguousLabelError) as caught:
        infer_roles(create_table(columns))
    assert {each.column_index for each in caught.value.candidates} == indices


def test_candidates_are_ranked_described_and_bounded():
    counts = {f"n{j}": "1 2 3 4 5 6" for j in range(30)}
    with pytest.raises(AmbiguousLabelError, match=r"--label .* left \(no, yes\)") as caught:
        infer_roles(create_table({"x": "float", "left": "yes no", **counts}))
    candidates = pickle.loads(pickle.dumps(caught.value)).candidates
    assert candidates[:2] == ((1, "left", "no, yes"), (31, "n29", "6 values from 1 to 6"))
    assert len(candidates) == MAX_CANDIDATES


@pytest.mark.parametrize("last_values", ["0 1", "none some much"])
def test_last_column_ranks_above_an_equally_likely_first_column(last_values):
    with pytest.raises(AmbiguousLabelError) as caught:
        infer_roles(create_table({"arm": "p q", "x": "float", "relief": last_values}))
    assert [each.name for each in caught.value.candidates] == ["relief", "arm"]


def test_declared_roles_override_names():
    table = create_table({"a": "p q", "b": "float", "c": "float", "label": "u v w"})
    for index, role in enumerate(["label", "metadata"]):
        table = table.replace_column(index, replace(table.columns[index], declared_role=role))
    roles = infer_roles(table)
    assert (roles.label, roles.features) == (0, (2, 3))
    assert find_excluded_columns(table, roles) == {1: "metadata"}


@pytest.mark.parametrize("name", ["fraud", "flagged"])
def test_rare_class_is_never_overlooked(name):
    for seed in range(20):
        rng, row_count = np.random.default_rng(seed), 5000
        columns = {
            "amount": rng.exponential(50, row_count),
            "channel": rng.integers(1, 4, row_count),
            name: rng.permutation(row_count) < 0.002 * row_count,
        }
        numeric = (Column.from_numbers(key, each.astype(float)) for key, each in columns.items())
        assert infer_roles(Table(tuple(numeric), np.arange(row_count) + 2)).label == 2


@pytest.mark.parametrize(("row_count", "value_count"), [(2000, 2000), (100, 500), (100, 10**6)])
def test_integer_sensors_are_not_identifiers(row_count, value_count):
    rng = np.random.default_rng(0)
    readings = rng.integers(0, value_count, (300, row_count)).astype(float)
    sensors = [Column.from_numbers(f"s{j}", each) for j, each in enumerate(readings)]
    label = Column.from_strings("state", ["on", "off"], rng.integers(0, 2, row_count))
    assert len(infer_roles(Table((*sensors, label), np.arange(row_count) + 2)).features) == 300


SCATTERED_INTEGERS = [100_003 + i * i * 7919 % 899_981 for i in range(ROW_COUNT)]


@pytest.mark.parametrize(
    ("name", "values", "is_identifier"),
    [
        (None, SCATTERED_INTEGERS, True),
        (None, [*range(25), *range(35)], True),
        ("", [*range(10), *range(50)], True),
        ("Unnamed: 0", [*range(30)] * 2, True),
        ("visitor", [i * 3 // 2 for i in range(60)], True),
        ("visitor", [i * 7 % 60 for i in range(60)], True),
        ("N° dossier", SCATTERED_INTEGERS, True),
        ("Kundennummer", SCATTERED_INTEGERS, True),
        ("顧客番号", SCATTERED_INTEGERS, True),
        ("userid", SCATTERED_INTEGERS, True),
        ("caseid", [*range(12)] * 5, True),
        ("income", SCATTERED_INTEGERS, False),
        ("No. of staff", SCATTERED_INTEGERS, False),
        ("cell number", [*SCATTERED_INTEGERS[1:], SCATTERED_INTEGERS[9]], False),
        ("hour", [i % 24 for i in range(60)], False),
        ("weight", sorted([*range(59), 7]), False),
    ],
)
def test_identifiers_are_told_from_measurements(name, values, is_identifier):
    columns = {name: values, "x": "float", "kind": "a b"}
    table = create_table(list(columns.values()) if name is None else columns)
    assert list(get_exclusion_reasons(table).values()) == ["an identifier"] * is_identifier


def test_nominal_features_follow_numeric_and_ordinal_ones():
    columns = {"paint": "red blue", "new": "True False", "size": "S M L", "x": "float"}
    table = create_table(columns | {"class": "a b"})
    assert infer_roles(table).features == (3, 0, 1, 2)
    assert resolve_roles(table, order={"size": ["S", "M", "L"]}).features == (2, 3, 0, 1)


@pytest.mark.parametrize(
    ("cells", "is_categorical"),
    [
        ([2, 4, "more"] * 20, True),
        ([*[0, 1, 2] * 19, 0, 1, "3+"], True),
        ([*[1, 2, 3] * 19, "l", "2x", "tree"], False),
        ([*[1, 2, 3] * 19, 1, "l", "l"], False),
        ([*np.arange(56) / 4, *["<1"] * 4], False),
        ([1, 2, "NA"] * 20, False),
    ],
)
def test_mixed_column_is_categorical_unless_its_words_are_typos(cells, is_categorical):
    table = create_table({"x": "float", "seats": cells, "class": "a b"})
    data = build_dataset(table, infer_roles(table))
    assert (data.features[1].ordered, len(data)) == (not is_categorical, ROW_COUNT)


def test_measurement_that_separates_the_classes_stays_a_feature():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    columns = {"x": x, "noise": noise, "class": (x > 0).astype(int)}
    assert get_exclusion_reasons(create_table(columns)) == {}


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [
        (",sky,go\n0,sun,yes\n1,fog,no\n2,sun,no\n3,fog,yes", ["column 1", "sky", "go"]),
        (",sun,no\n7,sun,yes\n4,fog,no\n9,sun,no", ["column 1", "column 2", "column 3"]),
        ("'mass' 'tree'\n1.5 ash\n2.5 yew\n3.5 ash", ["mass", "tree"]),
        ("'mass',tree\n1.5,ash\n2.5,yew\n3.5,ash", ["'mass'", "tree"]),
    ],
)
def test_header_with_unnamed_index_or_single_quotes_is_parsed(text, expected_names):
    table = run_to_completion(parse_delimited_text(text, {})).table
    assert [column.name for column in table.columns] == expected_names


def test_text_that_determines_the_label_is_a_feature_only_if_named():
    columns = {"x": "float", "sort": [*"pqrs"] * 15, "fruit": ["fig", "nut"] * 30}
    assert get_exclusion_reasons(create_table(columns)) == {"sort": "a proxy for the label"}
    assert resolve_roles(create_table(columns), features=["x", "sort"]).features == (0, 1)
    columns["fruit"][37] = "fig"
    assert not get_exclusion_reasons(create_table(columns))
    columns["fruit"] = ["fig"] * 59 + ["nut"]
    columns["sort"][-1] = "t"
    assert not get_exclusion_reasons(create_table(columns))  # One row is no evidence.


@pytest.mark.parametrize(
    ("columns", "title", "row_name"),
    [
        (
            {"id": range(500, 560), "mail": [f"{i}@x" for i in range(60)], "name": NAMES},
            "name",
            NAMES[1],
        ),
        ({"id": range(500, 560), "who": NAMES}, "who", NAMES[1]),
        ({"id": range(500, 560)}, "id", "501"),
        ({"id": range(1, 61)}, "", ""),
        ({"comment": NAMES}, "", ""),
    ],
)
def test_rows_are_named_by_the_most_readable_unused_column(columns, title, row_name):
    table = create_table(columns | {"x": "float", "class": ["", *"ab" * 29, "a"]})
    data = pickle.loads(pickle.dumps(build_dataset(table, infer_roles(table))))
    assert (data.row_name_title, data.get_row_name(0)) == (title, row_name)
