"""The reader for delimited text."""

from collections.abc import Mapping

import numpy as np

from knn.errors import InputError
from knn.io.csv_dialect import infer_text_layout
from knn.io.csv_rows import RowSplitter, iter_blocks, iter_row_batches, unquote_lines
from knn.io.documents import reject_markup
from knn.io.layout import SAMPLE_ROW_COUNT, Layout
from knn.io.limits import Limits
from knn.io.options import SEPARATORS, ParseResult, get_option_value, validate_options
from knn.io.plain_numerals import CELL_BOUNDARY, pack_cells
from knn.io.table_builder import TableBuilder
from knn.progress import Steps, scale_progress

MAX_PADDING_CELLS = 5_000_000
"""By how many cells padding short rows may make a table exceed its text's character count."""


def parse_delimited_text(
    text: str, options: Mapping[str, str] = {}, limits: Limits | None = None
) -> Steps[ParseResult]:
    """Parse `text` in bounded steps, inferring the PARSE_OPTIONS that `options` omits."""
    validate_options(options)
    if limits:
        limits.check_size(byte_count=len(text))
    if "separator" not in options:
        reject_markup(text)
    text = yield from unquote_lines(text)
    layout = yield from infer_text_layout(text, options)
    if limits:
        limits.check_size(column_count=layout.min_cell_count)
    capacity = yield from scale_progress(_compute_row_capacity(text, layout, limits), 0, 0.05)

    builder = TableBuilder(layout, capacity, limits)
    splitter = RowSplitter(SEPARATORS[layout.separator])
    for block, progress in iter_blocks(text, layout.separator):
        first_line = splitter.line_number
        is_row_start = first_line >= layout.first_data_line and not splitter.pending_lines
        if is_row_start and (regular_block := _pack_regular_block(block, layout)):
            packed_cells, line_count = regular_block
            splitter.line_number += line_count
            builder.append_text_cells(packed_cells, np.arange(first_line, splitter.line_number))
        else:
            batch = splitter.split_block(block, is_last=progress == 1)
            cells, line_numbers = builder.select_data_rows(*batch)
            builder.append_text_cells(pack_cells(cells), line_numbers)
        yield 0.05 + 0.8 * progress
    return (yield from scale_progress(builder.build_result(options), 0.85, 1))


def split_rows(text: str, delimiter: str) -> Steps[list[list[str]]]:
    """Split `text` into rows of cells, with no inference. A blank line gives an empty row."""
    rows = []
    for batch, progress in iter_row_batches(text, get_option_value(delimiter, SEPARATORS)):
        rows += batch.rows
        yield progress
    return rows


def _compute_row_capacity(text: str, layout: Layout, limits: Limits | None) -> Steps[int]:
    """Return an upper bound on the row count, and reject an oversized table before parsing it."""
    width, line_count = len(layout.names), 0
    # Only line breaks matter here, and "comma" makes `iter_blocks` leave whitespace as it is.
    for block, progress in iter_blocks(text, "comma"):
        line_count += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        yield progress
    if line_count * width <= len(text) and (not limits or line_count <= limits.max_rows):
        return line_count

    # Blank lines must not cause a rejection, but excluding them is slower.
    capacity, padding = 0, f"{SEPARATORS[layout.separator]} ".encode()
    skip_count = layout.first_data_line - 1
    for block, _ in iter_blocks(text, "comma"):
        lines = block.split(b"\n")[:-1]
        capacity += sum(1 for line in lines[skip_count:] if line.strip(padding))
        skip_count = max(0, skip_count - len(lines))
        yield 1
    # Some lines may turn out not to be rows, so a count near the limit is checked after parsing.
    if limits and capacity > limits.max_rows + SAMPLE_ROW_COUNT:
        limits.check_size(row_count=capacity)
    if capacity * width > len(text) + MAX_PADDING_CELLS:
        raise InputError(f"The first rows have {width:,} cells, but most rows have far fewer.")
    return capacity


def _pack_regular_block(block: bytes, layout: Layout) -> tuple[bytes, int] | None:
    """Return the packed cells and the line count of `block`, or None if it needs `csv.reader`.

    Replacing the delimiters suffices if every line is a data row of full width, no cell starts with
    a space, and quotes only enclose whole cells that contain no delimiter, quote or line break.
    """
    width, delimiter = len(layout.names), SEPARATORS[layout.separator].encode()
    other_bytes = bytes(range(256)).translate(None, delimiter + b'"\n')
    structure = block.translate(None, other_bytes)
    line_count = structure.count(b"\n")
    if structure.replace(b'""', b"") != (delimiter * (width - 1) + b"\n") * line_count:
        return None
    packed = CELL_BOUNDARY + block.translate(bytes.maketrans(delimiter + b"\n", CELL_BOUNDARY * 2))
    if quote_count := structure.count(b'"'):
        if packed.count(CELL_BOUNDARY + b'"') + packed.count(b'"' + CELL_BOUNDARY) != quote_count:
            return None
        packed = packed.replace(b'"', b"")
    has_padding = b" " in block and (CELL_BOUNDARY + b" " in packed or delimiter + b" " in block)
    has_header = layout.header and pack_cells(map(str, layout.header)) in packed
    has_blank_row = pack_cells([""] * width) in packed
    return None if has_padding or has_header or has_blank_row else (packed, line_count)
