"""Bounds on how distances and costs change between a cell's center and any of its pixels."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from knn.array_types import FloatArray, IntArray
from knn.maps.quadtree.costs import CostFunction


class CostDifferenceBound(NamedTuple):
    """Within a cell, the difference of two candidates' costs changes by at most `max_change`.

    This holds for candidates whose cost at the center is at least `min_cost`. Both are (cells,).
    """

    min_cost: FloatArray
    max_change: FloatArray


@dataclass(frozen=True, eq=False)
class CellBounds:
    cost_function: CostFunction
    radius: float
    """The largest distance from a cell's center to one of its pixels."""
    absolute_error: float
    """A computed distance d is within `absolute_error + relative_error * d` of the exact one."""
    relative_error: float
    """Includes the tolerance within which two distances rank as equal."""
    difference_bound: CostDifferenceBound | None = None

    def select_cells(self, cell_indices: IntArray) -> CellBounds:
        if self.difference_bound is None:
            return self
        selected = CostDifferenceBound(*(values[cell_indices] for values in self.difference_bound))
        return replace(self, difference_bound=selected)

    def compute_distance_margin(self, distance: FloatArray) -> FloatArray:
        """How far a pixel's distance to a point can be from `distance`, the center's.

        By the triangle inequality it is `radius`. The other terms cover numerical error.
        """
        constant_margin = self.radius + self.absolute_error + self.relative_error * self.radius
        return self.relative_error * distance + constant_margin

    def compute_rank_swap_interval(self, cost: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The center costs between which a candidate can swap ranks with one at `cost`: (cells,).

        Two distances each change by at most one margin, so they keep their order at every pixel
        if they are more than two margins apart at the center. Likewise, two costs keep their
        order if they are further apart than their difference can change.
        """
        compute_cost, exponent = self.cost_function.compute_cost, self.cost_function.exponent
        distance = self.cost_function.compute_distance(cost)
        separation = 2 * self.compute_distance_margin(distance)
        lower_cost = compute_cost((distance - separation) * (distance > separation))
        upper_cost = compute_cost(distance + separation)
        if self.difference_bound is None:
            return lower_cost, upper_cost
        # An error in a distance d changes its cost by the error times the slope, p * d^(p - 1).
        # Four costs are involved: those of two candidates, at the center and at the pixel.
        distance_error = self.absolute_error + self.relative_error * (distance + separation)
        cost_error = 4 * distance_error * exponent * (distance + 2 * separation) ** (exponent - 1)
        max_change = self.difference_bound.max_change + cost_error
        max_change[cost < self.difference_bound.min_cost] = np.inf
        return np.maximum(lower_cost, cost - max_change), np.minimum(upper_cost, cost + max_change)

    def add_difference_bound(
        self, costs: FloatArray, kth_cost: FloatArray, extents: FloatArray, points: FloatArray
    ) -> CellBounds:
        """A copy with tighter intervals for cells that are far from their candidates.

        The radius assumes that one distance can grow while another shrinks. Far from a cluster,
        all distances to it change at nearly the same rate, so their differences barely change.
        `costs` is (cells, m), `extents` (3, 2, split, parents), and `points` (3, parents, m).
        """
        # The radius already ranks candidates below `min_cost` before the k-th. Omitting them
        # prevents one outlier among the neighbors from enlarging the bounding box of the rest.
        min_cost, _ = self.compute_rank_swap_interval(kth_cost)
        points = _omit_points_below(min_cost, costs, points)
        bounding_box = np.array([points[:2].min(axis=2), points[:2].max(axis=2)])
        offsets = extents - bounding_box[:, None, :, None]
        if self.cost_function.p == np.inf:
            max_change = _compute_max_chebyshev_change(offsets, points[2].max(axis=1))
        else:
            max_change = _compute_max_change(offsets, self.cost_function)
        return replace(self, difference_bound=CostDifferenceBound(min_cost, max_change.ravel()))


def _omit_points_below(min_cost: FloatArray, costs: FloatArray, points: FloatArray) -> FloatArray:
    """Omit the padding, and the points whose cost is below `min_cost` in all sibling cells.

    An omitted point is replaced by a copy of a retained one, which keeps the array rectangular.
    """
    is_below = (costs < min_cost[:, None]).reshape(-1, *points.shape[1:]).all(axis=0)
    is_omitted = is_below | np.isinf(points[2])
    retained_point = points[:, np.arange(len(is_omitted)), is_omitted.argmin(axis=1), None]
    return np.where(is_omitted, retained_point, points)


def _compute_max_change(offsets: FloatArray, cost_function: CostFunction) -> FloatArray:
    """Bound the change of any cost difference within each child: (split, split, parents).

    `offsets` is (2 ends of the bounding box, 3 cell coordinates, 2 axes, split, parents).
    Along one axis, points at a and b contribute |x − a|ᵖ − |x − b|ᵖ to their cost difference.
    That is monotonic in x, and its slope grows as the interval from a to b widens. It therefore
    changes most at an edge of the cell, with a and b at the ends of the box. The axes add up,
    and the slice costs are constant.
    """
    low_end_terms, high_end_terms = cost_function.compute_cost(offsets)
    differences = low_end_terms - high_end_terms
    changes = np.abs(differences[::2] - differences[1]).max(axis=0)  # Both edges against center.
    magnitudes = (low_end_terms + high_end_terms).max(axis=0)
    rounding_errors = 16 * cost_function.p * np.finfo(offsets.dtype).eps * magnitudes
    x_changes, y_changes = changes + rounding_errors
    max_change: FloatArray = y_changes[:, None] + x_changes
    return max_change


def _compute_max_chebyshev_change(offsets: FloatArray, max_slice_costs: FloatArray) -> FloatArray:
    """As `_compute_max_change`, for p = inf: 0 where one axis dominates, and otherwise inf.

    An axis dominates if its smallest offset between cell and box is at least every other term.
    Every cost is then the offset along that axis, so all costs change by the same amount.
    """
    min_x, min_y = np.maximum(offsets.min(axis=(0, 1)), -offsets.max(axis=(0, 1)))
    max_x, max_y = np.maximum(np.abs(offsets).max(axis=(0, 1)), max_slice_costs)
    has_dominant_axis = (min_x >= max_y[:, None]) | (min_y[:, None] >= max_x)
    max_change: FloatArray = np.where(has_dominant_axis, 0, np.inf).astype(offsets.dtype)
    return max_change
