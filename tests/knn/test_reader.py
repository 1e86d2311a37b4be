"""Parsing of delimited text, and inference of column roles."""

import pytest

from knn import InputError
from knn.io.csv_reader import parse_delimited_text, split_rows
from knn.io.limits import Limits
from knn.progress import run_to_completion
from knn.table.diagnostics import collect_row_warnings, collect_table_diagnostics
from knn.table.inference import find_excluded_columns, infer_roles
from knn.table.roles import ColumnRoles, build_dataset
from knn.table.task_inference import describe_label_problem


def parse_text(text, limits=None, **options):
    return run_to_completion(parse_delimited_text(text, options, limits))


def parse_dataset(text, **options):
    result = parse_text(text, **options)
    assert not result.ambiguities
    return build_dataset(result.table, infer_roles(result.table))


def create_table(**columns):
    rows = zip(*columns.values(), strict=True)
    return parse_text("\n".join(";".join(map(str, row)) for row in [columns, *rows])).table


EQUIVALENT_TEXTS = {
    "commas": "x,y,kind\n1.5,2000,red fox\n-3,4,owl\n",
    "padding": "x, y, kind\n 1.5 , 2000, red fox \n-3, 4, owl",
    "decimal commas": "x;y;kind\r\n1,5;2.000;red fox\r\n-3;4;owl\r\n",
    "quoted decimal commas": 'x,y,kind\n"1,5",2 000,red fox\n−3,4,owl\n',
    "grouped thousands": 'x,y,kind\n$1.50,"2,000",red fox\n-$3,4,owl\n',
    "pipes and CR line endings": "\ufeffx|y|kind\r1.5|2e3|red fox\r-3|+4|owl\r",
    "full-width signs": "x,y,kind\n\uff11\uff0e\uff15,2000,red fox\n\uff0d\uff13,4,owl\n",
    "runs of tabs": "x\ty\t\tkind\n1.5\t\t2000\tred fox\n-3\t4\t\t\towl\n",
    "aligned": "  x     y  kind\n1.5  2000  red fox\n -3     4  owl\n",
    "spaces": '# x y kind\n1.5 2000 "red fox"\n-3  4\towl\n',
    "a title": "Animals, 2024\n\nx,y,kind\n1.5,2000,red fox\n-3,4,owl\n",
    "a padded title": "Animals;;\n;;\nx;y;kind\n1.5;2000;red fox\n;;\n-3;4;owl\n",
    "a repeated header": "x,y,kind\n1.5,2000,red fox\nx,y,kind\n-3,4,owl\n",
    "blank columns": ",x,,y,kind\n,1.5,,2000,red fox\n,-3,,4,owl\n",
    "trailing on rows": "x,y,kind\n1.5,2000,red fox,\n-3,4,owl,\n",
    "trailing on the header": "x,y,kind,\n1.5,2000,red fox\n-3,4,owl\n",
    "row names": '"","x","y","kind"\n"1",1.5,2000,"red fox"\n"2",-3,4,"owl"\n',
    "row names without a cell": '"x" "y" "kind"\n"1" 1.5 2000 "red fox"\n"2" -3 4 "owl"\n',
    "a total": "kind,x,y\nred fox,1.5,2000\nowl,-3,4\nTotal,-1.5,2004\n",
}


@pytest.mark.parametrize("text", EQUIVALENT_TEXTS.values(), ids=EQUIVALENT_TEXTS)
def test_common_dialects_give_the_same_dataset(text):
    data = parse_dataset(text)
    assert [feature.name for feature in data.features] == ["x", "y"]
    assert data.X.tolist() == [[1.5, 2000], [-3, 4]]
    assert data.y.tolist() == ["red fox", "owl"]


