"""Counts over a whole column. A sample is used only for conclusions that it can prove."""

from functools import cached_property

import numpy as np

from knn.array_types import BoolArray, FloatArray, IntArray
from knn.table.model import NO_STRING, STRINGS_PER_STEP, Table

SAMPLE_SIZE = 128
MIN_EVIDENCE_ROWS = 20
"""Fewer rows than this are too few to identify a pattern."""


class ColumnProfile:
    """Statistics of column `index` over `rows`, by default the valid ones, computed on demand."""

    def __init__(self, table: Table, index: int, rows: slice | None = None) -> None:
        self.table, self.index, self.column = table, index, table.columns[index]
        self.name, self.is_numeric = self.column.name, self.column.is_numeric
        self.rows: BoolArray | slice = rows or slice(None)
        if rows is None and table.invalid_rows:
            self.rows = table.valid_row_mask

    @cached_property
    def row_count(self) -> int:
        return len(self.column.codes[self.rows])

    @property
    def numbers(self) -> FloatArray:
        """The numbers in row order. They are not cached, since they may be a copy."""
        numbers = self.column.numbers[self.rows]
        is_missing = np.isnan(numbers)
        return numbers[~is_missing] if is_missing.any() else numbers

    @cached_property
    def word_count(self) -> int:
        """How many cells of a numeric column are neither a number nor missing."""
        if not len(self.column.strings):
            return 0
        is_word = np.zeros(len(self.table), dtype=bool)
        is_word[self.column.non_numeric_row_indices] = True
        return int(np.count_nonzero(is_word[self.rows]))

    @cached_property
    def present_count(self) -> int:
        if self.is_numeric:
            return len(self.numbers) + self.word_count
        return int(self._category_sizes.sum())

    @cached_property
    def distinct_count(self) -> int:
        if not self.is_numeric:
            return int(np.count_nonzero(self._category_sizes))
        numbers = self.numbers
        if len(numbers) and self.is_integral and np.ptp(numbers) < 4 * len(numbers):
            return int(np.count_nonzero(np.bincount((numbers - numbers.min()).astype(np.intp))))
        return len(np.unique(numbers, return_counts=True)[0])

    def has_more_values_than(self, limit: int) -> bool:
        """Whether `distinct_count` exceeds `limit`, which a sample shows for most measurements."""
        if self.is_numeric and len(set(self._sample.tolist())) > limit:
            return True
        return self.distinct_count > limit

    @cached_property
    def is_integral(self) -> bool:
        return _is_integral(self._sample) and _is_integral(self.numbers)

    @property
    def is_mostly_empty(self) -> bool:
        return 2 * self.present_count < self.row_count

    @property
    def is_mostly_distinct(self) -> bool:
        return self.has_more_values_than(self.present_count // 2)

    @cached_property
    def _sample(self) -> FloatArray:
        numbers = self.numbers
        return numbers[:: 1 + len(numbers) // SAMPLE_SIZE].copy()

    @cached_property
    def _category_sizes(self) -> IntArray:
        """The row count of each category or, if they are too many to merge, of each spelling."""
        codes, numbers = self.column.codes[self.rows], self.column.numbers[self.rows]
        has_string = codes != NO_STRING
        _, number_sizes = np.unique(numbers[~has_string & ~np.isnan(numbers)], return_counts=True)
        if len(self.column.strings) + len(number_sizes) > STRINGS_PER_STEP:
            return np.concatenate([np.bincount(codes[has_string]), number_sizes])
        return np.bincount(self.column.categories[0][self.rows] + 1)[1:]


def _is_integral(values: FloatArray) -> bool:
    return bool((values == np.rint(values)).all())
