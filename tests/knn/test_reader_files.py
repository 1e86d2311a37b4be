"""Binary and gzipped files, and the options of `read_table`."""

import gzip
import pickle

import pytest

from knn import InputError, read_table
from knn.errors import AmbiguousParseError, ParseError
from knn.io.formats import parse_content
from knn.io.limits import PAGE_LIMITS
from knn.progress import run_to_completion

pytest.importorskip("chardet")

FRUIT = "weight,color,fruit\n303,green,banana\n370,red,apple\n,red,apple\n298,green,piña\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "fruit").write_text(FRUIT, encoding="utf-8")
    return tmp_path / "fruit"


def parse_bytes(content, name, limits=None, **options):
    return run_to_completion(parse_content(content, name, options, limits))


def test_binary_file_is_rejected():
    with pytest.raises(ParseError, match=r"^a\.png is neither text nor a workbook") as caught:
        parse_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a.png")
    assert caught.value.reason.startswith("It is neither")


def test_options_choose_the_columns(path):
    result = read_table(path, label="Fruit", features=[2, "weight"], fill=True)
    assert (result.label, result.features) == ("fruit", ("color", "weight"))
    assert result.X[:, 1].tolist() == [303, 370, 303, 298]
    ordered = read_table(path, order={"color": ["red", "yellow", "green"]}, fill=False)
    assert ordered.X.tolist() == [[303, 3], [370, 1], [298, 3]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "taste"}, 'no column "taste"'),
        ({"label": 0}, "from 1 to 3"),
        ({"label": 3, "features": [3]}, "is the label"),
        ({"features": [1, "weight"]}, "twice"),
        ({"order": {"color": ["red", "Red"]}}, "once"),
        ({"separator": "colon"}, "choose from comma"),
    ],
)
def test_invalid_option_is_named_in_the_error(path, options, message):
    with pytest.raises(InputError, match=message):
        read_table(path, **options)


def test_ambiguity_error_names_its_option(path):
    path.write_text("x;k\n1,234;a\n5;b\n")
    with pytest.raises(AmbiguousParseError, match="--decimal to point or comma") as caught:
        read_table(path)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.option, copy.values) == ("decimal", ("point", "comma"))
    assert read_table(path, decimal=",").X[0, 0] == 1.234


def test_gzipped_text_is_read_like_plain_text(path):
    expected = read_table(path)
    path.write_bytes(gzip.compress(FRUIT.encode()))
    actual = read_table(path)
    assert (actual.X.tolist(), actual.y.tolist()) == (expected.X.tolist(), expected.y.tolist())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"1,a\n" * 500_000), "unpacks to 2.0 MB, and the page takes up to 1 MB"),
        (gzip.compress(b"1,a\n" * 1000)[:-12], "damaged"),
        (gzip.compress(b"PK\x03\x04"), "gzipped workbook"),
        (gzip.compress(b"a.csv".ljust(257, b"\0") + b"ustar"), "tar archive"),
    ],
    ids=["large", "truncated", "workbook", "tar"],
)
def test_unusable_gzip_file_is_rejected(content, message):
    with pytest.raises(ParseError, match=message):
        parse_bytes(content, "a.gz", PAGE_LIMITS._replace(max_bytes=1_000_000))


def test_decompressed_size_is_bounded_without_limits(monkeypatch):
    monkeypatch.setattr("knn.io.compression.MAX_DECOMPRESSED_BYTES", 1000)
    with pytest.raises(ParseError, match="unpacks to more than"):
        parse_bytes(gzip.compress(b"1,a\n" * 251), "a.gz")
