"""Edits of whole columns: adding, deleting and renaming them, and changing their roles."""

import csv
import io
import math
from dataclasses import replace
from itertools import count

import numpy as np

from explorer.state import table_edits
from explorer.state.defaults import fit_window_to_data
from explorer.state.renames import rename_test_column
from explorer.state.scene import Scene
from explorer.state.typed_task import infer_label_task
from knn import InputError
from knn.formatting import format_list
from knn.io.limits import PAGE_LIMITS
from knn.parameters import REGRESSION, TASKS
from knn.progress import Steps
from knn.table.model import Column, normalize_text
from knn.table.roles import find_labeled_rows
from knn.validation import validate_choice

MIN_TYPED_ROWS = 2


def add_column(scene: Scene) -> Steps[Scene]:
    """Add a feature that is 0 in every row: before the label if that is last, else at the end."""
    table, end = scene.table, len(scene.table.columns)
    PAGE_LIMITS.check_size(row_count=len(table), column_count=end + 1)
    names = {column.name for column in table.columns}
    name = next(name for n in count(end) if (name := f"x{n}") not in names)
    table = table.replace_column(end, Column.from_numbers(name, np.zeros(len(table))))
    roles = replace(scene.roles, features=(*scene.roles.features, end))
    scene = replace(scene, table=table, roles=roles, query=(*scene.query, math.nan))
    index = end - (roles.label == end - 1)
    return _keep_columns(scene, [*range(index), end, *range(index, end)])


def can_delete_column(scene: Scene, column: int) -> bool:
    return column != scene.roles.label and scene.roles.features != (column,)


def delete_column(scene: Scene, column: int) -> Steps[Scene]:
    if not can_delete_column(scene, column):
        raise InputError("The label and at least one feature have to stay.")
    return _keep_columns(scene, [j for j in range(len(scene.table.columns)) if j != column])


def _keep_columns(scene: Scene, columns: list[int]) -> Steps[Scene]:
    """No level changes, so the query needs no remapping."""
    scene = replace(table_edits.select_columns(scene, columns), synthetic_config=None)
    return table_edits.rebuild_scene(scene, previous_features={})


def rename_column(scene: Scene, index: int, name: str) -> Steps[Scene]:
    columns = scene.table.columns
    other_names = [
        normalize_text(column.name) for column in columns if column is not columns[index]
    ]
    if not name.strip() or normalize_text(name) in other_names:
        raise InputError("Give each column a name of its own.")
    table = scene.table.replace_column(index, replace(columns[index], name=name.strip()))
    return table_edits.set_table(rename_test_column(scene, index, name.strip()), table)


def set_label_column(scene: Scene, label: int) -> Steps[Scene]:
    """Keep the chosen features. A typed table that used all of its columns goes on doing so."""
    table, previous = scene.table, scene.roles
    roles = replace(previous, label=label, task=infer_label_task(table, label))
    yield from table_edits.check_label_column(table, roles)
    features = tuple(j for j in previous.features if j != label)
    uses_all_columns = len(previous.features) == len(table.columns) - 1
    # An empty column would leave no row complete.
    has_labels = not len(table) or find_labeled_rows(table, previous).any()
    if not features or (not table.last_imported_row and uses_all_columns and has_labels):
        features = tuple(sorted({*features, previous.label} - {label}))
    scene, roles = replace(scene, is_task_chosen=False), replace(roles, features=features)
    return fit_window_to_data((yield from table_edits.set_roles(scene, roles)))


def set_task(scene: Scene, task: str) -> Steps[Scene]:
    validate_choice("task", task, TASKS)
    roles = replace(scene.roles, task=task)
    yield from table_edits.check_label_column(scene.table, roles)
    edited = yield from table_edits.set_roles(replace(scene, is_task_chosen=True), roles)
    return fit_window_to_data(edited)


def find_typed_target(scene: Scene) -> int | None:
    """Return the last feature of a typed table that has numbers in it and no label in any row."""
    table, roles, last = scene.table, scene.roles, scene.roles.features[-1]
    if table.last_imported_row or len(roles.features) < 2 or len(table) < MIN_TYPED_ROWS:
        return None
    has_numbers = (
        not scene.features[last].levels and not np.isnan(table.columns[last].numbers).all()
    )
    return last if has_numbers and not find_labeled_rows(table, roles).any() else None


def predict_typed_target(scene: Scene) -> Steps[Scene]:
    """Make that column a regression target, and delete the empty label column."""
    if (target := find_typed_target(scene)) is None:
        return scene
    edited = yield from set_task((yield from set_label_column(scene, target)), REGRESSION)
    if scene.table.columns[scene.roles.label].text_mask.any():
        return edited
    return (yield from delete_column(edited, scene.roles.label))


def format_levels(levels: tuple[str, ...]) -> str:
    """Separate `levels` by commas, with quotes around any that holds a comma."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(levels)
    return text.getvalue()


def set_level_order(scene: Scene, index: int, text: str | None) -> Steps[Scene]:
    """Put a text column's levels in the order that `text` lists or, if None, in no order."""
    column, orders = scene.table.columns[index], dict(scene.roles.ordinal_levels)
    orders.pop(index, None)
    if text is not None:
        try:
            words = next(csv.reader([text], skipinitialspace=True), [])
        except csv.Error:
            raise InputError(f"The words of {column.name} are too long to put in order.") from None
        levels = {normalize_text(word): word.strip() for word in words if word.strip()}
        if missing := [name for name in column.categories[1] if normalize_text(name) not in levels]:
            raise InputError(f"The order of {column.name} lacks {format_list(missing)}.")
        if levels:
            orders[index] = tuple(levels.values())
    roles = replace(scene.roles, ordinal_levels=tuple(sorted(orders.items())))
    edited = yield from table_edits.set_roles(scene, roles)
    return fit_window_to_data(edited) if index in scene.axes else edited
