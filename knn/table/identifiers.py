"""Recognize columns that identify rows instead of describing them, and choose one to name rows."""

from collections.abc import Container

import numpy as np

from knn.array_types import FloatArray
from knn.progress import Steps
from knn.table import column_names
from knn.table.model import Column, Table
from knn.table.profile import MIN_EVIDENCE_ROWS, ColumnProfile

MIN_DISTINCT_FRACTION = 0.9
MIN_COUNTING_FRACTION = 0.8
"""The fraction of a counter's steps that must be regular, despite gaps and restarts."""
MIN_EXPECTED_REPEATS, MIN_EXPECTED_REPEATS_IF_SORTED = 14, 4
MIN_ASCENDING_FRACTION = 0.7
MIN_SERIAL_NUMBER = 10_000
NAME_SAMPLE_ROWS = slice(100)
MAX_MEAN_NAME_LENGTH = 60


def is_identifier(profile: ColumnProfile) -> bool:
    if not profile.is_numeric:
        has_evidence = profile.present_count >= MIN_EVIDENCE_ROWS
        return column_names.is_identifier_name(profile.name) or (
            has_evidence and _is_nearly_unique(profile)
        )
    if not profile.is_integral or not len(values := profile.numbers):
        return False
    if column_names.is_identifier_name(profile.name):
        return True
    is_row_name = profile.index == 0 and column_names.is_unnamed(profile.name)
    if column_names.is_counter_name(profile.name) or (is_row_name and profile.table.has_header):
        # An index repeats if tables were concatenated, and has any order if they were shuffled.
        if is_row_name and profile.has_more_values_than(MIN_EVIDENCE_ROWS):
            return True
        return _is_unique(profile) or _is_counter(values) or _is_serial_number(profile)
    if len(values) < MIN_EVIDENCE_ROWS:
        return False
    if is_row_name and (_is_ascending(values) or _is_counter(values) or _is_serial_number(profile)):
        return True
    return _is_improbably_unique(profile)


def is_sequence(profile: ColumnProfile) -> bool:
    """Whether a column's values suggest an identifier, but its name does not: "x" or "year"."""
    is_row_name = column_names.is_unnamed(profile.name) and profile.table.has_header
    if is_row_name or column_names.is_key_name(profile.name) or profile.column.declared_role:
        return False
    return profile.is_numeric and is_identifier(profile)


def _is_unique(profile: ColumnProfile) -> bool:
    return profile.distinct_count == len(profile.numbers)


def _is_ascending(values: FloatArray) -> bool:
    return bool((np.diff(values) > 0).all())


def _is_nearly_unique(profile: ColumnProfile) -> bool:
    return profile.has_more_values_than(int(MIN_DISTINCT_FRACTION * profile.present_count))


def _is_counter(values: FloatArray) -> bool:
    """Whether `values` go up by 1, apart from a few gaps and restarts."""
    return len(values) > 1 and bool(np.mean(np.diff(values) == 1) >= MIN_COUNTING_FRACTION)


def _is_serial_number(profile: ColumnProfile) -> bool:
    """Whether a column has long, distinct integers that ascend, or are unlike the next column."""

    def has_long_integers(each: ColumnProfile) -> bool:
        if not (each.is_numeric and each.is_integral and len(values := each.numbers)):
            return False
        is_long = values.min() >= 0 and np.mean(values >= MIN_SERIAL_NUMBER) > 0.5
        return bool(is_long and (values % 10).any()) and _is_nearly_unique(each)

    if not has_long_integers(profile):
        return False
    values = profile.numbers
    if len(values) > 1 and np.mean(np.diff(values) > 0) >= MIN_ASCENDING_FRACTION:
        # A table that is sorted by a measurement with repeats has no descending step.
        return _is_unique(profile) or bool((np.diff(values) < 0).any())
    next_indices = range(len(profile.table.columns))[profile.index + 1 :][:1]
    next_profiles = (ColumnProfile(profile.table, j) for j in next_indices)
    return _is_unique(profile) and not any(map(has_long_integers, next_profiles))


def _is_improbably_unique(profile: ColumnProfile) -> bool:
    """Whether integers have no repeats, although a measurement of their range would have some."""
    values = profile.numbers
    value_count = float(np.ptp(values)) + 1
    # Of n² / 2 random pairs, at least one in `value_count` is equal: the birthday problem.
    expected_repeats = len(values) ** 2 / 2 / value_count
    if expected_repeats >= MIN_EXPECTED_REPEATS or value_count < 1.1 * len(values):
        return value_count >= len(values) and _is_unique(profile)
    is_leading = profile.index == 0 and not column_names.is_attribute_name(profile.name)
    has_evidence = is_leading and expected_repeats >= MIN_EXPECTED_REPEATS_IF_SORTED
    return has_evidence and _is_ascending(values)


def find_name_column(table: Table, used_indices: Container[int]) -> Steps[Column | None]:
    """Return the unused column that names rows best: a name, other distinct text, or a number.

    This runs after every edit, so it reads only the first rows.
    """
    best_column, best_rank = None, 0
    for index, column in enumerate(table.columns):
        if index not in used_indices:
            if (rank := _rank_name_column(table, index)) > best_rank:
                best_column, best_rank = column, rank
            yield index / len(table.columns)
    return best_column


def _rank_name_column(table: Table, index: int) -> int:
    """Return 0 if column `index` cannot name rows, and more the more readable its names are."""
    column = table.columns[index]
    if column.is_numeric:
        if index and not column_names.is_key_name(column.name):
            return 0
        profile = ColumnProfile(table, index, NAME_SAMPLE_ROWS)
        if not is_identifier(profile) or not profile.is_mostly_distinct:
            return 0
        values = profile.numbers
        return 0 if values[0] <= 1 and _is_counter(values) else 1
    cells = column.format_cells(NAME_SAMPLE_ROWS)
    is_short = sum(map(len, cells)) <= MAX_MEAN_NAME_LENGTH * len(cells)
    distinct_count = len(set(cells) - {""})
    if not is_short or 2 * distinct_count <= len(cells) or column_names.is_note_name(column.name):
        return 0
    if column_names.is_row_name_title(column.name):
        return 4
    if column_names.is_key_name(column.name):
        return 2
    return 3 if distinct_count > MIN_DISTINCT_FRACTION * len(cells) else 0
