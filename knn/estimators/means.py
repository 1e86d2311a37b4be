"""The weighted mean of the neighbors' targets, for every k at once.

A regressor's `Votes` have each voter's row index as its code. The arithmetic follows
`knn.reference.average_targets` operation by operation, to round identically.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from knn.array_types import FloatArray, IntArray
from knn.estimators.exact_sums import join_limbs
from knn.estimators.shared_votes import SharedVotes
from knn.estimators.voting import Votes


class Means(NamedTuple):
    """A batch of predictions, with the k nearest rows. Each array is (queries, k)."""

    rows: IntArray
    distances: FloatArray
    for_each_k: FloatArray
    """The prediction from the first 1, 2, … k neighbors."""

    @property
    def values(self) -> FloatArray:
        """The prediction from all k neighbors: (queries,)."""
        return self.for_each_k[:, -1]


def compute_means(votes: Votes, targets: FloatArray) -> Means:
    """Average `targets`, (queries, k), where each neighbor has one whole vote."""
    if votes.rule.weights == "uniform":
        means = targets.cumsum(axis=1) / np.arange(1.0, votes.rule.k + 1)
    else:
        weights = _compute_relative_weights(votes)
        means = (targets * weights).cumsum(axis=1) / weights.cumsum(axis=1)
    return Means(votes.rows, votes.distances, means)


def compute_shared_means(votes: SharedVotes, voter_limbs: Iterable[FloatArray]) -> Means:
    """Average over tiers. `voter_limbs` split the targets of the k nearest, then of the surplus."""
    tier_ids, size = votes.tier_ids, votes.rows.size
    voter_tiers = np.append(tier_ids, votes.surplus_tier_ids)
    # Each of these has a tier's value at the tier's first rank, and 0 at its other ranks.
    sums = join_limbs([np.bincount(voter_tiers, limb, size) for limb in voter_limbs])
    counts = np.bincount(voter_tiers, np.append(np.ones(size), votes.surplus.counts), size)

    weights = _compute_relative_weights(votes)
    vote_counts = np.arange(1.0, votes.rule.k + 1) - votes.tier_starts

    def sum_nearer_tiers(values: FloatArray) -> FloatArray:
        running_totals = np.zeros(weights.shape)
        (values.reshape(weights.shape) * weights)[:, :-1].cumsum(axis=1, out=running_totals[:, 1:])
        return running_totals.take(tier_ids)

    fractions = vote_counts / counts.take(tier_ids)
    totals = sum_nearer_tiers(sums) + sums.take(tier_ids) * fractions * weights
    total_weights = sum_nearer_tiers(counts) + vote_counts * weights
    return Means(votes.rows, votes.distances, totals / total_weights)


def _compute_relative_weights(votes: Votes) -> FloatArray:
    """Divide by the nearest neighbor's weight, since 1/d times a target could overflow."""
    return votes.weights / votes.weights[:, :1]
