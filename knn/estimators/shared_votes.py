"""Votes under `distance_ties="share"`.

A *tier* is a run of neighbors with the same rank key. Its rows vote as equals, with the weight of
its smallest distance. The tier of the k-th neighbor divides the votes that the nearer tiers leave.
A tally thus depends only on each tier's class counts, and not on the order of the rows.

The arithmetic follows `knn.reference.count_votes` operation by operation, to round identically.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn.array_types import BoolArray, FloatArray, IntArray
from knn.estimators.voting import Votes, find_top_classes
from knn.neighbors.ranking import compute_rank_keys


class SurplusVoters(NamedTuple):
    """The rows beyond rank k in the k-th neighbor's tier. An entry represents `counts` rows."""

    query_indices: IntArray
    codes: IntArray
    distances: FloatArray
    counts: IntArray


@dataclass(frozen=True, eq=False)
class SharedVotes(Votes):
    """The votes of the k nearest rows of each query, and of the `surplus` that ties with them."""

    surplus: SurplusVoters

    @cached_property
    def tier_starts(self) -> IntArray:
        """For each neighbor, the rank from 0 at which its tier starts: (queries, k)."""
        keys, starts = compute_rank_keys(self.distances), np.zeros(self.codes.shape, np.intp)
        starts[:, 1:] = (keys[:, 1:] != keys[:, :-1]) * np.arange(1, self.rule.k)
        return np.maximum.accumulate(starts, axis=1)

    @cached_property
    def tier_ids(self) -> IntArray:
        """`tier_starts` as indices into a flattened (queries, k) array."""
        return self.tier_starts + np.arange(0, self.codes.size, self.rule.k)[:, None]

    @cached_property
    def surplus_tier_ids(self) -> IntArray:
        return self.tier_ids[:, -1].take(self.surplus.query_indices)

    @cached_property
    def weights(self) -> FloatArray:
        """The weight of a whole vote in each neighbor's tier: (queries, k)."""
        if self.rule.weights == "uniform":
            return np.ones_like(self.distances)
        minima = self.distances.flatten()
        np.minimum.at(minima, self.tier_ids.ravel(), self.distances.ravel())
        np.minimum.at(minima, self.surplus_tier_ids, self.surplus.distances)
        return self.rule.compute_weights(minima.take(self.tier_ids))

    def compute_unweighted_tally(self) -> FloatArray:
        (query_count, k), class_count = self.codes.shape, self.rule.class_count
        size, surplus = query_count * class_count, self.surplus
        bins = (self.codes + np.arange(0, size, class_count)[:, None]).ravel()
        is_nearer = self.tier_starts < self.tier_starts[:, -1:]
        nearer_tally = np.bincount(bins, (self.weights * is_nearer).ravel(), size)
        surplus_bins = surplus.query_indices * class_count + surplus.codes
        flat_counts = np.bincount(bins, ~is_nearer.ravel(), size)
        flat_counts += np.bincount(surplus_bins, surplus.counts, size)
        counts = flat_counts.reshape(query_count, class_count)
        vote_counts = k - self.tier_starts[:, -1:]
        shared = counts * vote_counts / counts.sum(axis=1, keepdims=True) * self.weights[:, -1:]
        tally: FloatArray = nearer_tally.reshape(counts.shape) + shared
        return tally

    def select_winners(self, is_top_class: BoolArray) -> IntArray:
        winners: IntArray = is_top_class.argmax(axis=1)
        if len(tied := np.flatnonzero(is_top_class.sum(axis=1) > 1)):
            tie_ranks = self._compute_tie_ranks(tied)
            winners[tied] = np.where(is_top_class[tied], tie_ranks, self.rule.k).argmin(axis=1)
        return winners

    def _compute_tie_ranks(self, query_indices: IntArray) -> IntArray:
        """Return (queries, classes) ranks. The first class of the lowest rank wins a tied vote."""
        starts, class_count = self.tier_starts[query_indices], self.rule.class_count
        # A class that has votes but none of the k nearest rows is in the last tier.
        ranks = starts[:, -1].repeat(class_count)
        if self.rule.ties == "nearest":
            bins = self.codes[query_indices] + np.arange(0, len(ranks), class_count)[:, None]
            np.minimum.at(ranks, bins.ravel(), starts.ravel())
        return ranks.reshape(-1, class_count)

    def decide_winners(self) -> tuple[IntArray, BoolArray]:
        votes, classes = self._compact_classes()
        is_top_class = find_top_classes(self._compute_local_tally(votes, classes))
        winners = votes.select_winners(is_top_class)
        return classes[np.arange(len(winners)), winners], is_top_class.sum(axis=1) > 1

    def compute_class_shares(self, codes: IntArray) -> FloatArray:
        votes, classes = self._compact_classes()
        tally = self._compute_local_tally(votes, classes)
        # The sum of `weights` is exactly k in a uniform vote, which a sum of fractions may not be.
        vote_totals = (tally if self.rule.class_weights else self.weights).sum(axis=1)
        shares: FloatArray = (tally * (classes == codes[:, None])).sum(axis=1) / vote_totals
        return shares

    def _compute_local_tally(self, votes: SharedVotes, classes: IntArray) -> FloatArray:
        """Return `compute_tally` for the result of `_compact_classes`: (queries, codes)."""
        return self.rule.apply_class_weights(votes.compute_unweighted_tally(), classes)

    def predict_for_each_k(self) -> IntArray:
        votes, classes = self._compact_classes()
        query_indices, class_count = np.arange(len(self.codes)), votes.rule.class_count
        tally = votes._compute_tally_for_each_k()
        keys = compute_rank_keys(self.rule.apply_class_weights(tally, classes.T[..., None]))
        # A priority holds the tie rank and then the class, so one minimum applies both.
        priorities = votes._compute_tie_ranks(query_indices) * class_count + np.arange(class_count)
        class_priorities = priorities.T[..., None].astype(np.int32)
        top_priorities = np.where(keys == keys.max(axis=0), class_priorities, 2**31 - 1).min(axis=0)
        winners: IntArray = classes[query_indices, top_priorities.T % class_count]
        return winners

    def compute_unweighted_tallies(self, ks: IntArray) -> tuple[FloatArray, IntArray]:
        votes, classes = self._compact_classes()
        return votes._compute_tally_for_each_k()[:, :, ks - 1], classes

    def _compute_tally_for_each_k(self) -> FloatArray:
        """Return the unweighted tally of the first 1, 2, … k neighbors: (classes, queries, k)."""
        size, tier_ids, surplus = self.codes.size, self.tier_ids, self.surplus
        shape = self.rule.class_count, *self.codes.shape
        class_offsets = self.codes.astype(np.intp) * size

        def gather_by_tier(values: NDArray[Any]) -> NDArray[Any]:
            return values.reshape(-1, size).take(tier_ids, axis=1)

        running_tally = np.zeros(shape)  # At each rank, the tally of the ranks before it.
        next_bins = class_offsets + np.arange(1, size + 1).reshape(self.codes.shape)
        running_tally.ravel()[next_bins[:, :-1]] = self.weights[:, :-1]
        running_tally.cumsum(axis=2, out=running_tally)

        counts = np.bincount((class_offsets + tier_ids).ravel(), minlength=running_tally.size)
        surplus_bins = surplus.codes.astype(np.intp) * size + self.surplus_tier_ids
        np.add.at(counts, surplus_bins, surplus.counts)
        counts = gather_by_tier(counts)
        tally: FloatArray = counts * (np.arange(1.0, self.rule.k + 1) - self.tier_starts)
        tally /= counts.sum(axis=0)
        tally *= self.weights
        tally += gather_by_tier(running_tally)
        return tally

    def _compact_classes(self) -> tuple[SharedVotes, IntArray]:
        """If there are many classes, renumber those of each vote from 0, in order.

        Also return the class for each new code, (queries, codes), or -1 where a code is unused.
        """
        (query_count, k), class_count = self.codes.shape, self.rule.class_count
        if class_count <= 2 * k + 8:
            return self, np.broadcast_to(np.arange(class_count), (query_count, class_count))
        queries = np.append(np.arange(query_count).repeat(k), self.surplus.query_indices)
        codes = np.append(self.codes, self.surplus.codes)
        pairs = queries.astype(np.int64) * class_count + codes
        order = pairs.argsort(kind="stable")
        pair_ranks = (np.diff(pairs[order], prepend=-1) > 0).cumsum()
        query_starts = queries[order].searchsorted(np.arange(query_count))
        local_codes = np.empty_like(order)
        local_codes[order] = pair_ranks - pair_ranks[query_starts][queries[order]]
        classes = np.full((query_count, local_codes.max() + 1), -1)
        classes[queries, local_codes] = codes
        return replace(
            self,
            rule=self.rule.create_local_rule(classes.shape[1]),
            codes=local_codes[: self.codes.size].reshape(query_count, k),
            surplus=self.surplus._replace(codes=local_codes[self.codes.size :]),
        ), classes
