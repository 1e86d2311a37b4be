"""The marks on the rows that an evaluation got wrong."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knn.array_types import IntArray
from knn.evaluation.classification.scores import Scores
from knn.plot.points import (
    MAX_MARKER_COUNT,
    PointLayout,
)


class ErrorSelection(NamedTuple):
    """The `scores` of the plotted rows, and one of their `ks`."""

    scores: Scores
    k: int
    confusion_cell: tuple[int, int] | None = None
    """The actual and predicted class codes of the rows to emphasize."""


@dataclass(frozen=True, eq=False)
class ErrorOverlay:
    """Rings around the misclassified rows, and halos behind those of one confusion matrix cell."""

    ring_positions: list[list[float]]
    halo_positions: list[list[float]]
    radius: float


def build_error_overlay(layout: PointLayout, errors: ErrorSelection) -> ErrorOverlay:
    scores, k, cell = errors
    is_visible = np.zeros(len(layout.data), dtype=bool)
    is_visible[layout.visible_row_indices] = True

    def sample_positions(rows: IntArray) -> list[list[float]]:
        rows = rows + (layout.split.first_scored_point if layout.split else 0)
        rows = rows[is_visible[rows]]
        rows = rows[:: 1 + len(rows) // MAX_MARKER_COUNT]
        positions: list[list[float]] = layout.pixels[:, rows].T.tolist()
        return positions

    halo_positions = []
    if cell:
        is_in_cell = (scores.actual == cell[0]) & (scores.get_predictions(k) == cell[1])
        halo_positions = sample_positions(scores.rows[is_in_cell])
    ring_positions = sample_positions(scores.misclassified(k))
    return ErrorOverlay(ring_positions, halo_positions, layout.radius + 3.5)
