"""Percentages and units, in files, edits, queries and second tables."""

from dataclasses import replace

import numpy as np
import pytest

from knn import InputError
from knn.io.csv_reader import parse_delimited_text
from knn.progress import run_to_completion
from knn.table.alignment import align_queries
from knn.table.roles import ColumnRoles, build_dataset


def create_table(*cells):
    text = "x;k\n" + "".join(f"{cell};{'ab'[i % 2]}\n" for i, cell in enumerate(cells))
    return run_to_completion(parse_delimited_text(text)).table


def create_version_1_table():
    table = create_table("0%", "12%")
    return table.replace_column(0, replace(table.columns[0], numbers=np.array([0.0, 12.0])))


def align_cells(training, *cells):
    roles, table = ColumnRoles(1, (0,)), create_table(*cells)
    data = build_dataset(training, roles)
    return run_to_completion(align_queries(training, roles, data, table, np.arange(len(table))))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12%", "1.1 %", "-0.07%", "1.234%"], [0.12, 0.011, -0.0007, 0.01234]),
        (["39.1 mm", "40mm", "NA", "-2 mm", "0"], [39.1, 40, np.nan, -2, 0]),
        (["1.250 g", "3,5 g"], [1250, 3.5]),
        (["1 year", "12 years", "unknown"], [1, 12, np.nan]),
        (["21.5 °C", "19 °C"], [21.5, 19]),
        (["3 m/s", "4 m/s"], [3, 4]),
        ([f"{n} visits" for n in range(20)], range(20)),
    ],
)
def test_quantities_are_numbers_and_keep_their_spelling(cells, expected):
    column = create_table(*cells).columns[0]
    np.testing.assert_array_equal(column.numbers, expected)
    assert column.format_cells(slice(None)) == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["4th", "5th"],
        ["2a", "3a"],
        ["3 stars", "4.5 stars", "1 star"],
        ["3G", "4G"],
        ["4 m", "4 ms"],
        [*(f"{n} mm" for n in range(100)), "4 cm"],
        [f"{n}A" for n in range(100)],
    ],
)
def test_labels_and_mixed_units_are_text(cells):
    column = create_table(*cells).columns[0]
    assert np.isnan(column.numbers).all()
    assert sorted(column.categories[1]) == sorted(cells)


def test_mixed_units_are_named():
    (note,) = run_to_completion(parse_delimited_text("x,k\n39 mm,a\n4 cm,b\n")).notes
    assert '"x" mixes the units mm and cm' in note


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("181 mm,3750 g,a\n186 mm,3800 g,b\n", ["column 1", "column 2", "column 3"]),
        ("400 nm,410 nm,k\n181,3750,a\n186,3800,b\n", ["400 nm", "410 nm", "k"]),
        ("length\n181 mm\n186 mm\n", ["length"]),
    ],
)
def test_units_do_not_mislead_the_layout(text, names):
    table = run_to_completion(parse_delimited_text(text)).table
    assert [column.name for column in table.columns] == names
    assert table.columns[0].numbers.tolist() == [181, 186]


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        (create_table("0%", "12%"), "15%", 0.15),
        (create_version_1_table(), "15%", 15),
        (create_version_1_table(), "15", 15),
        (create_table("1,5 mm", "2,5 mm"), "1,250 mm", 1.25),
        (create_table("1 mm", "2 mm"), "3 cm", None),
        (create_table("1", "2"), "3 cm", None),
    ],
)
def test_edit_and_query_agree_with_the_column(table, text, expected):
    assert table.columns[0].parse_query_value(text, table.decimal) == expected
    edited = run_to_completion(table.replace_row_cells(2, {0: text}))
    np.testing.assert_equal(edited.columns[0].numbers[2], expected or np.nan)


def test_second_table_is_read_on_the_training_scale():
    assert align_cells(create_table("2%", "30%"), "0.25").X.tolist() == [[0.25]]
    assert align_cells(create_table("0.02", "0.3"), "25%").X.tolist() == [[0.25]]
    assert align_cells(create_version_1_table(), "25%").X.tolist() == [[25]]
    visits = create_table(*(f"{n} visits" for n in range(20)))
    assert align_cells(visits, "3 visits", "4").X.tolist() == [[3], [4]]
    queries = align_cells(create_table("1 mm", "2 mm"), "3 cm")
    assert queries.reasons == {0: "x is '3 cm', not a number"}


@pytest.mark.parametrize(
    ("training", "cell", "table_name"),
    [
        (create_table("2%", "30%"), "25", "training"),
        (create_table("2", "30"), "25%", "new"),
        (create_version_1_table(), "0.25", "training"),
    ],
)
def test_percentages_without_their_sign_are_rejected(training, cell, table_name):
    with pytest.raises(InputError, match=f"% signs in the {table_name} table only"):
        align_cells(training, cell)
