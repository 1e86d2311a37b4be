"""Renames a column or a class in the test file too, which would otherwise no longer match."""

from dataclasses import replace

import numpy as np

from explorer.state.scene import Scene
from knn import InputError
from knn.progress import Steps
from knn.table.alignment import CategoryEncoder, match_columns
from knn.table.model import Table, normalize_text


def rename_test_column(scene: Scene, index: int, name: str) -> Scene:
    """Rename the match of column `index`. A column that has that `name` gets the old one."""
    if not scene.test_file or not (table := scene.test_file.table).has_header:
        return scene
    if (matched_index := _find_test_column(scene, table, index)) is None:
        return scene
    old_name = table.columns[matched_index].name
    for j, column in enumerate(table.columns):
        if j == matched_index or normalize_text(column.name) == normalize_text(name):
            new_name = name if j == matched_index else old_name
            table = table.replace_column(j, replace(column, name=new_name))
    return replace(scene, test_file=scene.test_file._replace(table=table))


def rename_test_class(scene: Scene, old_name: str, new_name: str) -> Steps[Scene]:
    if not scene.test_file:
        return scene
    table, label = scene.test_file.table, scene.table.columns[scene.roles.label]
    if (index := _find_test_column(scene, table, scene.roles.label)) is None:
        return scene
    encoder = CategoryEncoder([old_name], label, table.columns[index], scene.table.decimal)
    rows = np.flatnonzero((yield from encoder.encode_rows(np.arange(len(table)))) == 0)
    if not len(rows):
        return scene
    column = yield from table.columns[index].replace_cells(rows, [new_name], table.decimal)
    table = table.replace_column(index, column)
    return replace(scene, test_file=scene.test_file._replace(table=table))


def _find_test_column(scene: Scene, table: Table, index: int) -> int | None:
    """Return the index in `table` of the match of the scene's column `index`, if it has one."""
    try:
        match = match_columns(scene.table, scene.roles, scene.data, table).get(index)
    except InputError:
        return None
    return next((j for j, column in enumerate(table.columns) if column is match), None)
