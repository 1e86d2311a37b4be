"""The choice of k: the uncertainty of a score, and the optimism of the highest one.

Nothing here depends on the kind of score, only on each row's *influence*: its first-order
contribution to the sampling error. The influences add up to 0, and their squares to the variance.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from knn.array_types import FloatArray, IntArray
from knn.progress import Steps, report_constant_progress

SELECTION_FOLD_COUNT = 5
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
Z_95, ONE_SIDED_Z_95 = 1.959964, 1.645
# Fitted by simulation, so that under 5% of pure-noise data sets pass. In cross-validation two
# neighbors are right or wrong together, which raises the variance and so the threshold.
HOLDOUT_THRESHOLD, CROSS_VALIDATION_THRESHOLD, THRESHOLD_PER_LOG_K = 3.2, 5.7, 1.2


class ScoreEstimates(NamedTuple):
    values: FloatArray
    standard_errors: FloatArray
    corrected_value: float
    utilities: FloatArray
    """What the choice of k maximizes: a classifier's `values`, or a regressor's negated loss."""
    utility_errors: FloatArray


def estimate_scores(
    score_k: Callable[[int], Steps[tuple[float, FloatArray]]], k_count: int, rows: IntArray
) -> Steps[ScoreEstimates]:
    """`score_k` maps the index of a k to its utility and the influence of each of `rows`.

    For the corrected value, each fifth of the rows is scored at the k that is best on the rest.
    """
    # Multiples of the golden ratio spread any sorted or periodic order evenly over the folds.
    folds = (rows * GOLDEN_RATIO % 1 * SELECTION_FOLD_COUNT).astype(np.intp)
    fold_shares = np.bincount(folds) / len(rows)
    values, variances = np.empty(k_count), np.empty(k_count)
    fold_parts = np.empty((k_count, len(fold_shares)))  # Each row adds up to its k's score.
    for i in range(k_count):
        values[i], influences = yield from report_constant_progress(score_k(i), i / k_count)
        variances[i] = np.square(influences).sum()
        fold_parts[i] = values[i] * fold_shares + np.bincount(folds, influences)
    chosen = find_best_index(values[:, None] - fold_parts)
    corrected_value = float(fold_parts[chosen, np.arange(len(chosen))].sum())
    errors = np.sqrt(variances * count_repetitions(rows))
    return ScoreEstimates(values, errors, corrected_value, values, errors)


def find_best_index(values: FloatArray) -> IntArray:
    """Return the first maximum along axis 0, ignoring rounding errors."""
    maxima = values.max(axis=0)
    indices: IntArray = (values >= maxima - 1e-12 * np.abs(maxima)).argmax(axis=0)
    return indices


def get_evidence_threshold(is_cross_validation: bool, k_count: int) -> float:
    """Return the squared z-score that the best of `k_count` values of k rarely has on noise."""
    threshold = CROSS_VALIDATION_THRESHOLD if is_cross_validation else HOLDOUT_THRESHOLD
    return threshold + THRESHOLD_PER_LOG_K * math.log(k_count)


def count_repetitions(rows: IntArray) -> float:
    """Return how often a row is scored on average. Scoring it again adds little information."""
    return len(rows) / int(np.count_nonzero(np.bincount(rows)))


def compute_interval(value: float, standard_error: float, row_count: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a score in [0, 1]. It has a width even at 0 and 1."""
    has_variance = standard_error > 1e-9
    ratio = Z_95**2 / (value * (1 - value) / standard_error**2 if has_variance else row_count)
    center = (value + ratio / 2) / (1 + ratio)
    radius = math.sqrt(ratio * value * (1 - value) + ratio**2 / 4) / (1 + ratio)
    return max(0.0, center - radius), min(1.0, center + radius)
