"""Size limits for tables where memory is scarce."""

import math
from typing import NamedTuple

from knn.errors import InputError

REMEDY = "Open a part of it, or use the command line: knn evaluate FILE."


class Limits(NamedTuple):
    """Inclusive maximums. A compressed file counts against `max_bytes` when unpacked."""

    max_bytes: int
    max_rows: int
    max_columns: int
    max_cells: int
    max_classes: int

    def check_size(self, byte_count: int = 0, row_count: int = 0, column_count: int = 0) -> None:
        """Raise InputError if a count, or `row_count` × `column_count`, is over its limit."""
        self.check_byte_count(byte_count, "This table has")
        for count, maximum, unit in (
            (row_count, self.max_rows, "rows"),
            (column_count, self.max_columns, "columns"),
            (row_count * column_count, self.max_cells, "cells"),
        ):
            if count > maximum:
                problem = f"This table has {count:,} {unit}, and the page takes up to {maximum:,}."
                raise InputError(f"{problem} {REMEDY}")

    def check_byte_count(self, byte_count: int, subject: str) -> None:
        """Raise InputError, whose message starts with `subject`, if `byte_count` is too large."""
        if byte_count > self.max_bytes:
            megabytes = math.ceil(byte_count / 1e5) / 10  # Rounded up, to differ from the limit.
            maximum = f"{self.max_bytes / 1e6:,g} MB"
            raise InputError(
                f"{subject} {megabytes:,} MB, and the page takes up to {maximum}. {REMEDY}"
            )


# Importing, editing and opening share these limits, so that every saved scene can be opened.
PAGE_LIMITS = Limits(
    max_bytes=50_000_000, max_rows=200_000, max_columns=1_000, max_cells=25_000_000, max_classes=100
)
