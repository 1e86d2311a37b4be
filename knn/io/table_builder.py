"""Assemble a Table from the rows that a format's reader supplies."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import batched, chain, count

import numpy as np

from knn.array_types import IntArray
from knn.errors import InputError
from knn.formatting import format_count, format_line_numbers, format_list, quote_text
from knn.io.csv_rows import BLOCK_SIZE
from knn.io.layout import Layout
from knn.io.limits import Limits
from knn.io.number_parsing import STRINGS_PER_STEP, detect_missing_tokens, resolve_decimal_separator
from knn.io.options import DECIMALS, SEPARATORS, ParseResult
from knn.io.plain_numerals import CELL_BOUNDARY, expand_ranges, pack_cells, parse_plain_numerals
from knn.io.quantities import find_units
from knn.progress import Steps, report_constant_progress, scale_progress
from knn.table.column_names import make_names_unique
from knn.table.mixed_columns import mark_categorical_columns
from knn.table.model import (
    NO_STRING,
    Cell,
    Column,
    StringArray,
    Table,
    format_cell,
    iter_slices,
    normalize_text,
)
from knn.table.notation import Notation
from knn.table.numerals import analyze_numeral

TOTAL_LABELS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale"}
DISTINCT_SAMPLE_SIZE = 256
MAX_SHORT_LENGTH = 32


class TableBuilder:
    """Collects up to `capacity` rows in arrays of shape (columns, rows); see `ParsedCells`."""

    def __init__(self, layout: Layout, capacity: int, limits: Limits | None) -> None:
        self.layout, self.limits = layout, limits
        self.width, self.row_count = len(layout.names), 0
        self.numbers = np.empty((self.width, capacity))
        self.marks = np.empty((self.width, capacity), np.int8)
        self.starts = np.empty((self.width, capacity), np.intp)
        self.spelling_lengths = np.empty((self.width, capacity), np.int32)
        self.line_numbers = np.empty(capacity, np.int32)
        self.packed_cells = bytearray()
        self.typed_fraction_counts = np.zeros(self.width, np.intp)
        self.invalid_rows: list[tuple[int, str]] = []
        self.repeated_header_lines: list[int] = []
        self.notes = [*layout.notes]

    def select_data_rows[T: Cell](
        self, rows: list[list[T]], line_numbers: Sequence[int], unclosed_quote_lines: Container[int]
    ) -> tuple[list[T | str], list[int]]:
        """Skip titles, headers and blank rows, and record invalid ones.

        Return the cells of the data rows, `width` for each, and their line numbers.
        """
        data_rows: list[Sequence[T | str]] = []
        data_lines, layout = [], self.layout
        for row, line in zip(rows, line_numbers, strict=True):
            if line < layout.first_data_line or not any(map(str.strip, map(str, row))):
                continue
            if row == layout.header:
                self.repeated_header_lines.append(line)
                continue
            if line in unclosed_quote_lines:
                self.invalid_rows.append((line, "a quote is never closed"))
            elif len(row) != self.width and (problem := self._describe_width_problem(row)):
                self.invalid_rows.append((line, problem))
            data_rows.append(row if len(row) == self.width else self._resize_row(row))
            data_lines.append(line)
        return list(chain.from_iterable(data_rows)), data_lines

    def _describe_width_problem(self, row: Sequence[Cell]) -> str | None:
        minimum = self.layout.min_cell_count
        if len(row) < minimum or (len(row) > self.width and any(map(str, row[minimum:]))):
            expected = minimum if len(row) < minimum else self.width
            return f"it has {format_count(len(row), 'cell')}, not {expected}"
        return None

    def _resize_row[T: Cell](self, row: list[T]) -> list[T | str]:
        """Pad or shorten `row` to `width`. Surplus cells join the last, so that none is lost."""
        if any(map(str, row[self.width :])):
            # The space keeps two cells from being read as one number with a decimal comma.
            delimiter = SEPARATORS[self.layout.separator].replace(",", ", ")
            return [*row[: self.width - 1], delimiter.join(map(format_cell, row[self.width - 1 :]))]
        return [*row[: self.width], *[""] * (self.width - len(row))]

    def append_text_cells(
        self, packed_cells: bytes, line_numbers: Sequence[int] | IntArray
    ) -> None:
        """Append whole rows, given as the result of `pack_cells`."""
        rows = slice(self.row_count, self.row_count + len(line_numbers))
        numbers, marks, starts, lengths = parse_plain_numerals(packed_cells)
        self.numbers[:, rows] = numbers.reshape(-1, self.width).T
        self.marks[:, rows] = marks.reshape(-1, self.width).T
        self.starts[:, rows] = starts.reshape(-1, self.width).T + len(self.packed_cells)
        self.spelling_lengths[:, rows] = lengths.reshape(-1, self.width).T
        self.line_numbers[rows], self.row_count = line_numbers, rows.stop
        self.packed_cells += packed_cells

    def append_typed_cells(self, cells: list[Cell], line_numbers: Sequence[int]) -> None:
        """Append whole rows. A float is stored as it is, whatever the decimal separator."""
        rows = slice(self.row_count, self.row_count + len(line_numbers))
        texts = [cell if isinstance(cell, str) else "" for cell in cells]
        self.append_text_cells(pack_cells(texts), line_numbers)
        numbers = [np.nan if isinstance(cell, str) else cell for cell in cells]
        values = np.array(numbers).reshape(-1, self.width).T
        np.copyto(self.numbers[:, rows], values, where=~np.isnan(values))
        self.typed_fraction_counts += np.count_nonzero(values > np.floor(values), axis=1)

    def build_result(self, options: Mapping[str, str]) -> Steps[ParseResult]:
        """Build the columns, and infer what depends on all rows. The builder cannot be reused."""
        if not self.row_count:
            raise InputError("There are no rows under the header.")
        layout, lines = self.layout, self.line_numbers[: self.row_count]
        columns = yield from scale_progress(self.build_columns(), 0, 0.9)
        if self.limits:
            self.limits.check_size(row_count=self.row_count, column_count=len(columns))
        marks = self.marks[:, : self.row_count]
        chosen_decimal = DECIMALS.get(options.get("decimal", ""))
        steps = resolve_decimal_separator(
            columns, marks, self.typed_fraction_counts, lines, layout.separator, chosen_decimal
        )
        decimal, ambiguities = yield from scale_progress(steps, 0.9, 0.95)
        columns = yield from scale_progress(detect_missing_tokens(columns), 0.95, 1)
        for index, declaration in enumerate(layout.declarations[: len(columns)]):
            columns[index] = declaration.apply_to_column(columns[index])
        columns = yield from report_constant_progress(mark_categorical_columns(columns), 1)
        if _has_total_row(columns) and lines[-1] not in dict(self.invalid_rows[-1:]):
            self.invalid_rows.append((int(lines[-1]), "it looks like a total"))

        delimiter, notes = SEPARATORS[layout.separator], self.notes
        invalid_rows = tuple(self.invalid_rows)
        table = Table(tuple(columns), lines, delimiter, decimal, invalid_rows, int(lines[-1]))
        if self.repeated_header_lines:
            location = format_line_numbers(self.repeated_header_lines)
            notes.append(f"Skipped the header where it is repeated: {location}.")
        used_options = {
            "separator": layout.separator,
            "decimal": "comma" if decimal == "," else "point",
            "header": "yes" if layout.header else "no",
        }
        return ParseResult(table, tuple(notes), used_options, (*layout.ambiguities, *ambiguities))

    def build_columns(self) -> Steps[list[Column]]:
        """Build all columns except the empty, unnamed ones that trailing delimiters create."""
        columns = []
        for index, name in enumerate(make_names_unique(self.layout.names)):
            steps = self._build_column(index, name)
            columns.append((yield from report_constant_progress(steps, index / self.width)))
        for name in reversed(self.layout.names[1:]):
            if name or len(columns[-1].strings) or not np.isnan(columns[-1].numbers).all():
                break
            columns.pop()
        return columns

    def _build_column(self, index: int, name: str) -> Steps[Column]:
        """Pool the column's spellings, and parse each distinct one that is not a plain numeral."""
        numbers, marks = self.numbers[index, : self.row_count], self.marks[index, : self.row_count]
        lengths = self.spelling_lengths[index, : self.row_count]
        rows = np.flatnonzero(lengths > 0)
        # Deduplication is slow, and saves nothing in a column of measurements.
        is_numeral = ~np.isnan(numbers[rows]) & (lengths[rows] <= MAX_SHORT_LENGTH)
        sample = numbers[rows[is_numeral][:DISTINCT_SAMPLE_SIZE]].tolist()
        is_unique = is_numeral & (2 * len(set(sample)) > DISTINCT_SAMPLE_SIZE)
        unique_rows, pooled_rows = rows[is_unique], rows[~is_unique]
        yield 0

        codes = np.full(self.row_count, NO_STRING, np.int32)
        code_by_string: dict[str, int] = defaultdict(count().__next__)
        for chunk, spellings in self._iter_spellings(index, pooled_rows):
            codes[chunk] = np.fromiter(map(code_by_string.__getitem__, spellings), np.int32)
            yield 0
        units = yield from find_units(code_by_string)
        notation = Notation()
        # If most numbers are bare, a unit after a few says nothing about the scale of the others.
        if len(units) == 1 and 2 * np.count_nonzero(~np.isnan(numbers)) <= len(numbers):
            notation = Notation(units[0])
        elif len(units) > 1:
            problem = f"mixes the units {format_list(units)}, so those cells are not numbers"
            self.notes.append(f"{quote_text(name)} {problem}.")
        strings = np.empty(len(code_by_string) + len(unique_rows), np.dtypes.StringDType())
        parsed, start = np.empty((len(code_by_string), 2)), 0
        for batch in batched(code_by_string, STRINGS_PER_STEP, strict=False):
            strings[start : start + len(batch)] = batch
            numerals = map(notation.strip_suffix, batch) if notation.unit else batch
            parsed[start : start + len(batch)] = list(map(analyze_numeral, numerals))
            start += len(batch)
            yield 0
        numbers[pooled_rows], marks[pooled_rows] = parsed.take(codes[pooled_rows], axis=0).T

        codes[unique_rows] = start + np.arange(len(unique_rows))
        for span in iter_slices(len(unique_rows), BLOCK_SIZE // 16):
            strings[start:][span] = self._gather_short_spellings(index, unique_rows[span])
            yield 0
        return Column(name, numbers, codes, strings)

    def _gather_short_spellings(self, index: int, rows: IntArray) -> StringArray:
        """Return ASCII cells as fixed-width bytes, without creating a `str` for each."""
        starts, lengths = self.starts[index, rows], self.spelling_lengths[index, rows]
        # Past its end, a cell repeats its CELL_BOUNDARY, which is also NumPy's padding byte.
        offsets = np.minimum(np.arange(lengths.max())[:, None], lengths) + starts
        characters = np.frombuffer(self.packed_cells, np.uint8)[offsets]
        return characters.T.copy().view(f"S{len(offsets)}").ravel()

    def _iter_spellings(self, index: int, rows: IntArray) -> Iterator[tuple[IntArray, list[str]]]:
        """Yield chunks of `rows` with their text in column `index`, about a block at a time."""
        text = np.frombuffer(self.packed_cells, np.uint8)
        lengths = self.spelling_lengths[index, rows] + len(CELL_BOUNDARY)
        # The constant stands for the cost of creating a `str`.
        costs, start = (lengths + 8).cumsum(), 0
        while start < len(rows):
            end = int(costs.searchsorted(costs[start] + BLOCK_SIZE))
            offsets = expand_ranges(self.starts[index, rows[start:end]], lengths[start:end])
            spellings = text[offsets].tobytes().decode().split(CELL_BOUNDARY.decode())
            yield rows[start:end], spellings[:-1]
            start = end


def _has_total_row(columns: list[Column]) -> bool:
    """Whether the last row starts with a word such as "Total", and the rows above it do not."""
    tails = (column.format_cells(slice(-100, None)) for column in columns)
    *previous, last = map(normalize_text, next((cells for cells in tails if cells[-1]), [""]))
    return last.rstrip(":") in TOTAL_LABELS and bool(previous) and last not in previous
