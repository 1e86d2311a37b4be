"""What a scan of a sheet's raw records shows, and the checks that depend on it.

Two cells at opposite corners make a tiny file, but python-calamine would allocate every cell
between them. So sheets are surveyed before they are loaded. Their declared dimensions may be
wrong, and are ignored.
"""

from collections import Counter
from dataclasses import dataclass, field
from string import ascii_uppercase

from knn.errors import InputError
from knn.io.limits import Limits

type CellRange = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last (row, column), counted from 0."""

MAX_SHEET_CELLS = 100_000_000
"""A sheet is loaded as one rectangle, in which even an empty cell takes 32 bytes."""
BYTES_PER_CELL = 5
"""What a cell counts for against `Limits.max_bytes`: about its length as text."""
SMALL_SHEET_CELLS = 1_000_000
"""A rectangle of up to this many cells is loaded even if it is almost empty."""
MAX_EMPTY_COLUMNS = 1000
MAX_PADDING_FACTOR = 4
"""How many times larger blank rows and columns may make the rectangle."""
MAX_CELLS_PER_RECORD = 200
PASSWORD_MESSAGE = "This workbook is protected by a password. Save a copy without it."


@dataclass
class SheetSurvey:
    """Rows and columns count from 1."""

    row_heights: dict[int, int] = field(default_factory=dict)
    """For each run of rows that has values, its last row and its length."""
    column_widths: dict[int, int] = field(default_factory=dict)
    """The same for columns. Only ods has runs longer than 1."""
    record_count: int = 0
    unevaluated_counts: Counter[int] = field(default_factory=Counter)
    """By column, the number of formulas that have no stored value."""
    merged_ranges: list[CellRange] = field(default_factory=list)
    """Only for ods, where python-calamine does not report them."""

    def check_size(self, limits: Limits | None) -> None:
        """Raise InputError if loading the sheet would take too much memory."""
        height, width = max(self.row_heights, default=0), max(self.column_widths, default=0)
        used_height, used_width = sum(self.row_heights.values()), sum(self.column_widths.values())
        max_cells = min(
            MAX_PADDING_FACTOR * used_height * used_width, MAX_CELLS_PER_RECORD * self.record_count
        )
        span = f"A sheet of this workbook spans {height:,} rows and {width:,} columns"
        is_sparse = height * width > max(SMALL_SHEET_CELLS, max_cells)
        if is_sparse or width > MAX_PADDING_FACTOR * used_width + MAX_EMPTY_COLUMNS:
            raise InputError(
                f"{span}, from A1 to {format_column_letters(width)}{height}, but is almost empty. "
                "Delete the stray cells far from the table, or copy the table to a new workbook."
            )
        max_cells = limits.max_bytes // BYTES_PER_CELL if limits else MAX_SHEET_CELLS
        if height * width > max_cells:
            remedy = " or use the knn command line" if limits else ""
            raise InputError(
                f"{span}: {height * width:,} cells, over the limit of {max_cells:,}. "
                f"Save it as CSV{remedy}."
            )

    def check_formulas(self, row_count: int) -> list[str]:
        """Raise InputError if a column is mostly formulas with no value, or else return notes."""
        if not self.unevaluated_counts:
            return []
        column, count = self.unevaluated_counts.most_common(1)[0]
        problem = (
            f"Column {format_column_letters(column)} has formulas with no stored value. "
            "Open the workbook in a spreadsheet program and save it, which calculates them."
        )
        if count > 1 and 2 * count >= row_count:
            raise InputError(problem)
        return [problem]


def format_column_letters(column: int) -> str:
    """Convert 28 to "AB"."""
    quotient, remainder = divmod(column - 1, 26)
    return (format_column_letters(quotient) if quotient else "") + ascii_uppercase[remainder]