def test_columns_get_unique_names():
    assert [c.name for c in parse_text("x,X,,k\n1,2,3,a").table.columns][1:3] == [
        "X (2)",
        "column 3",
    ]
    names = [c.name for c in parse_text("x,x (2),x,X,k\n1,2,3,4,a").table.columns]
    assert names == ["x", "x (2)", "x (3)", "X (4)", "k"]
    data = parse_dataset("1,5;2,5;a\n3,5;4;b\n")
    assert (data.label, data.X.tolist()) == ("column 3", [[1.5, 2.5], [3.5, 4]])


@pytest.mark.parametrize("mark", ".,")
def test_three_digits_after_a_mark_are_ambiguous(mark):
    text = f"x;k\n12;a\n1{mark}234;b\n"
    (ambiguity,) = parse_text(text).ambiguities
    assert ambiguity.option == "decimal"
    assert f'"1{mark}234" on line 3' in ambiguity.question
    for decimal, character in (("point", "."), ("comma", ",")):
        column = parse_text(text, decimal=decimal).table.columns[0]
        assert column.numbers[1] == (1.234 if character == mark else 1234)
        assert column.format_cells(slice(None)) == ["12", f"1{mark}234"]


def test_last_row_resolves_the_decimal_separator():
    assert parse_dataset("x;k\n" + "1.234;a\n" * 20_000 + "0,5;b\n").X[0, 0] == 1234


def test_many_distinct_spellings_are_preserved():
    cells = [f"{i:07}" for i in range(40_000)]
    assert create_table(x=cells, k="ab" * 20_000).columns[0].format_cells(slice(None)) == cells


def test_decimal_separator_is_resolved_per_column():
    assert parse_dataset("x;y;k\n1,234;1.234;a\n0,5;0.5;b\n").X[0].tolist() == [1.234, 1.234]


@pytest.mark.parametrize("first", ["2019,2020,town", "oops,2.5,cat"])
def test_partly_numeric_first_row_is_an_ambiguous_header(first):
    text = first + "\n1.5,2.5,a" * 4
    assert [ambiguity.option for ambiguity in parse_text(text).ambiguities] == ["header"]
    assert len(parse_text(text, header="yes").table) == 4
    assert len(parse_text(text, header="no").table) == 5


def test_unquoted_decimal_commas_do_not_become_columns_silently():
    text = "x,y,k\n1,5,2,5,a\n3,5,4,5,b\n"
    assert parse_text(text).ambiguities
    assert len(parse_text(text, header="yes").table.invalid_rows) == 2


@pytest.mark.parametrize("invalid_line", ["5,6", "5,6,7,b", '5,"6,b'])
def test_invalid_row_is_excluded_until_edited(invalid_line):
    result = parse_text(f'x,y,k\n1,2,a\n{invalid_line}\n3,4,"b"\n7,8,a\n')
    roles = ColumnRoles(2, (0, 1))
    assert build_dataset(result.table, roles).row_numbers.tolist() == [2, 4, 5]
    assert collect_row_warnings(result.table, roles)[0].startswith("Line 3 is left out")
    edited = run_to_completion(result.table.replace_row_cells(1, {1: "6", 2: "b"}))
    assert len(build_dataset(edited, roles)) == 4
    assert not run_to_completion(result.table.delete_rows(1)).invalid_rows


def test_two_stray_quotes_do_not_merge_rows():
    table = parse_text('x,y,k\n1,2,"a\n3,4,b\n5,6,a"\n').table
    assert (len(table), [line for line, _ in table.invalid_rows]) == (3, [2])


def test_rows_are_numbered_by_their_first_line():
    assert parse_text('x,k\n\n1,"a\nb"\n2,c\n').table.row_numbers.tolist() == [3, 5]


def test_text_in_a_numeric_column_excludes_only_its_row():
    table = create_table(x=[1, "oops", 3, "NA", 8, 9], k=["a", "a", "A ", "b", "b", ""])
    assert build_dataset(table, infer_roles(table)).y.tolist() == ["a", "a", "b"]
    assert collect_row_warnings(table, infer_roles(table)) == [
        "1 row without a label can be predicted: line 7.",
        'Left out 2 rows with no value for "x": lines 3 and 5.',
        'Not a number in "x": "oops" on line 3.',
        "Spellings of one label are merged: 'A ' as 'a'.",
    ]


