"""Infer which columns are features, and why the others are excluded."""

from collections.abc import Collection, Sequence

from knn.errors import InputError
from knn.formatting import format_list, quote_text
from knn.parameters import REGRESSION
from knn.progress import Steps, run_to_completion, scale_progress
from knn.table.dependence import determines_label, is_label_copy
from knn.table.identifiers import is_identifier, is_sequence
from knn.table.label_inference import infer_label
from knn.table.model import Table
from knn.table.pixel_columns import find_pixel_columns
from knn.table.profile import ColumnProfile
from knn.table.roles import ColumnRoles
from knn.table.task_inference import infer_task

MAX_CATEGORIES, MAX_CATEGORIES_OF_SHORT_TABLE, MIN_ROWS_PER_CATEGORY = 60, 5, 3
LABEL_COPY, LABEL_PROXY = "a copy of the label", "a proxy for the label"
FREE_TEXT, NOT_CHOSEN = "free text", "not chosen"


def infer_roles(table: Table, label: int | None = None) -> ColumnRoles:
    """Return the default roles. Raise AmbiguousLabelError if `label` is needed but not given."""
    return run_to_completion(infer_roles_in_steps(table, label))


def infer_roles_in_steps(table: Table, label: int | None) -> Steps[ColumnRoles]:
    check_table_usable(table)
    if label is None:
        label = yield from scale_progress(infer_label(table), 0, 0.5)
    task = infer_task(table, label)
    features = yield from scale_progress(infer_features(table, label, task), 0.5, 1)
    return ColumnRoles(label, features, impute_missing=True, task=task)


def infer_features(
    table: Table, label: int, task: str, ordinal_indices: Collection[int] = ()
) -> Steps[tuple[int, ...]]:
    """Return the informative columns and `ordinal_indices`, with the nominal columns last.

    Of a table of images, all pixels are features, even the constant ones, and nothing else is.
    """
    if not ordinal_indices and (pixel_columns := (yield from find_pixel_columns(table, label))):
        return pixel_columns
    others = [j for j in range(len(table.columns)) if j != label and j not in ordinal_indices]
    reasons = yield from _find_exclusion_reasons(table, others, label)

    def is_nominal(index: int) -> bool:
        return index not in ordinal_indices and not table.columns[index].is_numeric

    if task == REGRESSION and all(reasons.values()) and not ordinal_indices:
        # The x of a curve is often evenly spaced, like row numbers.
        reasons |= {j: None for j in others if is_sequence(ColumnProfile(table, j))}
    # Doubtful columns are used only if there is no other feature.
    for accepted_reason in (None, LABEL_PROXY, LABEL_COPY, FREE_TEXT):
        if features := [*ordinal_indices, *(j for j in others if reasons[j] == accepted_reason)]:
            return tuple(sorted(features, key=lambda j: (is_nominal(j), j)))
    phrases = [f"{quote_text(table.columns[j].name)} is {reasons[j]}" for j in reasons]
    raise InputError(f"No column can be a feature: {format_list(phrases)}.")


def check_table_usable(table: Table) -> None:
    if not table.valid_row_mask.any():
        line, reason = table.invalid_rows[0] if table.invalid_rows else (1, "it is empty")
        raise InputError(f"No row can be used. Line {line} is broken: {reason}.")
    if len(table.columns) < 2:
        raise InputError("Only one column was found; a table needs a label and a feature.")


def find_excluded_columns(table: Table, roles: ColumnRoles) -> dict[int, str]:
    """Return each unused column's reason, as a phrase that can follow "it is"."""
    return run_to_completion(find_excluded_columns_in_steps(table, roles))


def find_excluded_columns_in_steps(table: Table, roles: ColumnRoles) -> Steps[dict[int, str]]:
    unused = sorted(set(range(len(table.columns))) - {roles.label, *roles.features})
    reasons = yield from _find_exclusion_reasons(table, unused, roles.label)
    return {index: reason or NOT_CHOSEN for index, reason in reasons.items()}


def _find_exclusion_reasons(
    table: Table, indices: Sequence[int], label: int
) -> Steps[dict[int, str | None]]:
    label_profile, reasons = ColumnProfile(table, label), {}
    for index in indices:
        reasons[index] = _get_exclusion_reason(ColumnProfile(table, index), label_profile)
        yield len(reasons) / len(indices)
    return reasons


def _get_exclusion_reason(profile: ColumnProfile, label: ColumnProfile) -> str | None:
    """Return why a column is not a feature by default, or None if it is one."""
    if profile.column.declared_role:
        return "metadata" if profile.column.declared_role == "metadata" else "another label"
    if profile.is_mostly_empty:
        return "mostly empty" if profile.present_count else "empty"
    if profile.is_numeric and profile.word_count > max(2, 0.1 * profile.present_count):
        return "a mix of numbers and words"
    if profile.row_count > 1 and not profile.has_more_values_than(1):
        return "constant"
    if is_identifier(profile):
        return "an identifier"
    if is_label_copy(profile, label):
        return LABEL_COPY
    if profile.is_numeric:
        return None
    if not _has_few_categories(profile):
        return FREE_TEXT
    return LABEL_PROXY if determines_label(profile, label) else None


def _has_few_categories(profile: ColumnProfile) -> bool:
    limit = max(MAX_CATEGORIES_OF_SHORT_TABLE, profile.present_count // MIN_ROWS_PER_CATEGORY)
    return profile.distinct_count <= min(limit, MAX_CATEGORIES, profile.present_count - 1)
