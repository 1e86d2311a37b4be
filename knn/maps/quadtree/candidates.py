"""The costs of many cells' candidates as one rectangular array, with reductions by class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from knn.array_types import BoolArray, FloatArray, IntArray
from knn.maps.quadtree.costs import view_as_integers


@dataclass(frozen=True, eq=False)
class CandidateCosts:
    """One array row per cell, with its candidates grouped by class and padded at the end."""

    k: int
    costs: FloatArray
    """The costs from each cell's center: (cells, m). Padding has infinite cost."""
    class_offsets: IntArray
    """Where each class starts in `costs.ravel()`, and the last one ends: (classes + 1, cells)."""

    @classmethod
    def from_parent_counts(cls, k: int, costs: FloatArray, class_counts: IntArray) -> Self:
        """Children inherit their parent's candidates and its `class_counts`: (classes, parents)."""
        class_count, parent_count = class_counts.shape
        offsets_in_row = np.zeros((class_count + 1, 1, parent_count), np.intp)
        class_counts.cumsum(axis=0, out=offsets_in_row[1:, 0])
        row_starts = np.arange(0, costs.size, costs.shape[1]).reshape(-1, parent_count)
        return cls(k, costs, (offsets_in_row + row_starts).reshape(class_count + 1, -1))

    def select_cells(self, cell_indices: IntArray) -> CandidateCosts:
        shifts = (cell_indices - np.arange(len(cell_indices))) * self.costs.shape[1]
        costs = self.costs.take(cell_indices, axis=0)
        return CandidateCosts(self.k, costs, self.class_offsets[:, cell_indices] - shifts)

    def get_class_starts(self, class_indices: IntArray, cell_indices: IntArray) -> IntArray:
        """For each pair of a class and a cell, its first candidate's index in `costs.ravel()`."""
        return self.class_offsets.take(class_indices * len(self.costs) + cell_indices)

    @property
    def is_kth_cost_exact(self) -> bool:
        return int(self.costs.shape[1]) < 4 * self._bucket_count

    @property
    def _bucket_count(self) -> int:
        return max(4 * self.k, 64)

    @cached_property
    def kth_cost(self) -> FloatArray:
        """Each cell's k-th smallest cost or, unless `is_kth_cost_exact`, an upper bound on it."""
        keys, bucket_count = view_as_integers(self.costs), self._bucket_count
        if not self.is_kth_cost_exact:
            # Partitioning a long list is slow. The k-th smallest of any subset is an upper bound,
            # and the bucket minima give a tight one, since few of the k nearest share a bucket.
            length = keys.shape[1] // bucket_count * bucket_count
            keys = keys[:, :length].reshape(len(keys), -1, bucket_count).min(axis=1)
        return np.partition(keys, self.k - 1)[:, self.k - 1].copy().view(self.costs.dtype)

    def count_by_class(self, mask: BoolArray) -> IntArray:
        """Count the true values of `mask` in each class: (cells, m) to (classes, cells)."""
        # `reduceat` has an overhead per segment, so a prefix sum is faster for short segments.
        if mask.shape[1] > 24 * len(self.class_offsets):
            return self.reduce_by_class(np.add, mask.view(np.uint8), 0, dtype=np.int32)
        prefix_sums = np.empty(mask.size + 1, np.int32)
        prefix_sums[0], prefix_sums[1:] = 0, mask.view(np.uint8).ravel()
        totals = np.add.accumulate(prefix_sums, dtype=np.int32, out=prefix_sums)[self.class_offsets]
        return totals[1:] - totals[:-1]

    def reduce_by_class(
        self,
        operation: np.ufunc,
        values: NDArray[Any],
        default: float,
        where: BoolArray | bool = True,
        dtype: DTypeLike | None = None,
    ) -> NDArray[Any]:
        """Reduce (cells, m) to (classes, cells). `default` is for empty or unselected classes."""
        offsets = self.class_offsets
        # The last offset can equal `values.size`, and `reduceat` needs it to be a valid index.
        flat_values = np.concatenate([values.ravel(), np.zeros(1, values.dtype)])
        segments = operation.reduceat(flat_values, offsets.T.ravel(), dtype=dtype)
        by_class = np.ascontiguousarray(segments.reshape(len(values), -1).T[:-1])  # Drop padding.
        return np.where((offsets[1:] > offsets[:-1]) & where, by_class, default)