def test_na_is_a_class_unless_a_numeric_column_has_it():
    assert parse_dataset("x,k\n1,NA\n2,EU\n3,None\n4,?\n").classes == ("EU", "NA", "None")
    assert parse_dataset("x,k\n1,NA\n2,EU\n3,None\nNA,EU\n").classes == ("EU", "None")


def test_labels_are_merged_across_unicode_forms():
    assert len(parse_dataset("x,k\n1,caf\u00e9\n2,cafe\u0301\n3,tea\n").classes) == 2


def test_edited_cells_follow_the_decimal_separator():
    table = run_to_completion(
        parse_text("x;k\n2,5;a\n3;b\n").table.replace_row_cells(0, {0: "1,5"})
    )
    table = run_to_completion(table.replace_row_cells(1, {0: "1.234"}))
    assert table.columns[0].numbers.tolist() == [1.5, 1234]


def test_every_excluded_column_has_a_reason():
    table = create_table(
        n=range(30),
        x=[i * i / 4 for i in range(30)],
        same=[7] * 30,
        rare=[1, 2] + [""] * 28,
        code=[1, 2] * 15,
        ticket=[f"A{i}" if i % 3 == 2 else i * i for i in range(30)],
        remarks=[f"seen {i // 2} times" for i in range(30)],
        kind=["a", "b"] * 15,
    )
    assert infer_roles(table) == ColumnRoles(7, (1,), impute_missing=True)
    assert find_excluded_columns(table, infer_roles(table)) == {
        0: "an identifier",
        2: "constant",
        3: "mostly empty",
        4: "a copy of the label",
        5: "a mix of numbers and words",
        6: "free text",
    }
    assert "identifier" in describe_label_problem(table, 0)
    assert "measurement" in describe_label_problem(table, 1)
    assert describe_label_problem(table, 4) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("x,y,k\n", "no rows"),
        ("x\n1\n2\n", "one column"),
        ("x,k\n1,a\n1,b\n", '"x" is constant'),
    ],
)
def test_unusable_table_is_rejected_with_the_reason(text, message):
    with pytest.raises(InputError, match=message):
        parse_dataset(text)


@pytest.mark.parametrize("name", ["max_bytes", "max_rows", "max_columns", "max_cells"])
def test_limits_are_inclusive(name):
    text = "x,y,k\n1,2,a\n3,4,b\n"
    limits = Limits(max_bytes=18, max_rows=2, max_columns=3, max_cells=6, max_classes=2)
    assert len(parse_text(text, limits).table) == 2
    with pytest.raises(InputError, match="command line"):
        parse_text(text, limits._replace(**{name: getattr(limits, name) - 1}))


def test_blank_lines_do_not_count_against_the_row_limit():
    limits = Limits(max_bytes=1000, max_rows=2, max_columns=3, max_cells=6, max_classes=2)
    assert len(parse_text("x,y,k\n1,2,a\n3,4,b\n" + ",,\n\n" * 100, limits).table) == 2


def test_split_rows_keeps_blank_lines_and_quoted_delimiters():
    rows = run_to_completion(split_rows('1\t"a\tb"\r\n\r\n\t2', "\t"))
    assert rows == [["1", "a\tb"], [], ["", "2"]]


def test_table_diagnostics_list_the_label_then_columns_then_rows():
    table = create_table(same=[7, 7, 7], x=[1, "", 3], k=[1.5, 2.5, 3.5])
    assert run_to_completion(collect_table_diagnostics(table, ColumnRoles(2, (1,)))) == [
        describe_label_problem(table, 2),
        "Left out same (constant).",
        'Left out 1 row with no value for "x": row 3.',
    ]


