"""Weigh the measurements of a table, as regression targets, against its columns of classes.

In each function, `columns` are the table's data columns, and `plausible` are those with classes.
"""

from collections.abc import Sequence

from knn.table import column_names
from knn.table.column_names import LabelHint, get_label_hint
from knn.table.profile import ColumnProfile
from knn.table.task_inference import MAX_SPARSE_CLASSES, has_class_codes, is_measurement

MIN_NAMED_ROWS = 4

type Profiles = Sequence[ColumnProfile]


def choose_target(columns: Profiles, plausible: Profiles) -> ColumnProfile | None:
    """Return the measurement that is clearly the label, if there is one."""
    last, hints = columns[-1], {each: get_label_hint(each.name) for each in columns}
    best_hint = max(hints.values())
    named = [each for each in columns if hints[each] == best_hint]
    # A measurement called "target" is the label, but one called "quality" may be a feature.
    if best_hint == LabelHint.EXPLICIT or (best_hint >= LabelHint.COMPOUND and named == [last]):
        return named[0] if len(named) == 1 and is_measurement(named[0]) else None
    if not is_measurement(last) or _has_possible_classes(columns, plausible):
        return None
    return next((each for each in columns if _is_dependent_variable(each, columns)), last)


def _has_possible_classes(columns: Profiles, plausible: Profiles) -> bool:
    """Whether a column of classes could be the label of a table that ends in a measurement."""
    first, is_last_named = columns[0], _has_target_name(columns[-1], columns)
    # In a short table, the classes in the first column need no repeats.
    is_text = not first.is_numeric and not column_names.is_row_name_title(first.name)
    if is_text and not is_last_named:
        return True
    if any(column_names.is_class_name(each.name) for each in columns):
        return True

    def could_be_label(profile: ColumnProfile) -> bool:
        if get_label_hint(profile.name):
            return True
        if column_names.is_attribute_name(profile.name) or profile.is_mostly_empty:
            return False
        if not profile.is_numeric:
            return profile is first or not is_last_named
        if is_last_named or profile.distinct_count == 2:
            return not is_last_named
        has_few_values = len(columns) > 2 or profile.distinct_count <= MAX_SPARSE_CLASSES
        return profile is first and has_few_values

    return any(map(could_be_label, plausible))


def is_contradicted_by_target(label: ColumnProfile, columns: Profiles) -> bool:
    """Whether a measurement is as likely to be the label as `label`, chosen for its position."""
    first, last = columns[0], columns[-1]
    if column_names.is_label_name(label.name):
        return False
    if get_label_hint(label.name) and (label is last or not _has_target_name(last, columns)):
        return False
    if any(_has_target_name(each, columns) and is_measurement(each) for each in columns):
        return True
    if not is_measurement(last):
        return False
    if label is not first:
        return True
    if not label.is_numeric:  # Text that never repeats may name the rows.
        return label.distinct_count == label.present_count >= MIN_NAMED_ROWS
    # A few numbers in the first column may be the levels of an experiment.
    return len(columns) == 2 or (label.table.has_header and not has_class_codes(label))


def add_target_candidates(ranked: Profiles, columns: Profiles) -> Profiles:
    """Return the `ranked` columns of classes, with the likely targets at their ranks."""
    ends_first = (columns[-1], *columns)
    named = [each for each in ends_first if _has_target_name(each, columns)]
    likely = [each for each in dict.fromkeys([*named, columns[-1]]) if is_measurement(each)]
    if columns[0] not in likely and is_measurement(columns[0]):
        ranked = [*ranked[:3], columns[0], *ranked[3:]]
    if not ranked or not likely:
        return [*likely, *ranked]
    best = ranked[0]
    is_count = best.is_numeric and best.distinct_count > 2 and best is not columns[0]
    is_weak = likely[0] in named or is_count or column_names.is_attribute_name(best.name)
    rank = 0 if is_weak and not column_names.is_class_name(best.name) else 1
    return [*ranked[:rank], *likely[:3], *ranked[rank:]]


def list_numeric_labels(columns: Profiles) -> Profiles:
    """Return the likely labels if the task is known to be regression. They may have few values."""
    numeric = [each for each in reversed(columns) if each.is_numeric]
    if not numeric:
        return []
    named = [each for each in numeric if get_label_hint(each.name) == LabelHint.EXPLICIT]
    named = named or [each for each in numeric if _has_target_name(each, columns)]
    if numeric[0] is columns[-1] and column_names.is_label_name(numeric[0].name):
        return numeric[:1]
    return named or (numeric[:1] if numeric[0] is columns[-1] else numeric)


def _has_target_name(profile: ColumnProfile, columns: Profiles) -> bool:
    return column_names.is_target_name(profile.name) or _is_dependent_variable(profile, columns)


def _is_dependent_variable(profile: ColumnProfile, columns: Profiles) -> bool:
    """Whether a column is a measurement called "y". With "x" and more, it is a coordinate."""
    if profile.name.casefold() != "y" or not is_measurement(profile):
        return False
    return len(columns) == 2 or all(each.name.casefold() != "x" for each in columns)
