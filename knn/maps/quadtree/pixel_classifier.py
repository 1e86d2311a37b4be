"""Classify the pixels of unresolved cells individually, with the exact distances of `predict`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from knn.array_types import IntArray
from knn.estimators.vote_search import search_votes, split_votes
from knn.estimators.voting import VotingRule
from knn.maps.pixel_grid import PixelGrid
from knn.maps.quadtree.cells import CellBatch, expand_to_positions
from knn.maps.raster import Raster, compute_outcomes
from knn.neighbors.index import NeighborIndex
from knn.progress import PAIRS_PER_STEP


@dataclass(frozen=True, eq=False)
class PixelClassifier:
    """Both public methods paint the same outcomes into `raster`, and yield after each step."""

    index: NeighborIndex
    codes: IntArray
    voting_rule: VotingRule
    grid: PixelGrid
    raster: Raster
    copy_counts: IntArray | None = None
    """From `MergedRows`, if the rule shares ties."""

    def classify_from_candidates(self, cells: CellBatch) -> Iterator[object]:
        """Compute the distance from every pixel of `cells` to each of its cell's candidates."""
        rule, pixels_per_cell = self.voting_rule, cells.cell_size**2
        vote_work = 2 * min(rule.class_count, 4 * rule.k)
        candidate_lists = cells.candidate_lists
        for group in candidate_lists.iter_groups(PAIRS_PER_STEP // pixels_per_cell, vote_work):
            point_indices, is_padding = candidate_lists.pad_group(group)
            # Equal distances rank in training order, so the grouping by class must be undone.
            point_indices = np.sort(np.where(is_padding, len(self.index), point_indices))
            all_columns, all_rows = cells.compute_child_axis_indices(group, 1)
            all_rows = all_rows[: self.grid.distinct_size[1]]
            step_count = 1 + point_indices.size * pixels_per_cell // PAIRS_PER_STEP
            for columns, rows in _split_into_tiles(all_columns, all_rows, step_count):
                queries = self.grid.get_queries(columns[..., None], rows[:, None, :, None])
                neighbors = yield from self.index.find_nearest_among(
                    point_indices, queries, rule.k, rule.shares_ties
                )
                positions = np.array(np.broadcast_arrays(columns, rows[:, None])).reshape(2, -1)
                if rule.shares_ties:  # Such a vote takes about as long as its search.
                    yield None
                for indices, votes in split_votes(rule, self.codes, neighbors, self.copy_counts):
                    self._paint_pixels(positions[:, indices], *compute_outcomes(votes))
                    yield None

    def classify_with_index_search(self, cells: CellBatch, group: IntArray) -> Iterator[object]:
        """Search all training points for each pixel of the cells at the indices `group`."""
        positions = expand_to_positions(cells.compute_child_axis_indices(group, 1))
        positions = positions[:, self.grid.compute_in_bounds_mask(positions, 1)]
        queries = self.grid.get_query_rows(*positions)
        outcomes = np.empty(len(queries), self.raster.outcomes.dtype)
        arguments = self.index, self.codes, self.voting_rule, queries
        yield from search_votes(*arguments, compute_outcomes, [outcomes])
        self._paint_pixels(positions, outcomes)

    def _paint_pixels(self, positions: IntArray, outcomes: IntArray) -> None:
        self.raster.paint_cells(1, positions, outcomes)
        self.raster.final_pixel_count += len(outcomes)


def _split_into_tiles(
    columns: IntArray, rows: IntArray, tile_count: int
) -> Iterator[tuple[IntArray, IntArray]]:
    """About `tile_count` pairs of a column range and a row range, each of at least one pixel."""
    row_ranges = np.array_split(rows, min(len(rows), tile_count))
    tiles_per_row = min(len(columns), -(-tile_count // len(row_ranges)))
    return product(np.array_split(columns, tiles_per_row), row_ranges)
