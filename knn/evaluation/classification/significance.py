"""The tests of whether a classifier beats the baseline by more than chance.

*Evidence* is on the scale of a squared z-score, against labels independent of the features.
"""

import math

import numpy as np

from knn.array_types import FloatArray
from knn.evaluation.classification.metrics import ClassCounts
from knn.evaluation.selection import ONE_SIDED_Z_95

CHERNOFF_EXPONENTS = np.geomspace(1e-4, 1e3, 100)


def compute_prediction_evidence(counts: ClassCounts, is_balanced: bool) -> float:
    """Return -2 log of Chernoff's bound on the probability of so many correct predictions.

    By chance, a prediction is correct as often as its class occurs. Unlike a normal approximation,
    the bound holds for a class of few rows. `is_balanced` weights the classes equally.
    """
    if np.count_nonzero(counts.actual) < 2:
        return 0.0
    # Classes of the same size are merged, since there can be thousands.
    sizes = 1 + np.flatnonzero(np.bincount(counts.actual)[1:])
    predicted = np.bincount(counts.actual, counts.predicted)[sizes]
    correct = np.bincount(counts.actual, counts.correct)[sizes]
    shares, weights = sizes / counts.actual.sum(), sizes.min() / sizes if is_balanced else sizes**0
    exponents = CHERNOFF_EXPONENTS[:, None] * weights
    log_moments = np.logaddexp(np.log1p(-shares), np.log(shares) + exponents)
    return 2 * float((exponents @ correct - log_moments @ predicted).max())


def compute_auc_evidence(auc: float, counts: ClassCounts) -> float:
    """Use the variance of the Mann-Whitney statistic. The factor 2 is exact for two classes."""
    sizes: FloatArray = counts.actual[counts.actual > 0].astype(np.float64)
    variances = (sizes.sum() + 1) / (12 * sizes * (sizes.sum() - sizes))
    return max(0.0, auc - 0.5) ** 2 / float(2 * variances.mean() / len(sizes))


def beats_constant_accuracy(counts: ClassCounts, code: int, repetitions: float) -> bool:
    """McNemar's test against always predicting the class `code`. A perfect score passes."""
    if counts.correct.sum() == counts.actual.sum():
        return True
    wins = counts.correct.sum() - counts.correct[code]
    losses = counts.actual[code] - counts.correct[code]
    return bool(wins - losses > ONE_SIDED_Z_95 * math.sqrt((wins + losses) * repetitions))
