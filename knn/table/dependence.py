"""Recognize columns that give the label away."""

import numpy as np

from knn.array_types import FloatArray, IntArray
from knn.table.column_names import LabelHint, get_label_hint
from knn.table.profile import MIN_EVIDENCE_ROWS, ColumnProfile

MAX_COMPARED_VALUES = 1000
MIN_EXPECTED_CONFLICTS = 5
SAMPLE_SIZE = 64


def is_label_copy(profile: ColumnProfile, label: ColumnProfile) -> bool:
    """Whether a column has one value for each class and one class for each value."""
    if label.has_more_values_than(MAX_COMPARED_VALUES):
        return False
    if profile.has_more_values_than(label.distinct_count + label.word_count * label.is_numeric):
        return False
    # A conflict in a sample is a conflict in the column, and most columns have one.
    for step in (1 + profile.row_count // SAMPLE_SIZE, 1):
        values, classes = _select_pairs(profile, label, step)
        if not _is_function_of(values, classes):
            return False
    class_count = np.count_nonzero(np.bincount(classes))
    is_named = get_label_hint(profile.name) >= LabelHint.COMPOUND
    has_evidence = len(classes) >= MIN_EVIDENCE_ROWS / 2 or is_named
    if len(classes) < 2 * class_count or not has_evidence:
        return False
    return bool(1 < class_count == len(np.unique(values, return_counts=True)[0]))


def determines_label(profile: ColumnProfile, label: ColumnProfile) -> bool:
    """Whether each category of a text column has one class, in too many rows to be chance."""
    if label.has_more_values_than(profile.distinct_count):
        return False
    values, classes = _select_pairs(profile, label)
    codes = values.astype(np.intp)
    if not len(codes) or not _is_function_of(classes, codes):
        return False
    # By chance, a row would differ from the first of its category with this probability.
    conflict_probability = 1 - np.square(np.bincount(classes) / len(classes)).sum()
    repeat_count = len(codes) - np.count_nonzero(np.bincount(codes))
    return bool(repeat_count * conflict_probability >= MIN_EXPECTED_CONFLICTS)


def _select_pairs(
    profile: ColumnProfile, label: ColumnProfile, step: int = 1
) -> tuple[FloatArray, IntArray]:
    """Return the value and the class of every `step`-th row, if it has both."""
    classes = label.column.categories[0][label.rows][::step]
    if profile.is_numeric:
        values = profile.column.numbers[profile.rows][::step]
    else:
        codes = profile.column.categories[0][profile.rows][::step]
        values = np.where(codes < 0, np.nan, codes)
    has_both = (classes >= 0) & ~np.isnan(values)
    return values[has_both], classes[has_both]


def _is_function_of(values: FloatArray | IntArray, codes: IntArray) -> bool:
    """Whether rows with equal `codes` have equal `values`."""
    value_by_code = np.empty(codes.max(initial=0) + 1)
    value_by_code[codes] = values
    return bool((value_by_code[codes] == values).all())
