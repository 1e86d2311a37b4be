"""Which rows vote and which are held out, under the scene's evaluation method."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.state.scene import NewRows, Scene
from knn import InputError
from knn.dataset import Dataset
from knn.evaluation.methods import EvaluationMethod, split_holdout_in_steps
from knn.plot.points import UNKNOWN_CLASS, PointSplit
from knn.progress import Steps
from knn.table.alignment import Queries, align_queries


@dataclass(frozen=True, eq=False)
class RowSplit:
    """The result of `split_rows`. A point index is an index into `points`."""

    method: EvaluationMethod
    test_file: NewRows | None
    training: Dataset
    """The rows that vote in the map, the answer and the predictions."""
    points: Dataset
    """The plotted rows: those of `Scene.data`, then every row of a test file that is in use."""
    point_split: PointSplit | None = None
    """None if every point votes."""
    test_queries: Queries | None = None
    error_message: str = ""
    """Why `method` cannot split the rows. All of them then vote."""

    @property
    def first_scored_point(self) -> int:
        """The offset that converts `Scores.rows` to point indices."""
        return self.point_split.first_scored_point if self.point_split else 0

    def find_training_row(self, point_index: int) -> int | None:
        """The inverse of `get_point_index`. None if that point does not vote."""
        if self.point_split is None:
            return point_index
        rows = np.flatnonzero(self.point_split.training_points == point_index)
        return int(rows[0]) if len(rows) else None

    def get_point_index(self, training_row: int) -> int:
        split = self.point_split
        return int(split.training_points[training_row]) if split else training_row


def split_rows(scene: Scene, drag_start: RowSplit | None = None) -> Steps[RowSplit]:
    """Split `scene.data`. During a drag, the assignment of rows stays that of `drag_start`."""
    data, method = scene.data, scene.evaluation
    unsplit = RowSplit(method, scene.test_file, data, data)
    try:
        if method.name == "test-file":
            queries = drag_start.test_queries if drag_start else None
            queries = queries or (yield from align_test_file(scene))
            return (yield from _append_test_rows(unsplit, queries))
        if "test_size" not in (arguments := method.get_arguments()) or not len(data):
            return unsplit
        point_split = drag_start.point_split if drag_start else None
        if not (point_split and drag_start and len(drag_start.points) == len(data)):
            targets = data.codes if data.targets is None else data.targets
            point_split = PointSplit(*(yield from split_holdout_in_steps(targets, **arguments)))
        return (yield from _hold_out_rows(unsplit, point_split))
    except InputError as error:
        return replace(unsplit, error_message=str(error))


def set_test_file(scene: Scene, test_file: NewRows) -> Steps[Scene]:
    """Return `scene` evaluated on `test_file`. Raises InputError if no row can be scored."""
    method = scene.evaluation._replace(name="test-file")
    scene = replace(scene, evaluation=method, test_file=test_file)
    yield from align_test_file(scene)
    return scene


def align_test_file(scene: Scene) -> Steps[Queries]:
    """Encode the test file like `scene.data`. Raises InputError if no row can be scored."""
    if scene.test_file is None:
        raise InputError("Choose a test file: a table with the same columns, the label included.")
    if not len(scene.data):
        raise InputError("There are no labeled rows to learn from yet.")
    name, table, _ = scene.test_file
    rows = np.arange(len(table))
    queries = yield from align_queries(scene.table, scene.roles, scene.data, table, rows)
    if not (queries.actual >= 0).any():
        raise InputError(
            f"{name} cannot be a test file: no row has both its features and a label in the "
            f"column {scene.data.label}."
        )
    return queries


def _hold_out_rows(unsplit: RowSplit, point_split: PointSplit) -> Steps[RowSplit]:
    points, training_rows = unsplit.points, point_split.training_points
    if points.is_imputed is not None:  # A held-out row is plotted where it is scored.
        points = yield from points.select_rows_in_steps(np.arange(len(points)), training_rows)
    training = yield from unsplit.training.select_rows_in_steps(training_rows)
    held_out_rows = points.table_row_indices[point_split.held_out_points]
    training = replace(training, held_out_row_indices=held_out_rows)
    return replace(unsplit, training=training, points=points, point_split=point_split)


def _append_test_rows(unsplit: RowSplit, queries: Queries) -> Steps[RowSplit]:
    """A test row that is not scored, or lacks a feature, has NaN there and so is not drawn."""
    assert unsplit.test_file
    data, table, is_labeled = unsplit.training, unsplit.test_file.table, queries.actual >= 0
    test_points, point_count = len(data) + queries.rows[is_labeled], len(data) + len(table)
    test_columns = dict(zip(queries.feature_indices, queries.X.T, strict=True))
    columns = np.empty((len(data.features), point_count))
    for j, column in enumerate(columns):
        column[: len(data)], column[len(data) :] = data.X[:, j], np.nan
        if j in test_columns:
            column[test_points] = test_columns[j][is_labeled]
        yield j / len(columns)
    codes = np.pad(data.codes, (0, len(table)))
    codes[test_points] = np.minimum(queries.actual[is_labeled], len(data.classes))
    classes = data.classes + (UNKNOWN_CLASS,) * (len(queries.classes) > len(data.classes))
    row_numbers = np.concatenate([data.row_numbers, table.row_numbers])
    points = Dataset(
        data.features, columns.T, codes, classes, data.label, np.arange(point_count), row_numbers
    )
    if data.targets is not None and queries.targets is not None:
        targets = np.pad(data.targets, (0, len(table)), constant_values=data.targets[0])
        targets[test_points] = queries.targets[is_labeled]
        points = replace(points, targets=targets)
    point_split = PointSplit(np.arange(len(data)), test_points, first_scored_point=len(data))
    return replace(unsplit, points=points, point_split=point_split, test_queries=queries)
