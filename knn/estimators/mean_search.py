"""From queries to means: a regressor's neighbor search, in bounded steps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn.array_types import FloatArray, IntArray
from knn.estimators.exact_sums import split_into_limbs
from knn.estimators.means import Means, compute_means, compute_shared_means
from knn.estimators.shared_votes import SharedVotes
from knn.estimators.vote_search import GroupResults, fill_outputs, split_votes
from knn.estimators.voting import VotingRule
from knn.neighbors.index import MergedRows, NeighborIndex
from knn.neighbors.ranking import NeighborBatch
from knn.progress import Steps

type MeanReducer = Callable[[Means], Sequence[NDArray[Any]]]
"""Maps a batch of means to arrays whose first axis is the queries."""


def search_means(
    index: NeighborIndex,
    targets: FloatArray,
    rule: VotingRule,
    queries: FloatArray,
    reduce_means: MeanReducer,
    outputs: Sequence[NDArray[Any]],
    own_rows: IntArray | None = None,
) -> Steps[None]:
    """Fill `outputs`, which have a row for each of `queries`, with the results of `reduce_means`.

    own_rows: for leave-one-out, the training row of each query, which its mean must exclude.
    """
    neighbor_count, row_indices = rule.k + (own_rows is not None), np.arange(len(index))
    merged = copy_counts = None
    dropped_rows = own_rows
    if rule.shares_ties:
        merged = yield from index.merge_duplicates(None, neighbor_count)
        sums, copy_counts = (yield from _sum_merged_targets(merged, targets)), merged.copy_counts
        if own_rows is not None:
            # A row that is part of a sum cannot be dropped, so its first copy is dropped instead.
            is_unmerged = copy_counts.take(own_rows) == 1
            dropped_rows = np.where(is_unmerged, own_rows, merged.first_copies.take(own_rows))

    def reduce_batch(neighbors: NeighborBatch, batch: IntArray) -> GroupResults:
        batch_rows = None if dropped_rows is None else dropped_rows.take(batch)
        for indices, votes in split_votes(rule, row_indices, neighbors, copy_counts, batch_rows):
            if isinstance(votes, SharedVotes):
                group_rows = None if own_rows is None else own_rows.take(batch[indices])
                means = compute_shared_means(votes, sums.gather_limbs(votes, group_rows))
            else:
                means = compute_means(votes, targets.take(votes.rows))
            yield indices, reduce_means(means)

    own_targets = None if own_rows is None else targets.take(own_rows)
    source = index if merged is None else merged
    yield from fill_outputs(outputs, source, queries, neighbor_count, own_targets, reduce_batch)


@dataclass(frozen=True, eq=False)
class _MergedTargets:
    """The targets of `merged` as limbs, so that many identical rows cost as little as a few."""

    merged: MergedRows
    row_limbs: list[FloatArray]
    """The target of each training row."""
    sum_limbs: list[FloatArray]
    """For each training row, the sum of the targets of the rows that it represents."""

    def gather_limbs(self, votes: SharedVotes, own_rows: IntArray | None) -> Iterator[FloatArray]:
        """Yield the `voter_limbs` of `compute_shared_means`, without the targets of `own_rows`."""
        voters = np.append(votes.rows, votes.surplus.codes)
        entries, summed_rows, first_copies = self._find_own_sums(votes, own_rows)
        for row_limb, sum_limb in zip(self.row_limbs, self.sum_limbs, strict=True):
            limb = sum_limb.take(voters)
            limb[votes.rows.size + entries] += row_limb[first_copies] - row_limb[summed_rows]
            yield limb

    def _find_own_sums(
        self, votes: SharedVotes, own_rows: IntArray | None
    ) -> tuple[IntArray, IntArray, IntArray]:
        """Return the surplus entries whose sum has an own row, those rows, and their first copy."""
        surplus, first_copies = votes.surplus, self.merged.first_copies
        entries = np.flatnonzero(surplus.counts > 1)
        if own_rows is None:
            return entries[:0], entries[:0], entries[:0]
        rows = own_rows.take(surplus.query_indices.take(entries))
        is_own_sum = first_copies.take(surplus.codes.take(entries)) == first_copies.take(rows)
        is_own_sum &= self.merged.copy_counts.take(rows) != 1
        return entries[is_own_sum], rows[is_own_sum], first_copies.take(rows[is_own_sum])


def _sum_merged_targets(merged: MergedRows, targets: FloatArray) -> Steps[_MergedTargets]:
    row_limbs = yield from split_into_limbs(targets)
    if len(merged.rows) == len(targets):
        return _MergedTargets(merged, row_limbs, row_limbs)
    summing_rows, omitted_rows = np.flatnonzero(merged.copy_counts > 1), merged.copy_counts == 0
    summing_row_by_first_copy = np.zeros(len(targets), np.intp)
    summing_row_by_first_copy[merged.first_copies.take(summing_rows)] = summing_rows
    bins = np.arange(len(targets))
    bins[omitted_rows] = summing_row_by_first_copy.take(merged.first_copies[omitted_rows])
    sum_limbs: list[FloatArray] = []
    for limb in row_limbs:
        yield 0
        sum_limbs.append(np.bincount(bins, limb, len(targets)))
    return _MergedTargets(merged, row_limbs, sum_limbs)
