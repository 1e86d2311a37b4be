"""Whether a regressor beats the mean by more than chance. It has to pass both of these tests.

Alone, the first is fooled by two outliers that happen to be neighbors, and the second by one that
pulls the mean away from the other rows.
"""

import math

import numpy as np

from knn.array_types import FloatArray
from knn.evaluation.selection import ONE_SIDED_Z_95

# Limits the evidence of a perfect correlation, which two or three rows can have by chance.
MIN_UNEXPLAINED_SHARE = 0.05


def compute_correlation_evidence(deviations: FloatArray, errors: FloatArray) -> float:
    """Return the likelihood ratio statistic of a positive correlation of predicted with actual.

    `deviations` are the actual values less their mean, and `errors` less their predictions.
    """
    predicted = deviations - (errors - errors.mean())
    covariance, variance = float(np.mean(predicted * deviations)), float(np.mean(deviations**2))
    predicted_variance = float(np.mean(predicted**2))
    if covariance <= 0 or predicted_variance <= 1e-20 * variance:  # Constant but for rounding.
        return 0.0
    unexplained_share = 1 - (covariance / variance) * (covariance / predicted_variance)
    return -(len(errors) - 2) * math.log(max(unexplained_share, MIN_UNEXPLAINED_SHARE))


def has_smaller_errors(errors: FloatArray, baseline_errors: FloatArray, repetitions: float) -> bool:
    """A paired test of the squared errors, or of the absolute ones, which a long tail spares."""

    def is_positive(gains: FloatArray) -> bool:
        standard_error = gains.std() * math.sqrt(repetitions / len(gains))
        return bool(gains.mean() > ONE_SIDED_Z_95 * standard_error)

    return is_positive(baseline_errors**2 - errors**2) or is_positive(
        np.abs(baseline_errors) - np.abs(errors)
    )