def test_invalid_row_does_not_affect_the_decimal_separator():
    result = parse_text("x,y\n5,1.234\n2,3\n1,1,7\n4,4\n")
    assert (result.table.decimal, result.table.columns[1].numbers[0]) == (".", 1.234)


def test_two_years_above_measurements_are_an_ambiguous_header():
    assert parse_text("2020,2021,k\n1.5,2,a\n3,4.5,b\n5,6,a\n").ambiguities[0].option == "header"


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("1,2,a\n3,4,a\n", "column 3"),
        ("1,2,a\n1,4,a\n3,4,a\n" * 4, "column 3"),
        ("a,1,2\na,3,4\n", "column 1"),
        ("x,y,kind\n1,2,a\n3,4,a\n", "kind"),
        ("x,grade,site\n" + "".join(f"{i}.5,{i % 2},lab\n" for i in range(9)), "grade"),
        ("1,a,lab\n2,b,lab\n3,a,lab\n", "column 2"),
    ],
)
def test_constant_text_is_the_label_unless_another_column_has_classes(text, label):
    assert parse_dataset(text).label == label


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("x\n1,5\n1234,25\n", "x"),
        ("New rows\n\nbill length\n1,5\n1234,25\n", "bill length"),
        ("bill length\n1.5\n1234.25\n", "bill length"),
        ("mass, kg\n1.5\n1234.25\n", "mass, kg"),
        ("x\n1.5\n1,234.25\n", "x"),
        ('x\n"1,5"\n"1.234,25"\n', "x"),
    ],
)
def test_single_column_is_not_split(text, name):
    result = parse_text(text)
    (column,) = result.table.columns
    assert (column.name, column.numbers.tolist(), result.ambiguities) == (name, [1.5, 1234.25], ())


def test_truncated_last_row_is_invalid_and_keeps_the_columns():
    table = parse_text("x,y,k\n1,2,a\n3,4,b\n5").table
    assert (len(table.columns), [line for line, _ in table.invalid_rows]) == (3, [4])


def test_minority_of_split_lines_does_not_make_two_columns():
    for text in ("prix total\n12\n1 234,5\n7\n", "12\n1234,5\n7\n"):
        assert parse_text(text).table.columns[0].numbers.tolist() == [12, 1234.5, 7]


def test_comma_without_a_header_may_be_delimiter_or_decimal():
    assert "decimal mark" in parse_text("1,5\n2,25\n").notes[0]
    assert [ambiguity.option for ambiguity in parse_text("1,5\n2\n3,25\n").ambiguities] == [
        "decimal"
    ]
    for text in ("1,5\n2,25\n", "1,5\n2\n3,25\n"):
        assert parse_text(text, decimal="comma").table.columns[0].numbers[0] == 1.5
        assert parse_text(text, decimal="point").table.columns[0].numbers[0] == 1
    assert len(parse_text("x,y\n1,5\n2,25\n", decimal="comma").table.columns) == 2


def test_label_with_many_classes_is_not_an_identifier():
    rows = (f"{n % 7}.5,c{n * n % 1801}" for n in range(6000))
    assert len(parse_dataset("\n".join(["x,class", *rows])).classes) == 901


@pytest.mark.parametrize("digit_count", [17, 100, 101, 119, 120, 121, 400])
def test_long_numerals_are_rounded_as_float_rounds_them(digit_count):
    numeral = "-0." + ("123456789" * 50)[: digit_count - 1] + "e-07"
    text = "x,kind\n" + f"{numeral},a\n2.5,b\n" * 200
    table = run_to_completion(parse_delimited_text(text)).table
    assert table.columns[0].numbers.tolist() == [float(numeral), 2.5] * 200


def test_header_with_a_repeated_name_is_kept_above_a_row_of_words():
    text = "x,x,y\nn1,n2,more\nn3,n4,2\nn5,n7,4\n"
    table = run_to_completion(parse_delimited_text(text)).table
    assert ([column.name for column in table.columns], len(table)) == (["x", "x (2)", "y"], 3)
