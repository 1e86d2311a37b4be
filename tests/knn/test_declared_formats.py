"""The formats that declare their columns: ARFF, and Orange's headers."""

import pytest

from knn import InputError
from knn.io.formats import parse_text
from knn.io.limits import PAGE_LIMITS
from knn.progress import run_to_completion

ARFF_HEADER = """% A comment, with a comma
@RELATION 'wild animals'

@attribute 'body mass' REAL % in kg
@attribute legs\t{2, 4,
    none}
@attribute "kind"{'red fox', 'owl, 100% \\'wild\\''}
@data
"""
OWL = "owl, 100% 'wild'"


def parse(text, limits=None):
    return run_to_completion(parse_text(text, {}, limits))


def list_rows(table):
    return list(zip(*(column.format_cells(slice(None)) for column in table.columns), strict=True))


def list_declarations(table):
    return [(column.name, column.is_categorical, column.declared_role) for column in table.columns]


@pytest.mark.parametrize(
    "data",
    [
        """1.234,2,'red fox'\n%\n0, none ,"owl, 100% 'wild'" % a remark\n?,4,red fox\n""",
        """1.234\t2 'red fox'\r\r0 none 'owl, 100% \\'wild\\''\r? 4 'red fox', {0.5}""",
        """{0 1.234}\n\n{1 none, 2 "owl, 100% 'wild'"}\n{0 ?,1 4,2 'red fox'}, {2}\n""",
    ],
    ids=["commas", "spaces", "sparse"],
)
def test_arff_rows_are_read_with_their_declared_types(data):
    table = parse(ARFF_HEADER + data).table
    assert list_declarations(table) == [
        ("body mass", False, ""),
        ("legs", True, ""),
        ("kind", True, "label"),
    ]
    assert list_rows(table) == [
        ("1.234", "2", "red fox"),
        ("0", "none", OWL),
        ("?", "4", "red fox"),
    ]
    assert (table.row_numbers.tolist(), table.columns[0].numbers[0]) == ([9, 11, 12], 1.234)
    assert table.columns[1].categories[1] == ("2", "4", "none")


@pytest.mark.parametrize(
    ("attributes", "label"),
    [
        (["Class {a,b}", "x real", "sex {a,b}"], "Class"),
        (["sex {a,b}", "x real", "play {a,b}"], "play"),
        (["target {a,b}", "x real", "sex {a,b}"], None),
        (["sex {a,b}", "x real", "price real"], None),
    ],
)
def test_arff_class_is_declared_only_where_the_convention_is_unambiguous(attributes, label):
    table = parse("".join(f"@attribute {each}\n" for each in attributes) + "@data\n{}\n").table
    assert next((c.name for c in table.columns if c.declared_role), None) == label


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@relation a\n@attribute x real\n", "followed by a line @data"),
        ("@relation a\n@attribute bag relational\n@data\n", "Line 2, .* needs a name and a type"),
        (ARFF_HEADER, "no rows"),
        (ARFF_HEADER + "{3 1}", "Line 9 .* indices up to 2"),
        (ARFF_HEADER + "{0 1, 1", "Line 9 .* sparse row"),
        (ARFF_HEADER + "{}\n" * 4, "has 4 rows"),
    ],
)
def test_invalid_arff_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, PAGE_LIMITS._replace(max_rows=3))


def test_sparse_arff_is_not_expanded_without_bound():
    header = "".join(f"@attribute a{n} real\n" for n in range(3000))
    with pytest.raises(InputError, match="60,000,000 cells"):
        parse(header + "@data\n" + "{}\n" * 20_000)


@pytest.mark.parametrize(
    "header",
    [
        "kind\tmass\tlegs\tname\nd\tc\td\ts\nclass\t\t\tmeta\n",
        "kind\tmass\tlegs\tname\nred\\ fox owl\tcontinuous\t2 4\tstring\nclass\tunit=kg\n",
        "kind\tmass\tlegs\tname\ndiscrete\t\tdiscrete\td\nc\t\t\ti\n",
        "cD#kind\tC#mass\tD#legs\tmS#name\n",
    ],
)
@pytest.mark.parametrize("delimiter", "\t,")
def test_orange_header_declares_types_and_roles(header, delimiter):
    text = header + "red fox\t5.5\t4\tRex\nowl\t1\t2\tOtto\n"
    table = parse(text.replace("\t", delimiter)).table
    assert list_declarations(table) == [
        ("kind", True, "label"),
        ("mass", False, ""),
        ("legs", True, ""),
        ("name", True, "metadata"),
    ]
    assert list_rows(table) == [("red fox", "5.5", "4", "Rex"), ("owl", "1", "2", "Otto")]


@pytest.mark.parametrize("flags", ["", "\t"])
def test_orange_flags_may_be_blank(flags):
    assert list_rows(parse(f"x\tk\nc\td\n{flags}\n1\ta\n").table) == [("1", "a")]


@pytest.mark.parametrize(
    "text", ["cap,odor,stem\nc,d,s\nc,m,w\nx,y,z\n", "C#Score,k\n1,a\n2,b\n3,a\n"]
)
def test_plain_table_is_not_taken_for_an_orange_one(text):
    table = parse(text).table
    assert (len(table), list_declarations(table)[0]) == (3, (text.split(",")[0], False, ""))
