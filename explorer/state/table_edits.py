"""Edits of the table and its roles. Rows and columns are indices in the table.

Each is a generator of steps, because on a large table it takes many frames.
"""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from explorer.state.defaults import fit_window_to_data, reconcile_scene
from explorer.state.scene import NEUTRAL_THRESHOLD, Scene, attach_dataset
from explorer.state.typed_task import infer_task_after_edit, rename_placeholder
from explorer.state.view_edits import DataPosition, get_axis_values, snap_to_level
from knn import InputError
from knn.array_types import IntArray
from knn.dataset import Feature, format_number
from knn.io.limits import PAGE_LIMITS
from knn.progress import Steps
from knn.table.diagnostics import check_targets
from knn.table.inference import infer_roles_in_steps
from knn.table.model import Cell, Table
from knn.table.roles import ColumnRoles
from knn.table.task_inference import describe_label_problem, infer_task


def set_table(scene: Scene, table: Table, keeps_function: bool = False) -> Steps[Scene]:
    PAGE_LIMITS.check_size(row_count=len(table), column_count=len(table.columns))
    name = scene.function_name if keeps_function else ""
    edited = replace(scene, table=table, synthetic_config=None, function_name=name)
    return rebuild_scene(edited, scene.features)


def set_roles(scene: Scene, roles: ColumnRoles) -> Steps[Scene]:
    if not roles.features:
        raise InputError("At least one feature has to stay.")
    if roles.label != scene.roles.label:
        scene = replace(scene, classes=(), chosen_threshold=NEUTRAL_THRESHOLD)
    if roles.task != scene.roles.task:
        scene = _reset_task_settings(scene, roles)
    edited = yield from rebuild_scene(replace(scene, roles=roles), scene.features)
    is_same_target = (roles.label, roles.task) == (scene.roles.label, scene.roles.task)
    return fit_window_to_data(edited) if edited.has_target_axis and not is_same_target else edited


def _reset_task_settings(scene: Scene, roles: ColumnRoles) -> Scene:
    """Drop what applies only to the previous task. A test file is matched by the label's name."""
    table = scene.table
    if not scene.test_file:
        table = rename_placeholder(table, roles.label, roles.task)
    return replace(
        scene, table=table, classes=(), score_name="", shows_error=False, synthetic_config=None
    )


def set_features(scene: Scene, columns: Set[int]) -> Steps[Scene]:
    if scene.roles.label in columns:  # An earlier event has made it the label.
        raise InputError("That feature is no longer there.")
    return set_roles(scene, replace(scene.roles, features=tuple(sorted(columns))))


def rebuild_scene(scene: Scene, previous_features: Mapping[int, Feature]) -> Steps[Scene]:
    """Derive the data set, query and axes again after `scene.table` or `scene.roles` changed."""
    scene = yield from attach_dataset(scene)
    check_class_count(len({*scene.classes, *scene.data.classes}))
    return (yield from reconcile_scene(_remap_query(scene, previous_features)))


def check_class_count(class_count: int) -> None:
    if class_count > (limit := PAGE_LIMITS.max_classes):
        raise InputError(f"That makes {class_count:,} classes; the page takes up to {limit}.")


def _remap_query(scene: Scene, previous_features: Mapping[int, Feature]) -> Scene:
    """Convert query values from the level indices of `previous_features` to those of `scene`.

    Indices are 1-based, and a category that `scene` no longer has becomes NaN. A number is set
    aside while its column is text, as it is for a moment when a header is typed into a row.
    """
    query, suspended = list(scene.query), dict(scene.suspended_query)
    for column, feature in scene.features.items():
        previous, levels = previous_features.get(column), feature.levels
        if previous is None or previous.levels == levels:
            continue
        if not previous.levels:
            suspended[column] = query[column]
        if not levels:
            query[column] = suspended.pop(column, math.nan)
        else:
            category = previous.format_value(query[column])
            query[column] = levels.index(category) + 1.0 if category in levels else math.nan
    return replace(scene, query=tuple(query), suspended_query=tuple(suspended.items()))


def select_columns(scene: Scene, columns: Sequence[int]) -> Scene:
    """Return `scene` with only `columns`, in that order, and no data set. The label must stay."""
    new_index = {column: index for index, column in enumerate(columns)}

    def remap_pairs[T](pairs: Sequence[tuple[int, T]]) -> tuple[tuple[int, T], ...]:
        return tuple((new_index[column], value) for column, value in pairs if column in new_index)

    roles = replace(
        scene.roles,
        label=new_index[scene.roles.label],
        features=tuple(new_index[j] for j in scene.roles.features if j in new_index),
        ordinal_levels=remap_pairs(scene.roles.ordinal_levels),
    )
    return replace(
        scene,
        table=replace(scene.table, columns=tuple(scene.table.columns[j] for j in columns)),
        roles=roles,
        query=tuple(scene.query[j] for j in columns),
        suspended_query=remap_pairs(scene.suspended_query),
        axes=tuple(new_index[j] for j in scene.axes if j in new_index),
        dataset=None,
    )


