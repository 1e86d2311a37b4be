"""Where a table starts in delimited text, and which text is no table at all."""

import pytest

from knn import InputError
from knn.io.csv_reader import parse_delimited_text
from knn.io.limits import PAGE_LIMITS
from knn.progress import run_to_completion

ROWS = "1.5,10,ash\n1.7,11,ash\n8.5,40,yew\n"
DOCUMENTS = {
    "letter": "Hello Sam,\nIt was good to see you, as ever.\nWrite soon, if you can.\nBest, Jo",
    "paragraphs": "We measured the trees in May.\nSome of them were very old.\nNone was felled.\n",
    "equal word counts": "Roses are red here\nViolets look blue there\nSugar is always sweet\n",
    "list": "# Trees\n\nA tool for counting trees.\n\n- It is fast\n- Free\n\n## Use\nRun it.",
    "example table": "# Trees\nIt has two columns.\n\n| a | b |\n|---|---|\n" + "| x | 1 |\n" * 9,
    "example CSV": f"# Trees\nThe file looks like this:\n```\n{ROWS * 3}```\n",
    "dated letter": "Dear Sam\nthank you for\nall the help\n\nJo, on 15 May 2020 at 9\n",
    "HTML": "\n<!DOCTYPE html>\n<p>1,2,a\n<p>3,4,b\n",
    "HTML fragment": "<table>\n<tr><td>1,5</td><td>a</td></tr>\n</table>\n",
    "JSON Lines": '{"x": 1, "k": "a"}\n{"x": 2, "k": "b"}\n',
    "JSON Lines of arrays": '[1, 2, "a"]\n[3, 4, "b"]\n',
    "indented JSON": '[\n  {"x": 1, "k": "a"},\n  {"x": 2, "k": "b"}\n]\n',
    "long JSON": "[" + '{"x": 1, "k": "a"}, ' * 2000 + "{}]",
}
TABLES = {
    "sentences": "mood, text\ngood, I liked this film a lot.\nbad, It was far too long.\n",
    "padded names": "name, town, age\nAnn Mary Lee, New York City, 31\nBo van Dam, The Hague, 45\n",
    "words": "sky air wind play\nsunny hot weak no\nrainy hot weak yes\n",
    "quoted Markdown": 'n,body\n1,"It fails like this\n```\nand so on\n```"\n2,"It is all fine"\n',
    "tags as names": "<TICKER>,<OPEN>\nA,1.5\nB,2.5\n",
    "brackets as names": "[x],[y]\n1,2\n3,4\n",
    "intervals": "[0-10),1.5,a\n[10-20),2.5,b\n",
    "markup in cells": "<p>a</p>,1\n<p>b</p>,2\n",
    "JSON in cells": '{"a": 1}\t1.5\n{"a": 2}\t2.5\n',
}


def parse_table(text, limits=None, **options):
    return run_to_completion(parse_delimited_text(text, options, limits)).table


def list_names(table):
    return [column.name for column in table.columns]


@pytest.mark.parametrize("text", DOCUMENTS.values(), ids=DOCUMENTS)
def test_document_is_rejected(text):
    with pytest.raises(InputError, match="not a table"):
        parse_table(text)


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_table_that_resembles_a_document_is_read(text):
    assert len(parse_table(text)) == 2


def test_separator_option_overrides_the_rejection():
    assert len(parse_table(DOCUMENTS["letter"], separator="comma").columns) == 2


@pytest.mark.parametrize("line_count", [4, 45, 300])
@pytest.mark.parametrize("line", ["# gain {}: value 3", "%gain={}", "// a, b {}"])
@pytest.mark.parametrize("delimiter", ", ")
def test_comments_above_the_table_are_skipped(line, line_count, delimiter):
    comments = "".join(line.format(n) + "\n" for n in range(line_count))
    table = parse_table(comments + f"len,mass,tree\n{ROWS}".replace(",", delimiter))
    assert (list_names(table), table.row_numbers[0]) == (["len", "mass", "tree"], line_count + 2)


def test_long_description_above_the_table_is_skipped():
    table = parse_table("We measured the trees, one by one.\nSite: 4\n" * 40 + "x,y,k\n" + ROWS)
    assert (list_names(table), len(table)) == (["x", "y", "k"], 3)


def test_rows_that_start_like_comments_are_kept():
    table = parse_table("".join(f"#{n},1.5,a\n" for n in range(20)) + "21,2.5,b\n" * 5)
    assert len(table) == 25


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"# of stems,mass,tree\n{ROWS}", "# of stems"),
        ("# rooms,mass,kind\n3,1.5,a\n4,2.5,b\n", "# rooms"),
        ("# x,y,class\n3,1.5,0\n4,2.5,1\n", "x"),
        (f"# made in May\n# len,mass,tree\n{ROWS}", "len"),
    ],
)
def test_hash_is_kept_where_it_means_number(text, name):
    assert list_names(parse_table(text))[0] == name


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("x,y\nash,1.5,10\nash,1.7,11\nyew,8.5,40\n", ["column 1", "x", "y"]),
        (f"x,y\n{ROWS}", ["x", "y", "column 3"]),
    ],
)
def test_short_header_leaves_the_text_column_unnamed(text, names):
    assert list_names(parse_table(text)) == names


@pytest.mark.parametrize("first_cell", ["1.5", "Ann"])
def test_two_line_cell_with_delimiters_is_one_cell(first_cell):
    table = parse_table("x,address,k\n" + f'{first_cell},"Elm St, 1\nTown, ST",b\n' * 3)
    assert (table.row_numbers.tolist(), table.invalid_rows) == ([2, 4, 6], ())


@pytest.mark.parametrize(
    "text",
    [
        '"x,name,k"\r\n"1.5,""Lee, Ann"",a"\r\n"2.5,Bo,b"\r\n',
        'x,name,k\n"1.5,""Lee, Ann"",a"\n2.5,Bo,b\n',
        '"x;name;k"\n"1,5;Lee, Ann;a"\n"2,5;Bo;b"',
    ],
)
def test_quotes_around_whole_lines_are_removed(text):
    numbers, names, _ = parse_table(text).columns
    assert numbers.numbers.tolist() == [1.5, 2.5]
    assert names.format_cells(slice(None)) == ["Lee, Ann", "Bo"]


@pytest.mark.parametrize("row_count", [12, 3000])
def test_row_limit_error_gives_the_row_count(row_count):
    with pytest.raises(InputError, match=f"has {row_count:,} rows, and the page takes up to 10"):
        parse_table("Trees\nx,y,k\n" + ROWS * (row_count // 3), PAGE_LIMITS._replace(max_rows=10))


@pytest.mark.parametrize(
    ("second_row", "row_count"), [("mm,g,", 3), ("(Zoll),[Pfund],name", 3), ("more,few,oak", 4)]
)
def test_row_of_units_is_skipped(second_row, row_count):
    table = parse_table(f"len,mass,tree\n{second_row}\n{ROWS}")
    assert (list_names(table), len(table)) == (["len", "mass", "tree"], row_count)
