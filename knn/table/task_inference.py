"""Tell a label of classes from a measurement, and describe a label that does not suit its task."""

from knn.formatting import quote_text
from knn.parameters import CLASSIFICATION, REGRESSION
from knn.table import column_names
from knn.table.identifiers import is_identifier
from knn.table.model import Table
from knn.table.profile import ColumnProfile

TYPICAL_MAX_CLASSES, MAX_FRACTIONAL_CLASSES = 20, 10
MAX_SPARSE_CLASSES, MIN_ROWS_PER_CLASS = 5, 3
"""More than MAX_SPARSE_CLASSES values are classes only if they average MIN_ROWS_PER_CLASS rows."""


def infer_task(table: Table, label: int) -> str:
    return REGRESSION if is_measurement(ColumnProfile(table, label)) else CLASSIFICATION


def is_measurement(profile: ColumnProfile) -> bool:
    """Whether a column's numbers are amounts, as opposed to the names of classes."""
    if not profile.is_numeric or not profile.has_more_values_than(1 + profile.is_integral):
        return False
    has_many_values = profile.has_more_values_than(TYPICAL_MAX_CLASSES)
    if has_many_values and (not profile.is_integral or profile.is_mostly_distinct):
        return True
    if column_names.is_class_name(profile.name):
        return False
    if not profile.is_integral:
        return profile.is_mostly_distinct or profile.has_more_values_than(MAX_FRACTIONAL_CLASSES)
    if has_class_codes(profile):
        is_count = profile.distinct_count > 2 * TYPICAL_MAX_CLASSES
        if is_count and not column_names.is_label_name(profile.name):
            return True
        return profile.distinct_count > 3 and profile.is_mostly_distinct
    max_class_count = max(MAX_SPARSE_CLASSES, profile.present_count // MIN_ROWS_PER_CLASS)
    return has_many_values or profile.is_mostly_distinct or profile.distinct_count > max_class_count


def has_class_codes(profile: ColumnProfile) -> bool:
    """Whether a numeric column has every integer from 0 or 1 up to its maximum, and no other."""
    low, high = profile.numbers.min(), profile.numbers.max()
    return profile.is_integral and low in (0, 1) and bool(high - low + 1 == profile.distinct_count)


def describe_label_problem(table: Table, index: int, task: str = CLASSIFICATION) -> str | None:
    """Return a warning if column `index` does not appear to suit `task`."""
    profile = ColumnProfile(table, index)
    name = quote_text(profile.name)
    if task == REGRESSION:
        if not profile.is_numeric or not column_names.is_key_name(profile.name):
            return None
        problem = "looks like an identifier" if is_identifier(profile) else None
        return problem and f"{name} {problem}. Choose a measurement as the label."
    if not (problem := describe_class_problem(profile)):
        return None
    remedy = "Choose a column of classes as the label"
    return f"{name} {problem}. {remedy}{', or predict it as a number' * is_measurement(profile)}."


def describe_class_problem(profile: ColumnProfile) -> str | None:
    """Return why a column does not appear to hold classes, as a phrase that follows its name."""
    if not profile.present_count:
        return "is empty"
    if is_identifier(profile) and profile.is_mostly_distinct:
        return "looks like an identifier: nearly every row has its own value"
    if is_measurement(profile):
        return "looks like a measurement, but each of its values is read as a class"
    if profile.has_more_values_than(TYPICAL_MAX_CLASSES) and profile.is_mostly_distinct:
        return "looks like an identifier: most rows have their own value"
    return None
