"""Property tests: written tables round-trip, and arbitrary text is parsed or rejected."""

import csv
import io
import math
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from knn import InputError
from knn.io.csv_reader import parse_delimited_text
from knn.io.csv_rows import iter_row_batches
from knn.io.layout import Layout
from knn.io.options import PARSE_OPTIONS
from knn.io.plain_numerals import pack_cells
from knn.io.read_table import TableFile
from knn.io.table_builder import TableBuilder
from knn.progress import run_to_completion
from knn.table.inference import infer_roles
from knn.table.numerals import analyze_numeral

EXTRA_EXAMPLES = settings(max_examples=3 * settings().max_examples)
NUMBERS = st.floats(-1e20, 1e20) | st.integers(-(10**6), 10**6).map(lambda n: n / 1000)
FRAGMENTS = [*',;\t| "\n\n\r\0.-#é\ud800', "1", "2.5", "1,234", "a", "NA", "x,y,class\n", "1,2,a\n"]
LABELS = st.text('ab,;"=<é') | st.sampled_from(["\n", "a\nb, c", '"\n\n"'])
LINES = ["1,2,a", ",,", "", "x,y,k", "3, 4,b", "5,6", "7,8,9,c", " , , ", '"1,5","","a b"']
LINES += ['"x","y","k"', '"","",""', '1,2,"a""b"', '1,2,"a', '1,2,a"', '1,"2,a"', '1,2,"a"b']
LINES += ['1,2,a""', '1,""2,a', '1,2," a"']
MALFORMED_TEXT = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)


def assert_matches_scalar_parser(cells):
    builder = TableBuilder(Layout("tab", [], ["x"], 1, 1, [], []), len(cells), None)
    builder.append_text_cells(pack_cells(cells), range(len(cells)))
    (column,) = run_to_completion(builder.build_columns())
    actual = np.c_[column.numbers, builder.marks[0]]
    np.testing.assert_array_equal(actual, [analyze_numeral(cell) for cell in cells])
    assert column.format_cells(slice(None)) == cells
    return column


@EXTRA_EXAMPLES
@given(st.lists(st.text("00123456789.,-+e é", max_size=26) | NUMBERS.map(str), min_size=1))
@example(["-0", "0.00001", "0.0001", "007", "1.", ".5", "1,234", "0.123", "9" * 16, "9" * 200, ""])
@example(["e-05", "-e-05", "1.e-05", "1,234E+00", "1e+99", "1e-99", "1e-5", "1e-0-", "1e-05e-05"])
@example(["1_0", "nan", "inf", "1e400", "1e+100", "9" * 400, "1.50", "1e3", "+1", "e+"])
@example(["0.1", "-999999999999999", "0.30000000000001", "-0.000", "1,50"])
def test_vectorized_parsing_equals_parsing_each_cell(cells):
    assert_matches_scalar_parser(cells)


@pytest.mark.parametrize(
    "format_spec", ["", ".15g", ".16g", ".17g", ".19g", ".16f", ".20f", ".18e", "E"]
)
def test_long_numerals_are_rounded_like_float(format_spec):
    rng = np.random.default_rng(0)
    ordinary = rng.normal(size=2000) * 10.0 ** rng.integers(-8, 18, 2000)
    edges = np.r_[2.0 ** np.arange(-20, 60), 10.0 ** np.arange(-6, 18)]
    numbers = np.r_[ordinary, np.outer(edges, 1 + np.arange(-4, 5) / 2**53).ravel()]
    cells = [format(number, format_spec) for number in numbers.tolist()]
    assert assert_matches_scalar_parser(cells).numbers.tolist() == list(map(float, cells))


