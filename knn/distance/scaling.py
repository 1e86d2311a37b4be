"""Feature scaling: each feature's differences are divided by a measure of its spread."""

import math

import numpy as np

from knn.array_types import FloatArray
from knn.errors import InputError
from knn.progress import PAIRS_PER_STEP, Steps

# Dividing a difference of valid values by a smaller spread could overflow.
MIN_DIVISOR = 1e-205
# Unless a scaled value is nonzero and below this, differences can be squared without underflow.
MIN_SQUARABLE_VALUE = 1e-130
# Unless a divisor is below this, scaled differences can be squared without overflow.
MIN_SQUARABLE_DIVISOR = 1e-50


def fit_divisors(columns: FloatArray, scale: str) -> Steps[FloatArray]:
    """Map `columns`, (features, rows), to one divisor per feature, whatever the order of the rows.

    Under scaling, a constant feature gets infinity, which makes every difference in it 0.
    """
    divisors = np.ones(len(columns))
    for feature, column in enumerate(columns if scale != "none" else ()):
        low, high = float(column.min()), float(column.max())
        if low == high:
            divisors[feature] = np.inf
        elif scale == "minmax":
            divisors[feature] = high - low
        else:
            divisors[feature] = yield from _compute_standard_deviation(column, low, high)
        if divisors[feature] < MIN_DIVISOR:
            raise _create_spread_error(feature, divisors[feature])
        yield feature / len(columns)
    return divisors


def _compute_standard_deviation(column: FloatArray, low: float, high: float) -> Steps[float]:
    # Scaling by a power of two is exact. It puts the values in [0, 1], where squares are safe.
    _, exponent = math.frexp(max(high - low, MIN_DIVISOR))
    values = column - low
    values *= 2.0**-exponent
    values -= _sum_in_any_order(values.copy()) / len(values)
    yield 0
    variance = _sum_in_any_order(np.square(values, out=values)) / len(values)
    return math.ldexp(math.sqrt(variance), exponent)


def _sum_in_any_order(values: FloatArray) -> float:
    """Sum `values` in [0, 1], with the same result for every permutation. Overwrites `values`.

    Adding and subtracting `offset` rounds each value to a grid so coarse that their sum is exact.
    The remainders are then summed on a finer grid (Demmel and Nguyen's reproducible summation).
    """
    count_bits = len(values).bit_length() + 1
    total, rounded = 0.0, np.empty_like(values)
    for offset in 2.0**count_bits, 2.0 ** (2 * count_bits - 53):
        np.add(values, offset, out=rounded)
        rounded -= offset
        total += float(rounded.sum())
        values -= rounded
    return total


def has_unsquarable_values(columns: FloatArray, divisors: FloatArray) -> Steps[bool]:
    """Whether the square of a scaled difference could underflow or overflow.

    Raises InputError for a feature whose values are too close together for any arithmetic.
    """
    is_unsquarable = bool(divisors.min() < MIN_SQUARABLE_DIVISOR)
    limits = np.where(np.isinf(divisors), 0, MIN_SQUARABLE_VALUE * divisors)[:, None]
    block_size = max(1, PAIRS_PER_STEP // columns.shape[1])
    for start in range(0, len(columns), block_size):
        magnitudes = np.abs(columns[start : start + block_size])
        is_tiny = (magnitudes < limits[start : start + block_size]) & (magnitudes > 0)
        for feature in (start + np.flatnonzero(is_tiny.any(axis=1))).tolist():
            if 0 < (spread := np.ptp(columns[feature])) < MIN_DIVISOR:
                raise _create_spread_error(feature, spread)
            is_unsquarable = True
        yield 0
    return is_unsquarable


def _create_spread_error(feature: int, spread: float) -> InputError:
    return InputError(
        f"The feature at index {feature} has a spread of {spread:.3g}, but distances need at "
        f"least {MIN_DIVISOR:g}; multiply its values by a large number, or leave it out."
    )
