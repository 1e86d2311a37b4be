"""The children of the cells that one step splits, with their classification."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn.array_types import BoolArray, IntArray
from knn.maps.quadtree.candidates import CandidateCosts
from knn.maps.quadtree.cell_classification import CellClassification
from knn.maps.quadtree.cells import CellBatch
from knn.maps.quadtree.plane import Level


class ChildCells(NamedTuple):
    """The classified children of a group of parents."""

    level: Level
    positions: IntArray
    parent_point_indices: IntArray
    """The parents' padded candidate lists: (parents, m)."""
    candidates: CandidateCosts
    classification: CellClassification

    def create_batch(self, mask: BoolArray) -> CellBatch | None:
        """The children in `mask` with their retained candidates, or None if there are none."""
        indices = mask.nonzero()[0]
        if not len(indices):
            return None
        inherited = self.parent_point_indices.take(indices % len(self.parent_point_indices), axis=0)
        is_retained = self.classification.is_retained.take(indices, axis=0)
        # No index is out of range; `mode="clip"` is faster than the default bounds check.
        point_indices = inherited.take(is_retained.ravel().nonzero()[0], mode="clip")
        positions = self.positions.take(indices, axis=1)
        class_counts = self.classification.retained_counts.take(indices, axis=1)
        return CellBatch(self.level.cell_size, positions, class_counts, point_indices)

    def get_class_members(self, class_indices: IntArray, cell_indices: IntArray) -> IntArray:
        """For each pair of a cell-local class and a cell, the point index of one candidate."""
        # Child i repeats the list of parent `i % parents`, so the remainder indexes that list.
        starts = self.candidates.get_class_starts(class_indices, cell_indices)
        return self.parent_point_indices.take(starts % self.parent_point_indices.size)

    def find_equidistant_cells(
        self, is_unresolved: BoolArray, parent_lengths: IntArray
    ) -> BoolArray:
        """The unresolved children whose candidates are mostly as far as the k-th neighbor.

        Splitting cannot shorten such a list: a cell of radius 0 would retain it too. Only the
        children that retained over 90% of their parent's candidates are tested.
        """
        lengths = self.classification.retained_counts.sum(axis=0).reshape(-1, len(parent_lengths))
        is_selected: BoolArray = is_unresolved & (lengths > 0.9 * parent_lengths).ravel()
        if len(indices := is_selected.nonzero()[0]):
            candidates = self.candidates.select_cells(indices)
            center_bounds = replace(self.level.bounds, radius=0)
            _, upper_cost = center_bounds.compute_rank_swap_interval(candidates.kth_cost)
            center_lengths = np.count_nonzero(candidates.costs <= upper_cost[:, None], axis=1)
            is_selected[indices] = center_lengths > 0.9 * lengths.take(indices)
        return is_selected
