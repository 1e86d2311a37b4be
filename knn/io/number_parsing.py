"""Resolve cells that depend on the rest of the file: is 1,234 a thousand, and is NA a class?"""

from collections import Counter
from dataclasses import replace

import numpy as np

from knn.array_types import IntArray
from knn.formatting import format_list, quote_text
from knn.io.options import ParseAmbiguity, create_decimal_ambiguity
from knn.progress import Steps
from knn.table.model import NO_STRING, Column, create_string_array, iter_slices, normalize_text
from knn.table.numerals import (
    AMBIGUOUS_MARKS,
    CERTAIN_MARKS,
    MISSING_TOKENS,
    OTHER_SEPARATOR,
    UNIVERSAL_MISSING_TOKENS,
    DecimalMark,
)

STRINGS_PER_STEP = 1024
MIN_CLASS_FRACTION = 0.1
"""A token such as NA in more than this fraction of a text column's rows is a class."""


def resolve_decimal_separator(
    columns: list[Column],
    marks: IntArray,
    typed_fraction_counts: IntArray,
    line_numbers: IntArray,
    separator: str,
    chosen_decimal: str | None,
) -> Steps[tuple[str, list[ParseAmbiguity]]]:
    """Return the file's decimal separator, and correct `columns` where a mark groups thousands.

    A cell such as 1,234 follows the other numerals of its column, or else those of the file.
    `marks` has shape (columns, rows). A workbook's typed fractions count as having a point.
    """
    counts = np.zeros((len(columns), len(DecimalMark)), np.int64)
    for j in range(len(columns)):
        counts[j] = [np.count_nonzero(marks[j] == mark.value) for mark in DecimalMark]
        counts[j, DecimalMark.POINT] += typed_fraction_counts[j]
        yield 0
    totals = counts.sum(axis=0)
    majority = "," if totals[DecimalMark.COMMA] > totals[DecimalMark.POINT] else "."
    file_decimal, file_candidates = chosen_decimal or majority, _find_certain_separators(totals)
    if not file_candidates and separator == "comma" and not totals[DecimalMark.MAYBE_COMMA]:
        file_candidates = "."  # In a comma-separated file, 1.234 does not mean thousands.

    ambiguities: list[ParseAmbiguity] = []
    for j, column in enumerate(columns):
        candidates = chosen_decimal or _find_certain_separators(counts[j]) or file_candidates
        decimal = candidates if len(candidates) == 1 else file_decimal
        if len(candidates) != 1 and counts[j, DecimalMark.MAYBE_POINT :].any() and not ambiguities:
            ambiguities.append(_describe_ambiguous_cells(column, marks[j], line_numbers))
        grouping_mark = AMBIGUOUS_MARKS[OTHER_SEPARATOR[decimal]]
        point_count = counts[j, DecimalMark.POINT] + counts[j, DecimalMark.MAYBE_POINT]
        if counts[j, grouping_mark]:
            rows = np.flatnonzero(marks[j] == grouping_mark)
            columns[j] = yield from _store_spellings(column, rows)
            columns[j].numbers[rows] = np.rint(column.numbers[rows] * 1000)
        elif file_decimal == "," and point_count:
            columns[j] = yield from _store_spellings(column, np.flatnonzero(marks[j]))
        yield 0
    return file_decimal, ambiguities


def _find_certain_separators(mark_counts: IntArray) -> str:
    return "".join(decimal for decimal, mark in CERTAIN_MARKS.items() if mark_counts[mark])


def _describe_ambiguous_cells(column: Column, marks: IntArray, lines: IntArray) -> ParseAmbiguity:
    rows = np.flatnonzero(marks >= DecimalMark.MAYBE_POINT)
    pairs = zip(column.format_cells(rows[:3]), lines[rows[:3]], strict=True)
    cells = (f"{quote_text(cell)} on line {line}" for cell, line in pairs)
    evidence = f"{quote_text(column.name)} has {format_list(cells, len(rows), 3)}"
    return create_decimal_ambiguity(f"{evidence}, which could be decimals or thousands.")


def _store_spellings(column: Column, rows: IntArray) -> Steps[Column]:
    """Return `column` with strings for `rows`, whose numbers will not reproduce their text."""
    rows, codes = rows[column.codes[rows] == NO_STRING], column.codes.copy()
    codes[rows] = len(column.strings) + np.arange(len(rows))
    chunks = [column.strings]
    for chunk in iter_slices(len(rows), STRINGS_PER_STEP):
        chunks.append(create_string_array(column.format_cells(rows[chunk])))
        yield 0
    return replace(column, codes=codes, strings=np.concatenate(chunks))


def detect_missing_tokens(columns: list[Column]) -> Steps[list[Column]]:
    """Return `columns` with their `missing_tokens` set.

    In a numeric column, NA is always missing. In a text column it may be North America, so it is
    missing only if it is rare there and a numeric column has it too.
    """
    token_counts, numeric_columns = {}, set()
    for column in columns:
        if len(column.strings):
            token_counts[column] = yield from _count_missing_tokens(column)
            text_count = np.count_nonzero(column.text_mask) - token_counts[column].total()
            if np.count_nonzero(~np.isnan(column.numbers)) >= max(1, int(text_count)):
                numeric_columns.add(column)
    file_tokens = {token for column in numeric_columns for token in token_counts[column]} - {"none"}

    def select_tokens(column: Column) -> tuple[str, ...]:
        counts = token_counts.get(column, Counter())
        if column in numeric_columns:
            return tuple(sorted(counts))
        max_count = max(1, MIN_CLASS_FRACTION * len(column.codes))
        rare_tokens = {token for token in file_tokens if counts[token] <= max_count}
        return tuple(sorted(counts.keys() & (UNIVERSAL_MISSING_TOKENS | rare_tokens)))

    return [replace(column, missing_tokens=select_tokens(column)) for column in columns]


def _count_missing_tokens(column: Column) -> Steps[Counter[str]]:
    """Count the cells that have each token that could mean a missing value."""
    code_counts = np.bincount(column.codes[column.text_mask])
    used_codes, token_counts = np.flatnonzero(code_counts), Counter[str]()
    yield 0
    for chunk in iter_slices(len(used_codes), STRINGS_PER_STEP):
        tokens = map(normalize_text, column.strings[used_codes[chunk]].tolist())
        for token, code in zip(tokens, used_codes[chunk], strict=True):
            if token in MISSING_TOKENS or not token:
                token_counts[token] += int(code_counts[code])
        yield 0
    return token_counts
