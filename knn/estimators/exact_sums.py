"""Sums without rounding error, which therefore cannot depend on the order of their terms.

Each term is split into *limbs*, like the digits of a long addition. Limbs are so short that NumPy
adds and subtracts them exactly. Only the total is rounded, once, so it equals `math.fsum`.
"""

import math

import numpy as np

from knn.array_types import FloatArray
from knn.progress import Steps


def split_into_limbs(values: FloatArray) -> Steps[list[FloatArray]]:
    """Return arrays that add up to `values`. In each, a sum of `len(values)` + 2 terms is exact."""
    bit_count = 52 - (len(values) + 2).bit_length()
    limbs, remainders = [], values
    while largest := float(np.abs(remainders).max()):
        unit = max(math.ldexp(1, math.frexp(largest)[1] - bit_count), math.ulp(0))
        limbs.append(np.trunc(remainders / unit) * unit)
        remainders = remainders - limbs[-1]
        yield 0
    return limbs or [values]


def join_limbs(limbs: list[FloatArray]) -> FloatArray:
    """Return the correctly rounded elementwise sum of the one-dimensional `limbs`."""
    if len(limbs) <= 2:  # A single addition rounds once.
        return sum(limbs[1:], limbs[0])
    totals, errors = _add_with_error(limbs[0], limbs[1])
    is_inexact = np.zeros(len(totals), dtype=bool)
    for limb in limbs[2:]:
        totals, error = _add_with_error(totals, limb)
        errors, residual = _add_with_error(errors, error)
        is_inexact |= residual != 0
    totals += errors
    if is_inexact.any():  # These sums have more digits than two floats hold.
        terms = np.array([limb[is_inexact] for limb in limbs]).T
        totals[is_inexact] = list(map(math.fsum, terms.tolist()))
    return totals


def _add_with_error(a: FloatArray, b: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return a + b and its exact rounding error, by the TwoSum algorithm."""
    total = a + b
    rounded_b = total - a
    return total, (a - (total - rounded_b)) + (b - rounded_b)
