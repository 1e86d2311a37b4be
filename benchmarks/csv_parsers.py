"""The two CSV parsers that are timed inside the page. Each returns the numeric columns."""

import csv
import io
from math import nan

from knn.array_types import FloatArray
from knn.io.formats import parse_content
from knn.io.limits import PAGE_LIMITS
from knn.progress import run_to_completion


def parse_with_knn(content: bytes) -> list[FloatArray]:
    """The import worker's call, which infers the encoding, delimiter and decimal separator."""
    table = run_to_completion(parse_content(content, "table.csv", {}, PAGE_LIMITS)).table
    return [column.numbers for column in table.columns[:-1]]


def parse_with_csv_module(content: bytes, delimiter: str, decimal: str) -> list[list[float]]:
    """The baseline, which is given the format. The last column is the label, and stays text."""
    _header, *records = csv.reader(io.StringIO(content.decode()), delimiter=delimiter)
    *columns, _labels = zip(*records, strict=True)
    if decimal == ".":  # The file with decimal points has no empty cells.
        return [list(map(float, column)) for column in columns]
    return [[float(c.replace(decimal, ".")) if c else nan for c in column] for column in columns]
