"""The reader for xlsx, xls and ods workbooks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from knn.distance.minkowski import MAX_MAGNITUDE
from knn.errors import InputError, ParseError
from knn.formatting import format_list, quote_text
from knn.io.layout import SAMPLE_ROW_COUNT, Row, infer_layout
from knn.io.limits import Limits
from knn.io.options import ParseResult, validate_options
from knn.io.sheet_loading import COMPOUND_FILE_SIGNATURE, ZIP_SIGNATURE, LoadedSheet, load_sheet
from knn.io.table_builder import TableBuilder
from knn.progress import Steps, scale_progress
from knn.table.model import Cell, format_cell, iter_slices
from knn.table.numerals import SPREADSHEET_ERRORS

CELLS_PER_STEP = 1 << 15


def is_workbook(prefix: bytes) -> bool:
    """Whether a file that starts with `prefix` (4 bytes suffice) is for `parse_workbook`."""
    return prefix.startswith((ZIP_SIGNATURE, COMPOUND_FILE_SIGNATURE))


def parse_workbook(
    content: bytes, name: str, sheet: str | None, options: Mapping[str, str], limits: Limits | None
) -> Steps[ParseResult]:
    """Read `sheet`, or by default the first sheet with a table. Loading it is one long step."""
    validate_options(options)
    loaded_sheet = load_sheet(content, name, sheet, limits)
    sheet, sheet_names = loaded_sheet.cells.name, loaded_sheet.sheet_names
    try:
        result = yield from _parse_sheet(loaded_sheet, options, limits)
    except InputError as error:
        raise ParseError(str(error), sheet_names=sheet_names, sheet=sheet) from error
    notes, used_options = result.notes, result.parse_options | {"sheet": sheet}
    if others := [quote_text(other) for other in sheet_names if other != sheet]:
        notes = (f"Read the sheet {quote_text(sheet)}, not {format_list(others)}.", *notes)
    return replace(result, notes=notes, parse_options=used_options, sheet_names=sheet_names)


def _parse_sheet(
    sheet: LoadedSheet, options: Mapping[str, str], limits: Limits | None
) -> Steps[ParseResult]:
    cells, width = sheet.cells, sheet.cells.width
    if limits:
        limits.check_size(column_count=width)
    blank_row = [""] * width
    all_rows: Iterable[list[Any]] = cells.iter_rows(preserve_errors=True) if width else ()
    values_by_line = {n: row for n, row in enumerate(all_rows, 1) if row != blank_row}
    notes = sheet.survey.check_formulas(len(values_by_line) - 1)
    _fill_merged_cells(values_by_line, sheet)

    def convert_row(line: int) -> list[Cell]:
        return list(map(_convert_value, values_by_line[line]))

    lines = list(values_by_line)
    text_rows = (Row(line, list(map(format_cell, convert_row(line)))) for line in lines)
    sample = list(islice((row for row in text_rows if any(row.cells)), SAMPLE_ROW_COUNT))
    layout = infer_layout(sample, "comma", options, has_merged_cells=True)
    # A repeated header is recognized by its typed cells.
    header = next((convert_row(line) for line, cells in sample if cells == layout.header), [])
    layout = replace(layout, header=header, notes=[*notes, *layout.notes])
    if limits and len(lines) > limits.max_rows + SAMPLE_ROW_COUNT:
        limits.check_size(row_count=len(lines) - lines.index(layout.first_data_line))
    builder = TableBuilder(layout, len(lines), limits)
    for chunk in iter_slices(len(lines), max(1, CELLS_PER_STEP // width)):
        rows = list(map(convert_row, lines[chunk]))
        builder.append_typed_cells(*builder.select_data_rows(rows, lines[chunk], ()))
        yield 0.85 * chunk.start / len(lines)
    return (yield from scale_progress(builder.build_result(options), 0.85, 1))


def _fill_merged_cells(values_by_line: dict[int, list[Any]], sheet: LoadedSheet) -> None:
    """Repeat the value of each merged range, which only its first cell stores, in all its cells."""
    (_, first_column), (last_row, _) = sheet.cells.start or (0, 0), sheet.cells.end or (0, 0)
    remaining_cell_count = (last_row + 1) * sheet.cells.width
    for (top, left), (bottom, right) in sorted(sheet.merged_ranges):
        first_row, start = values_by_line.get(top + 1, []), left - first_column
        stop, bottom = min(right - first_column + 1, len(first_row)), min(bottom, last_row)
        if not 0 <= start < stop or bottom < top:
            continue
        # Text that has its row to itself is a title, and would look like a header if repeated.
        if stop - start > 1 and first_row.count("") == len(first_row) - 1:
            continue
        remaining_cell_count -= (bottom - top + 1) * (stop - start)
        if remaining_cell_count < 0:
            raise InputError("The merged cells of this sheet overlap. Save it again, or as CSV.")
        values = [first_row[start]] * (stop - start)
        for row in filter(None, map(values_by_line.get, range(top + 1, bottom + 2))):
            row[start:stop] = values


def _convert_value(value: object) -> Cell:
    """Return a usable number as a float, and any other value as one line of text."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float | int) and abs(value) <= MAX_MAGNITUDE:
        return value + 0.0
    if (error := getattr(value, "value", None)) is not None:  # Only a CellError has a `value`.
        return str(error) if error.casefold() in SPREADSHEET_ERRORS else "#N/A"
    return " ".join(str(value).splitlines()).replace("\0", "").lstrip(" ")