def infer_usable_roles(table: Table, label: int | None) -> Steps[ColumnRoles]:
    """The default roles for `label`, or for the inferred label, if the page can show them."""
    if label is not None:
        yield from check_label_column(table, ColumnRoles(label, (), task=infer_task(table, label)))
    roles = yield from infer_roles_in_steps(table, label)
    yield from check_label_column(table, roles)
    return roles


def check_label_column(table: Table, roles: ColumnRoles) -> Steps[None]:
    if roles.is_regression:
        check_targets(table, roles)
        return
    column, limit = table.columns[roles.label], PAGE_LIMITS.max_classes
    yield from column.categorize_in_steps()
    if (class_count := len(column.categories[1])) > limit:
        remedy = describe_label_problem(table, roles.label) or "The knn command line takes more."
        raise InputError(
            f"{column.name} has {class_count:,} classes, and the page takes {limit}. {remedy}"
        )


def add_point(scene: Scene, position: DataPosition, label: str | float) -> Steps[Scene]:
    """Append a row at `position`. Its other features are those of the query.

    On a target axis, `position` also gives the target, and `label` is ignored.
    """
    values = {j: scene.query[j] for j in scene.roles.features} | get_axis_values(scene, position)
    cells = _convert_to_cells(scene, values)
    cells[scene.roles.label] = position[1] if scene.has_target_axis else label
    return _set_row_cells(scene, len(scene.table), cells)


def move_point(scene: Scene, point_index: int, position: DataPosition) -> Steps[Scene]:
    cells = _convert_to_cells(scene, get_axis_values(scene, position))
    if scene.has_target_axis:
        cells[scene.roles.label] = position[1]
    return _set_row_cells(scene, int(scene.data.table_row_indices[point_index]), cells)


def relabel_row(scene: Scene, row: int, label: str | float) -> Steps[Scene]:
    text = label if isinstance(label, str) else format_number(label)
    if scene.table.columns[scene.roles.label].format_cells(np.array([row])) == [text]:
        return scene
    return (yield from _set_row_cells(scene, row, {scene.roles.label: label}))


def delete_rows(scene: Scene, rows: int | IntArray) -> Steps[Scene]:
    table = yield from scene.table.delete_rows(rows)
    return (yield from set_table(scene, table, keeps_function=True))


def enter_cells(scene: Scene, first_row: int, block: Mapping[int, Sequence[str]]) -> Steps[Scene]:
    """Enter typed or pasted text from `first_row` down, and fit the window to the result.

    `block` maps column indices to equally long lists of cells.
    """
    table = yield from scene.table.replace_block(first_row, block)
    label = scene.roles.label
    if label in block and (task := infer_task_after_edit(scene, table)) != scene.roles.task:
        roles = replace(scene.roles, task=task)
        edited = _reset_task_settings(replace(scene, table=table, roles=roles), roles)
        return fit_window_to_data((yield from rebuild_scene(edited, scene.features)))
    edited = yield from set_table(scene, table)
    if label in block and not scene.is_regression:
        # A corrected typo leaves no class behind, and neither do a blank sheet's placeholders.
        labels = set(edited.table.columns[label].categories[1])
        previous_labels = set(scene.table.columns[label].categories[1])
        has_placeholders = not previous_labels and not labels <= set(scene.classes)
        unused = (set(scene.classes) if has_placeholders else previous_labels) - labels
        edited = replace(edited, classes=tuple(c for c in edited.classes if c not in unused))
    plotted_columns = {*scene.axes, label} if edited.has_target_axis else set(scene.axes)
    has_moved_points = bool(block.keys() & plotted_columns) or len(edited.data) > len(scene.data)
    return fit_window_to_data(edited) if has_moved_points else edited


def _set_row_cells(scene: Scene, row: int, cells: dict[int, Cell]) -> Steps[Scene]:
    table = yield from scene.table.replace_row_cells(row, cells)
    return (yield from set_table(scene, table, keeps_function=True))


def _convert_to_cells(scene: Scene, values: dict[int, float]) -> dict[int, Cell]:
    """Convert feature values to cells: for a text feature, the nearest level's text."""
    cells: dict[int, Cell] = {}
    for column, value in values.items():
        levels = scene.features[column].levels
        cells[column] = levels[snap_to_level(value, levels) - 1] if levels else value
    return cells
