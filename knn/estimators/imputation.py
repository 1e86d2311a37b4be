"""The replacement of missing values, fitted on the training rows of a split."""

import numpy as np

from knn.array_types import BoolArray, FloatArray, IntArray
from knn.neighbors.ranking import compute_median
from knn.progress import Steps


def compute_fill_value(present_values: FloatArray, is_ordered: bool) -> float:
    """Return the median, or the mode of a nominal feature's codes."""
    if is_ordered:
        return float(compute_median(present_values))
    return float(np.bincount(present_values.astype(np.intp)).argmax())


def select_imputed_rows(
    X: FloatArray,
    is_imputed: BoolArray | None,
    unordered: BoolArray,
    rows: IntArray,
    training_rows: IntArray,
) -> Steps[FloatArray]:
    """Return `X[rows]`, column-major, with the cells in `is_imputed` imputed from `training_rows`.

    A feature that is missing in all of `training_rows` is constant there, and keeps its values.
    """
    columns = np.empty((X.shape[1], len(rows)))
    for j, column in enumerate(X.T):
        columns[j] = column[rows]
        if is_imputed is not None and (is_missing := is_imputed[rows, j]).any():
            present_values = column[training_rows[~is_imputed[training_rows, j]]]
            if len(present_values):
                columns[j, is_missing] = compute_fill_value(present_values, not unordered[j])
        yield j / len(columns)
    return columns.T
