"""The whole k-nearest-neighbors algorithm, with no optimization. Start reading here.

To classify a query, look up the k most similar training rows and let their labels vote. To predict
a number, average their targets. The rest of the package computes the same results faster, and is
tested against this file.
"""

from collections import Counter, defaultdict
from itertools import groupby
from math import fsum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knn.estimators.classifier import KNNClassifier
from knn.estimators.regressor import Estimator, KNNRegressor
from knn.estimators.voting import MIN_WEIGHTED_DISTANCE
from knn.neighbors.ranking import compute_rank_keys

type Tier = tuple[float, list[int]]
"""A distance, and the rows that vote as equals at that distance."""


def classify(model: KNNClassifier, query: ArrayLike) -> Any:
    """`model` supplies only the training rows, their labels, the metric and the parameters."""
    tiers = find_tiers(model, query)
    votes = count_votes(tiers, model.codes_.tolist(), model.k, model.weights)
    votes = apply_class_weights(votes, model.voting_rule_.class_weights)
    return model.classes_[select_winner(votes, model.ties)]


def regress(model: KNNRegressor, query: ArrayLike) -> float:
    """`model` supplies only the training rows, their targets, the metric and the parameters."""
    tiers = find_tiers(model, query)
    return average_targets(tiers, model.targets_.tolist(), model.k, model.weights)


def find_neighbors(model: Estimator, query: ArrayLike) -> list[tuple[int, float]]:
    """Return the row index and distance of each row that votes, nearest first."""
    # 1. Measure the distance to every row: by default √((x₁ − q₁)² + (x₂ − q₂)² + …).
    #    knn/distance/minkowski.py has the formulas.
    distances: list[float] = model.compute_distances(query).tolist()
    # 2. Sort the rows by distance. The sort is stable, so the earlier row wins a tie.
    keys = round_for_comparison(distances)
    rows = sorted(range(len(distances)), key=lambda row: keys[row])
    # 3. Take the first k or, if ties are shared, every row that is as near as the k-th.
    voters = rows[: model.k]
    if model.distance_ties == "share":
        voters = [row for row in rows if keys[row] <= keys[voters[-1]]]
    return [(row, distances[row]) for row in voters]


def find_tiers(model: Estimator, query: ArrayLike) -> list[Tier]:
    """Return a tier for each neighbor or, if ties are shared, for each rounded distance."""
    distances = dict(find_neighbors(model, query))
    if model.distance_ties == "first":
        return [(distance, [row]) for row, distance in distances.items()]
    keys = dict(zip(distances, round_for_comparison(list(distances.values())), strict=True))
    groups = [list(rows) for _, rows in groupby(distances, keys.get)]
    return [(min(distances[row] for row in rows), rows) for rows in groups]


def count_votes(
    tiers: list[Tier], row_classes: list[int], k: int, weights: str
) -> dict[int, float]:
    # 4. Count the votes for each class. Each row has one, except that the rows of the last tier
    #    divide what is left of the k votes. Without ties, that is one row and one vote.
    *nearer_tiers, (last_distance, last_rows) = tiers
    nearest_distance, remaining_votes = tiers[0][0], k
    votes: dict[int, float] = defaultdict(float)
    for distance, rows in nearer_tiers:
        for code in sorted(row_classes[row] for row in rows):
            votes[code] += compute_weight(distance, nearest_distance, weights)
            remaining_votes -= 1
    last_weight = compute_weight(last_distance, nearest_distance, weights)
    for code, count in sorted(Counter(row_classes[row] for row in last_rows).items()):
        votes[code] += count * remaining_votes / len(last_rows) * last_weight
    return votes


def compute_weight(distance: float, nearest_distance: float, weights: str) -> float:
    """Return the weight of one vote: 1, or 1/distance if the votes are weighted."""
    if weights == "uniform" or distance == 0:
        return 1
    if nearest_distance == 0:  # 1/0 would outweigh every other neighbor.
        return 0
    return 1 / max(distance, MIN_WEIGHTED_DISTANCE)


def apply_class_weights(
    votes: dict[int, float], class_weights: tuple[float, ...]
) -> dict[int, float]:
    # 5. If the classes have weights, multiply each class's votes by its weight.
    #    knn/estimators/class_weights.py has the formula for "balanced".
    if not class_weights:
        return votes
    return {code: total * class_weights[code] for code, total in votes.items()}


def select_winner(votes: dict[int, float], ties: str) -> int:
    # 6. Pick the class with the most votes. `votes` lists the classes by their nearest tier, and
    #    within a tier by label.
    totals = round_for_comparison(list(votes.values()))
    top_classes = [code for code, total in zip(votes, totals, strict=True) if total == max(totals)]
    return top_classes[0] if ties == "nearest" else min(top_classes)


def average_targets(tiers: list[Tier], row_targets: list[float], k: int, weights: str) -> float:
    # Regression replaces steps 4 to 6 with a mean: Σ(weight × target) / Σ weight.
    nearest_distance, remaining_votes = tiers[0][0], k
    nearest_weight = compute_weight(nearest_distance, nearest_distance, weights)
    total = total_weight = 0.0
    for distance, rows in tiers:
        # Only the ratios of the weights matter, and these cannot overflow a product.
        weight = compute_weight(distance, nearest_distance, weights) / nearest_weight
        vote_count = min(len(rows), remaining_votes)
        # `fsum` rounds only once, so the order of the rows cannot change the last digit.
        total += fsum(row_targets[row] for row in rows) * (vote_count / len(rows)) * weight
        total_weight += vote_count * weight
        remaining_votes -= vote_count
    return total / total_weight


def round_for_comparison(values: list[float]) -> list[int]:
    """Return sort keys with about twelve digits, so that 0.3 − 0.2 ties with 0.2 − 0.1."""
    return [int(key) for key in compute_rank_keys(np.array(values, float))]
