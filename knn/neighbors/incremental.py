"""Distances from a query that moves within a slice or a plane, as the pointer does on the page.

Under a Minkowski metric, the fixed features contribute the same amount to each such query, and the
index caches it. Adding the axes to that amount changes the order of summation, so the result is
an estimate whose last bits may differ from the exact distance. On any other plane, Euclidean
distances are estimated from the rows' cached positions in its `PlaneFrame`.
"""

from dataclasses import dataclass, replace

import numpy as np

from knn.array_types import BoolArray, FloatArray, IntArray
from knn.distance.minkowski import UNDERFLOW_DISTANCE, MinkowskiMetric
from knn.neighbors.index import NeighborIndex, get_fixed_features
from knn.neighbors.plane_frame import bound_absolute_error, bound_relative_error, compute_norms
from knn.neighbors.ranking import KEY_TOLERANCE, compute_rank_keys, estimate_kth_upper_bound
from knn.progress import Steps, run_to_completion, tune_allocator
from knn.projection import Plane

# The relative amount by which each term can make two orders of summation differ.
ERROR_PER_TERM = 2.0**-51
# Powers and roots add no more error than this many terms.
POWER_ERROR_TERMS = 16
# Recomputing more feature values than this takes longer than checking which rows need it.
MAX_UNCHECKED_VALUES = 20_000
# As a share of a typical distance. The page rounds a query's values, which moves it off its plane.
MAX_RELATIVE_RESIDUAL = 0.01


@dataclass(frozen=True, eq=False)
class DistanceEstimates:
    """The approximate distance from `query` to every row of `index`."""

    index: NeighborIndex
    query: FloatArray
    values: FloatArray
    is_exact: bool
    absolute_error: float = 0.0
    """Of an estimate on a plane, in addition to its relative error."""

    def exclude_row(self, row: int) -> DistanceEstimates:
        """Return a copy in which `row` is never a candidate."""
        values = self.values.copy()
        values[row] = np.inf
        return replace(self, values=values)

    @property
    def _relative_error(self) -> float:
        projection_error = bound_relative_error(len(self.query)) if self.absolute_error else 0
        return ERROR_PER_TERM * (len(self.query) + POWER_ERROR_TERMS) + projection_error

    def add_tolerance(self, values: FloatArray) -> FloatArray:
        """Return the largest estimate whose exact value can rank with, or before, `values`."""
        return values * (1 + 2 * (KEY_TOLERANCE + self._relative_error)) + UNDERFLOW_DISTANCE

    def compute_exact_distances(self, rows: IntArray) -> FloatArray:
        """Return the distances of a few `rows`, which are far faster to gather if they ascend."""
        if self.is_exact:
            return self.values[rows]
        points = self.index.columns.take(rows, axis=1).T
        return self.index.minkowski_metric.compute_distances_dense(points, self.query)

    def select_candidates(self, k: int) -> tuple[IntArray, FloatArray]:
        """Return all rows as near as the k-th, perhaps more, and distances that rank exactly.

        An estimate is recomputed only if its error interval spans two keys. That is rare with few
        features, so even thousands of tied rows cost little.
        """
        threshold = self.add_tolerance(estimate_kth_upper_bound(self.values, k))
        rows = np.flatnonzero(self.values < threshold + 3 * self.absolute_error)
        distances = self.values[rows]
        if self.is_exact:
            return rows, distances
        if (
            self.absolute_error
        ):  # It can exceed any share of a small distance, so all need checking.
            threshold = self.add_tolerance(np.partition(distances, k - 1)[k - 1])
            rows = rows[distances < threshold + 3 * self.absolute_error]
            return rows, self.compute_exact_distances(rows)
        error = distances * self._relative_error + UNDERFLOW_DISTANCE
        lowest_keys = compute_rank_keys(np.maximum(distances - error, 0))
        is_ambiguous = lowest_keys != compute_rank_keys(distances + error)
        is_ambiguous &= distances > 0  # A sum of zeros is exact.
        if np.count_nonzero(is_ambiguous) * len(self.query) > MAX_UNCHECKED_VALUES:
            is_ambiguous &= self._find_near_ties(distances, k)
        if is_ambiguous.any():
            distances[is_ambiguous] = self.compute_exact_distances(rows[is_ambiguous])
        return rows, distances

    def _find_near_ties(self, distances: FloatArray, k: int) -> BoolArray:
        """Mark the estimates that could tie with another one, at rank k or before."""
        order = distances.argsort(kind="stable")
        ascending = distances.take(order)
        limits = self.add_tolerance(ascending)
        is_near_next = (ascending[1:] <= limits[:-1]) & (ascending[:-1] <= limits[k - 1])
        is_near_tie = np.zeros(len(distances), bool)
        is_near_tie[order[:-1][is_near_next]] = is_near_tie[order[1:][is_near_next]] = True
        return is_near_tie


def estimate_distances(
    index: NeighborIndex,
    query: tuple[float, ...],
    axes: tuple[int, ...],
    plane: Plane | None = None,
) -> Steps[DistanceEstimates]:
    """Reuse the work on `plane`, or else on the slice along `axes`, where the metric allows it."""
    tune_allocator(index.X.size)
    metric, point = index.metric, np.array(query, np.float64)
    is_euclidean = isinstance(metric, MinkowskiMetric) and metric.p == 2
    if (
        plane
        and is_euclidean
        and (estimates := (yield from _estimate_on_plane(index, point, plane)))
    ):
        return estimates
    if plane or not axes or not isinstance(metric, MinkowskiMetric):
        distances = yield from index.compute_distances_in_steps(point)
        return DistanceEstimates(index, point, distances, is_exact=True)
    fixed_features = get_fixed_features(query, axes)
    terms = [metric.scale_difference(j, index.columns[j] - query[j]) for j in axes]
    if fixed_features:
        terms.append((yield from index.compute_slice_distances(fixed_features)).copy())
    distances = yield from metric.reduce_differences(terms)
    # Neither a sum of two terms nor a maximum depends on the order.
    is_exact = len(query) == len(axes) <= 2 or metric.p == np.inf
    return DistanceEstimates(index, point, distances, is_exact)


def _estimate_on_plane(
    index: NeighborIndex, query: FloatArray, plane: Plane
) -> Steps[DistanceEstimates | None]:
    """Return None if `query` is so far from `plane` that the estimates would rule out few rows."""
    frame, rows = yield from index.project_rows(plane)
    position, (residual,) = run_to_completion(frame.project_points(query[:, None]))
    reach = float(compute_norms(position.ravel(), 2))
    error = 2 * bound_absolute_error(frame.metric, plane, reach) + UNDERFLOW_DISTANCE
    terms = [*(rows.coordinates - position), rows.residuals]
    distances = yield from frame.metric.reduce_differences(map(np.abs, terms))
    if residual > error + MAX_RELATIVE_RESIDUAL * distances[:: 1 + len(distances) // 100].mean():
        return None
    # By the triangle inequality, ignoring the query's residual changes a distance by at most that.
    return DistanceEstimates(index, query, distances, False, error + float(residual))
