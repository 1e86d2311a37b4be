"""Sample the first rows of delimited text, below any comments, and infer their separator."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from knn.formatting import quote_text
from knn.io.csv_rows import FIRST_BLOCK_SIZE, iter_row_batches
from knn.io.documents import is_prose, reject_prose
from knn.io.layout import (
    SAMPLE_CELL_COUNT,
    SAMPLE_ROW_COUNT,
    Layout,
    Row,
    find_modal_width,
    infer_layout,
)
from knn.io.options import SEPARATORS, create_decimal_ambiguity
from knn.progress import Steps
from knn.table.notation import is_quantity

SAMPLE_CHARACTER_COUNT = 1 << 18
COMMENT_MARKER = re.compile(r"(?:#+|%+|//+|!)")
MIN_PROSE_PREAMBLE_LINES, MAX_PREAMBLE_LINES = 10, 2000
MIN_TABLE_RUN_LINES = 5
"""This many lines in a row that are neither comments nor prose end a preamble."""
# What remains in a cell when a line is split at the wrong delimiter.
UNSPLIT_CELL = re.compile(r"[,;|\t]|^\d+ +\S")


class Sample(NamedTuple):
    separator: str
    skipped_rows: list[Row]
    rows: list[Row]

    def infer_layout(self, options: Mapping[str, str]) -> Layout:
        return infer_layout(self.rows, self.separator, options, self.skipped_rows)


def infer_text_layout(text: str, options: Mapping[str, str]) -> Steps[Layout]:
    """Raise InputError if `text` is prose, unless `options` has a separator."""
    preamble_length, samples = _measure_preamble(text), {}
    for separator in [options["separator"]] if "separator" in options else SEPARATORS:
        samples[separator] = yield from _sample_rows(text, separator, preamble_length)
        yield 0
    if "separator" in options:
        return samples[separator].infer_layout(options)
    scores = {separator: _score_sample(sample.rows) for separator, sample in samples.items()}
    separator = max(scores, key=scores.__getitem__) if any(scores.values()) else "comma"
    layout = _resolve_single_column(samples, separator, options)
    rows = samples[layout.separator].rows
    body = [row.cells for row in rows if row.line >= layout.first_data_line]
    reject_prose(text, body, layout.separator)
    return layout


def _measure_preamble(text: str) -> int:
    """Return the number of leading lines that look like comments or a description, or 0."""
    start = text[:SAMPLE_CHARACTER_COUNT].removeprefix("\ufeff")
    lines = re.split(r"\r\n?|\n", start, maxsplit=MAX_PREAMBLE_LINES)[:MAX_PREAMBLE_LINES]
    comment_length = len(list(takewhile(lambda s: not s or COMMENT_MARKER.match(s), lines)))
    length = run_length = 0
    for number, line in enumerate(lines, 1):
        if COMMENT_MARKER.match(line) or is_prose(line):
            length, run_length = number, 0
        elif line.strip() and (run_length := run_length + 1) == MIN_TABLE_RUN_LINES:
            break
    if length >= MIN_PROSE_PREAMBLE_LINES and run_length > 1:
        return length
    return comment_length if comment_length < len(lines) else 0


def _sample_rows(text: str, separator: str, preamble_length: int) -> Steps[Sample]:
    """Return the first non-blank rows. A preamble must not outnumber those of the table."""
    preamble: list[Row] = []
    rows: list[Row] = []
    for batch, progress in iter_row_batches(text, separator, FIRST_BLOCK_SIZE):
        candidates = map(Row, batch.line_numbers, batch.rows, strict=True)
        for row in (row for row in candidates if any(row.cells)):
            (preamble if row.line <= preamble_length else rows).append(row)
            if len(rows) == SAMPLE_ROW_COUNT:
                break
        if len(rows) == SAMPLE_ROW_COUNT or (
            rows and progress * len(text) > SAMPLE_CHARACTER_COUNT
        ):
            break
        yield 0

    # The table may start earlier: a header can be a comment, and a row can look like one.
    width = find_modal_width(rows)

    def fits_table(row: Row) -> bool:
        return len(row.cells) == width > 1 and not COMMENT_MARKER.fullmatch(row.cells[0])

    fitting = [index for index, row in enumerate(preamble) if fits_table(row)]
    start = max(0, len(preamble) - 1)
    if fitting and 2 * len(fitting) > len(preamble) - fitting[0]:
        start = max(0, fitting[0] - 1)
    return Sample(separator, preamble[:start], (preamble[start:] + rows)[:SAMPLE_ROW_COUNT])


def _score_sample(rows: list[Row]) -> float:
    """Score how well a separator fits: rows of equal width, and cells that are fully split."""
    if (width := find_modal_width(rows)) < 2:
        return 0
    regular = [row for row in rows if len(row.cells) == width]
    cells = [cell for row in regular[::-1] for cell in row.cells if cell][:SAMPLE_CELL_COUNT]
    unsplit_count = sum(not is_quantity(cell) for cell in filter(UNSPLIT_CELL.search, cells))
    first_row_bonus = 0.1 * (regular[0] is rows[0])
    return len(regular) / len(rows) * (1.2 - unsplit_count / len(cells)) + first_row_bonus


def _resolve_single_column(
    samples: Mapping[str, Sample], separator: str, options: Mapping[str, str]
) -> Layout:
    """Return the layout for `separator`, unless it only splits a single column of numerals."""
    rows = samples[separator].rows
    unused_separator = "comma" if find_modal_width(samples["comma"].rows) == 1 else "semicolon"
    unsplit_rows = (row for row in samples[unused_separator].rows if len(row.cells) == 1)
    numeral_lines = {row.line for row in unsplit_rows if is_quantity(row.cells[0])}
    heading_count = sum(row.line < min(numeral_lines, default=0) for row in rows)
    headings, body = rows[:heading_count], rows[heading_count:]
    split = [row for row in body if len(row.cells) > 1]
    if len(numeral_lines) < max(1, heading_count) or {row.line for row in split} - numeral_lines:
        return samples[separator].infer_layout(options)
    is_declared = len(headings[-1].cells) == 1 if headings else options.get("decimal") == "comma"
    if is_declared or 2 * len(split) < len(body):
        return samples[unused_separator].infer_layout(options)

    layout = samples[separator].infer_layout(options)
    if headings or separator != "comma" or "decimal" in options:
        return layout
    example = f"Line {split[0].line}, {quote_text(','.join(split[0].cells))},"
    if len(split) < len(body):
        ambiguity = create_decimal_ambiguity(f"{example} could be one number or two.")
        return replace(layout, ambiguities=[ambiguity])
    note = f"{example} is read as two cells. If it is one number, set the decimal mark to comma."
    return replace(layout, notes=[*layout.notes, note])