@pytest.mark.parametrize("fraction_length", [0, 1, 2, 3, 9, 16, 17])
def test_numerals_near_the_midpoint_of_two_floats_are_rounded_like_float(fraction_length):
    """These have up to 18 digits, and include exact ties and the floats next to a power of two."""
    exponents = np.arange(-3, 60)
    ordinary = np.random.default_rng(0).uniform(1, 2, len(exponents)) * 2.0**exponents
    cells = []
    for number in np.r_[ordinary, 2.0**exponents, np.nextafter(2.0**exponents, 0)].tolist():
        midpoint = Fraction(number) + Fraction(math.ulp(number)) / 2
        nearest = round(midpoint * 10**fraction_length)
        numerals = (Decimal(nearest + step).scaleb(-fraction_length) for step in (-1, 0, 1))
        if 0 < nearest < 10**18:
            cells += [f"{sign}{numeral:f}" for numeral in numerals for sign in ("", "-")]
    assert assert_matches_scalar_parser(cells).numbers.tolist() == list(map(float, cells))


def test_shortest_numerals_store_no_strings():
    numbers = np.random.default_rng(0).uniform(0.001, 10, 1000)
    assert not len(assert_matches_scalar_parser(list(map(str, numbers.tolist()))).strings)


@given(
    st.lists(st.tuples(NUMBERS, NUMBERS, LABELS), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["point", "comma"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_written_table_round_trips(rows, separator, decimal, line_end):
    mark = "." if decimal == "point" else ","
    cells = [[str(x).replace(".", mark), str(y).replace(".", mark), f"k{k}"] for x, y, k in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end)
    writer.writerows([["x", "y", "kind"], *cells])
    columns = run_to_completion(
        parse_delimited_text(text.getvalue(), {"decimal": decimal})
    ).table.columns
    actual_rows = zip(*(column.format_cells(slice(None)) for column in columns), strict=True)
    assert list(map(list, actual_rows)) == cells
    assert columns[0].numbers.tolist() == [x for x, _, _ in rows]


@EXTRA_EXAMPLES
@given(MALFORMED_TEXT, st.integers(1, 20))
@example("a\r\0\n;", 1)
@example("a\r\r\r\n;", 1)
@example("a\r\r\0\n;\r\x1a", 1)
def test_rows_and_line_numbers_do_not_depend_on_the_block_size(text, block_size):
    def list_rows(size):
        batches = [batch for batch, _ in iter_row_batches(text, "comma", size)]
        pairs = (pair for b in batches for pair in zip(b.line_numbers, b.rows, strict=True))
        return [(line, row) for line, row in pairs if any(row)]

    assert list_rows(block_size) == list_rows(len(text))


@EXTRA_EXAMPLES
@given(st.lists(st.sampled_from(LINES), max_size=4))
def test_fast_path_equals_csv_reader(lines):
    """The first block always goes through `csv.reader`, and 150 rows put `lines` in the second."""

    def parse_last_rows(offset):
        text = "x,y,k\n" + f"0,0,{'z' * 50}\n" * offset + "\n".join(lines)
        table = run_to_completion(parse_delimited_text(text)).table
        cells = [column.format_cells(slice(offset, None)) for column in table.columns]
        return cells, (table.row_numbers[offset:] - offset).tolist(), len(table.invalid_rows)

    assert parse_last_rows(150) == parse_last_rows(62)


def test_run_of_spaces_is_one_delimiter_in_every_block():
    table = run_to_completion(parse_delimited_text("x y k\n" + "1 2 a\n" * 1000 + "3  b\n")).table
    assert table.invalid_rows == ((1002, "it has 2 cells, not 3"),)


@EXTRA_EXAMPLES
@given(
    MALFORMED_TEXT,
    st.fixed_dictionaries(
        {}, optional={k: st.sampled_from(list(v)) for k, v in PARSE_OPTIONS.items()}
    ),
)
def test_malformed_text_is_parsed_or_rejected(text, options):
    with suppress(InputError):
        result = run_to_completion(parse_delimited_text(text, options))
        assert np.isfinite(TableFile.from_parse_result(result, infer_roles(result.table)).X).all()
