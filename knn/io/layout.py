"""Infer the header and the first data row from a sample of the first rows of any format."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from knn.errors import InputError
from knn.formatting import format_line_numbers, quote_text
from knn.io.declarations import Declaration, parse_orange_prefixes, parse_orange_rows
from knn.io.options import ParseAmbiguity
from knn.table.column_names import is_label_name
from knn.table.model import Cell, normalize_text
from knn.table.notation import Notation, is_measurement_unit, is_quantity, split_unit
from knn.table.numerals import MISSING_TOKENS, is_number

SAMPLE_ROW_COUNT, SAMPLE_CELL_COUNT = 60, 600


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled_count(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def trimmed_width(self) -> int:
        """The number of cells without the trailing empty ones."""
        return next((j for j in range(len(self.cells), 0, -1) if self.cells[j - 1]), 0)

    def get_cells(self, columns: list[int]) -> list[str]:
        return [self.cells[j] for j in columns if j < len(self.cells)]

    def __str__(self) -> str:
        return quote_text(", ".join(filter(None, self.cells)))


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Sequence[Cell]
    """The header's cells as they are in the file. Empty if there is no header."""
    names: list[str]
    """One name for each column. A name may be empty."""
    min_cell_count: int
    """The cell count of a valid row that omits its trailing empty cells."""
    first_data_line: int
    notes: list[str]
    ambiguities: list[ParseAmbiguity]
    declarations: Sequence[Declaration] = ()
    """What the format says about the first columns."""


def find_modal_width(rows: list[Row]) -> int:
    """Return the most frequent cell count. A count of 1, as in prose, is the last resort."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (width > 1, widths[width], width), default=0)


def infer_layout(
    rows: list[Row],
    separator: str,
    options: Mapping[str, str],
    skipped_rows: Sequence[Row] = (),
    has_merged_cells: bool = False,
) -> Layout:
    """Infer the header and the column count from the first non-blank `rows` of any format.

    `skipped_rows` are those above `rows` that are known not to be part of the table.
    """
    if not rows:
        raise InputError("The file is empty. It needs a row for each example.")
    if options.get("header") != "no" and (layout := _read_orange_header(rows, separator)):
        return layout
    start, has_header, ambiguities = _find_table_start(_strip_units(rows), has_merged_cells)
    if "header" in options:
        has_header, ambiguities = options["header"] == "yes", []
    header, body = rows[start].cells * has_header, rows[start + has_header :]
    if not body:
        raise InputError(f"There are no rows under the header, {rows[start]}.")

    width = find_modal_width(body)
    data_width = max(row.trimmed_width for row in body if len(row.cells) == width)
    names, notes = _extract_names(rows[start], body, data_width) if has_header else ([], [])
    if has_header and _is_units_row(body[0], body[1:]):
        notes.append(f"Skipped {body[0]} as a row of units: line {body[0].line}.")
        body = body[1:]
    if len(header) > 1 and len(names) < data_width - 1:  # The rows do not fit their header.
        width = data_width = len(names)
    if skipped := [*skipped_rows, *rows[:start]]:
        location = format_line_numbers([row.line for row in skipped])
        notes.insert(0, f"Skipped {skipped[0]} above the table: {location}.")
    if len(names) > width:
        notes.append(f"The header has {len(names)} names, but most rows have {width} cells.")
    min_cell_count = min(width, max(data_width, len(names)))
    names += [""] * (width - len(names))
    names, declarations = parse_orange_prefixes(names)
    first_line = body[0].line
    return Layout(
        separator, header, names, min_cell_count, first_line, notes, ambiguities, declarations
    )


def _read_orange_header(rows: list[Row], separator: str) -> Layout | None:
    """Return the layout if the first three lines are names, types and flags. One may be blank."""
    header, cells_by_line = rows[0], dict(rows)
    types, flags = (cells_by_line.get(header.line + offset, []) for offset in (1, 2))
    if not (declarations := parse_orange_rows(types, flags)):
        return None
    names = [" ".join(cell.split()) for cell in header.cells]
    return Layout(
        separator, header.cells, names, header.trimmed_width, header.line + 3, [], [], declarations
    )


def _strip_units(rows: list[Row]) -> list[Row]:
    """Remove the unit of the last row's cells from their columns, which makes those numeric."""
    units = {j: split_unit(cell)[1] for j, cell in enumerate(rows[-1].cells[:SAMPLE_CELL_COUNT])}
    notations = {j: Notation(unit) for j, unit in units.items() if is_measurement_unit(unit)}

    def strip_row(row: Row) -> Row:
        cells = (notations.get(j, Notation()).strip_suffix(c) for j, c in enumerate(row.cells))
        return Row(row.line, list(cells))

    return list(map(strip_row, rows)) if notations else rows


