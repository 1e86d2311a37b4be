"""The task of a typed table, which follows its labels as they are entered."""

from dataclasses import replace

from explorer.state.scene import Scene
from knn.parameters import CLASSIFICATION, REGRESSION
from knn.table.model import Table, normalize_text
from knn.table.task_inference import infer_task

PLACEHOLDER_NAMES = {CLASSIFICATION: "class", REGRESSION: "target"}
"""The label's name until the user changes it."""


def infer_label_task(table: Table, label: int) -> str:
    """Like `infer_task`, but the placeholder name of a typed table is no evidence."""
    return infer_task(rename_placeholder(table, label, REGRESSION), label)


def infer_task_after_edit(scene: Scene, table: Table) -> str:
    """Return the task for `table`, an edited version of the table of `scene`."""
    label, task = scene.roles.label, scene.roles.task
    if scene.is_task_chosen or table.last_imported_row:
        return task
    # A built-in or stored scene may have another task than its labels suggest.
    return infer_label_task(table, label) if infer_label_task(scene.table, label) == task else task


def rename_placeholder(table: Table, label: int, task: str) -> Table:
    """Return `table` with the placeholder name of `task`, if its label has the other one."""
    column, name = table.columns[label], PLACEHOLDER_NAMES[task]
    if table.last_imported_row or column.name not in PLACEHOLDER_NAMES.values():
        return table
    if any(normalize_text(each.name) == name for each in table.columns):
        return table
    return table.replace_column(label, replace(column, name=name))