def _find_table_start(
    rows: list[Row], has_merged_cells: bool
) -> tuple[int, bool, list[ParseAmbiguity]]:
    """Return the index of the table's first row, whether it is a header, and any ambiguity."""
    width = find_modal_width(rows[len(rows) // 2 :])
    typical_rows = [row for row in rows if len(row.cells) == width]
    typical_rows = typical_rows[len(typical_rows) // 2 :][-max(3, SAMPLE_CELL_COUNT // width) :]
    columns = zip(*(row.cells for row in typical_rows), strict=True)
    numeric = [j for j, column in enumerate(columns) if _is_mostly_numeric(column)]
    median_filled_count = sorted(row.filled_count for row in typical_rows)[len(typical_rows) // 2]
    data_width = max(row.trimmed_width for row in typical_rows)

    def is_wide(row: Row) -> bool:
        return 2 * row.filled_count > median_filled_count and len(row.cells) >= data_width - 1

    def is_data(row: Row) -> bool:
        has_numbers = len(row.cells) >= data_width and _is_mostly_numeric(row.get_cells(numeric))
        return is_wide(row) and (has_numbers or not numeric)

    def is_sparse_data(row: Row) -> bool:
        cells = row.get_cells(numeric)
        return row.filled_count > 1 and all(_is_missing(cell) or is_number(cell) for cell in cells)

    def is_header_candidate(row: Row) -> bool:
        names_numbers = len(row.cells) == width and len(numeric) > 1 and all(row.get_cells(numeric))
        return (is_wide(row) or names_numbers) and not is_sparse_data(row)

    def score_header_candidate(index: int) -> tuple[int, ...]:
        """A title may be as wide as the table by chance, and a row of units usually is.

        A row of group headings over merged cells has fewer distinct names than the row below it.
        """
        row = rows[index]
        name_count = len(set(row.cells) - {""}) if has_merged_cells else row.filled_count
        return len(row.cells) == width, name_count, rows[index + 1].line == row.line + 1

    start = next((index for index, row in enumerate(rows) if is_data(row)), 0)
    if candidates := [index for index in range(start) if is_header_candidate(rows[index])]:
        return max(candidates, key=score_header_candidate), True, []
    while start and is_sparse_data(rows[start - 1]) and len(rows[start - 1].cells) == width:
        start -= 1
    if start and 1 < len((row := rows[start - 1]).cells) == row.filled_count < width:
        question = f"Line {row.line}, {row}, has fewer cells than the rows below. Is it the header?"
        return start - 1, False, [ParseAmbiguity("header", question, ("no", "yes"))]
    if (is_header := _is_header(rows[start], rows[start + 1 :], numeric)) is not None:
        return start, is_header, []
    question = f"Is line {rows[start].line}, {rows[start]}, a header or a row of data?"
    return start, True, [ParseAmbiguity("header", question, ("yes", "no"))]


def _is_units_row(row: Row, body: list[Row]) -> bool:
    """Whether `row` has no data, only words such as "(mm)" above the numeric columns of `body`."""
    if any(map(is_quantity, row.cells)):
        return False
    columns = zip(*(each.cells for each in body if len(each.cells) >= len(row.cells)), strict=False)
    pairs = [(cell, column) for cell, column in zip(row.cells, columns, strict=False) if cell]
    words = [cell for cell, column in pairs if not _is_missing(cell) and _is_mostly_numeric(column)]
    has_unit = any(word[0] in "([" or is_measurement_unit(word.strip()) for word in words)
    return has_unit and not any(cell in column for cell, column in pairs)


def _is_mostly_numeric(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if not _is_missing(cell)]
    return 0 < len(present) <= 2 * sum(map(is_number, present))


def _is_missing(cell: str) -> bool:
    return not cell or normalize_text(cell) in MISSING_TOKENS


def _is_header(row: Row, body: list[Row], numeric_columns: list[int]) -> bool | None:
    """Whether `row`, which could be data, is a header. None if that is ambiguous."""
    body = [each for each in body if len(each.cells) == len(row.cells) and each.cells != row.cells]
    text_columns = [j for j, c in enumerate(row.cells) if not (_is_missing(c) or is_number(c))]
    texts = {j: normalize_text(row.cells[j]) for j in text_columns}
    body_counts = {j: Counter(normalize_text(each.cells[j]) for each in body) for j in texts}
    if any(text in body_counts[j] for j, text in texts.items()):
        return False
    # R and pandas leave the header cell of the index column empty.
    has_only_text = not numeric_columns or (numeric_columns == [0] and not row.cells[0])
    if has_only_text or any(map(is_label_name, texts.values())):
        return True
    if any(j in texts for j in numeric_columns):
        return None

    # Consecutive integers may be years, or the default column names of pandas.
    integers = [int(cell) for cell in row.cells if cell.isdecimal() and len(cell) < 5]
    is_consecutive = all(b == a + 1 for a, b in pairwise(integers))
    if len(integers) < max(2, len(numeric_columns)) or not is_consecutive:
        return False
    has_fractions = any(re.search(r"\d[.,]\d", cell) for _, cells in body for cell in cells)
    has_unique_text = any(min(counts.values(), default=0) > 2 for counts in body_counts.values())
    is_distinctive = len(integers) > 2 or integers[0] >= 1900
    return None if has_unique_text or (has_fractions and is_distinctive) else False


def _extract_names(header: Row, body: list[Row], data_width: int) -> tuple[list[str], list[str]]:
    """Return the column names, and a note if they are shifted past an unnamed first column."""
    names = [" ".join(cell.split()) for cell in header.cells[: header.trimmed_width]]
    if all(re.fullmatch("'.*'", name) for name in names if name):
        names = [name[1:-1] for name in names]
    if names[0] == "#" and len(names) > data_width:  # NumPy writes the header as a comment.
        names = names[1:]
    elif not _is_count_name(names[0], body):
        names[0] = names[0].removeprefix("# ")
    if len(header.cells) != data_width - 1:
        return names, []
    first_cells = [row.cells[0] for row in body]
    are_names = all(cell.isdecimal() or not is_number(cell) for cell in first_cells)
    if are_names and len(set(first_cells)) == len(body):
        return ["", *names], ["The header is one cell short, so column 1 is read as row names."]
    last_cells = [cell for row in body for cell in row.get_cells([data_width - 1])]
    if not any(map(is_number, first_cells)) and _is_mostly_numeric(last_cells):
        return ["", *names], ["The header is one cell short, so column 1 is left unnamed."]
    return names, []


def _is_count_name(name: str, body: list[Row]) -> bool:
    """Whether the # that starts the first column's `name` means "number", and marks no comment."""
    if not name.startswith("# "):
        return False
    has_counts = all(row.cells[0].isdecimal() or _is_missing(row.cells[0]) for row in body)
    is_numpy_array = all(map(is_number, body[0].cells))
    return name.lower().startswith("# of ") or (has_counts and not is_numpy_array)
