"""The order of neighbors: by distance rounded to about twelve digits, then by row index."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn.array_types import FloatArray, IntArray

# A float64 has 52 fraction bits. The remaining 40 hold about twelve significant digits.
DROPPED_BITS = 12
# Distances with equal rank keys have a smaller relative difference than this.
KEY_TOLERANCE = 2.0 ** (DROPPED_BITS - 51)


class Surplus(NamedTuple):
    """The rows beyond rank k that tie with a query's k-th neighbor, as parallel flat arrays."""

    query_indices: IntArray
    rows: IntArray
    distances: FloatArray


NO_SURPLUS = Surplus(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))


class NeighborBatch(NamedTuple):
    """The distances and row indices of neighbors, nearest first: both (queries, k)."""

    distances: FloatArray
    rows: IntArray
    surplus: Surplus = NO_SURPLUS
    """Collected only by a search with `include_ties`."""


type SearchSteps = Iterator[NeighborBatch | float]
"""Yields a batch for the next queries, or a number after a step that completed none."""


def compute_rank_keys(values: FloatArray) -> IntArray:
    """Return integers that sort like the non-negative `values` rounded to about 12 digits.

    Rounding makes 0.1 and 0.3 equally far from 0.2, as they are on paper. The bits of a
    non-negative float sort like the float, so rounding the bits rounds the number.
    """
    keys = values.view(np.int64) + (1 << (DROPPED_BITS - 1))
    keys >>= DROPPED_BITS
    return keys


def argsort_descending(values: FloatArray) -> list[int]:
    """Return the indices of non-negative `values`, largest first. Equal rank keys keep order."""
    order: list[int] = np.argsort(-compute_rank_keys(values), kind="stable").tolist()
    return order


def estimate_kth_upper_bound(values: NDArray[Any], k: int) -> Any:
    """Return the k-th smallest of a sample, which cannot be below the k-th smallest of all."""
    sample = values[:: max(1, int((len(values) / k) ** 0.5))]
    return np.partition(sample, k - 1)[k - 1]


def select_k_smallest(keys: IntArray, k: int) -> IntArray:
    """Return the indices of the `k` smallest of the one-dimensional `keys`, in rank order."""
    indices: IntArray = (keys <= estimate_kth_upper_bound(keys, k)).nonzero()[0]
    return indices[keys[indices].argsort(kind="stable")[:k]]


def select_nearest(distances: FloatArray, k: int) -> IntArray:
    """Map `distances`, (queries, m), to the columns of the nearest, (queries, k), in rank order.

    The earlier column wins a tie, so the columns must be in training order.
    """
    keys, width = compute_rank_keys(distances), distances.shape[1]
    if width > 1 << DROPPED_BITS:
        return np.array([select_k_smallest(query_keys, k) for query_keys in keys])
    # The column index fits in the dropped bits, where it breaks ties and saves an argsort.
    keys <<= DROPPED_BITS
    keys |= np.arange(width)
    keys.partition(k - 1, axis=1)
    return (np.sort(keys[:, :k], axis=1) & ((1 << DROPPED_BITS) - 1)).astype(np.intp)


def select_surplus(distances: FloatArray, nearest: IntArray) -> tuple[IntArray, IntArray]:
    """Return the queries and columns of the distances that tie with the last of `nearest`.

    `nearest` is the result of `select_nearest`, and its own columns are omitted.
    """
    query_indices = np.arange(len(distances))[:, None]
    kth_keys = compute_rank_keys(distances[query_indices, nearest[:, -1:]])
    next_key_bits = (kth_keys << DROPPED_BITS) + (1 << (DROPPED_BITS - 1))
    is_surplus = distances.view(np.int64) < next_key_bits
    is_surplus[query_indices, nearest] = False
    surplus_queries, columns = np.divmod(np.flatnonzero(is_surplus), distances.shape[1])
    return surplus_queries, columns


def select_neighbors(
    distances: FloatArray, rows: IntArray, k: int, include_ties: bool
) -> NeighborBatch:
    """Select from `distances`, (queries, m), to the ascending `rows`, of the same shape."""
    nearest, surplus = select_nearest(distances, k), NO_SURPLUS
    if include_ties:
        tied = select_surplus(distances, nearest)
        surplus = Surplus(tied[0], rows[tied], distances[tied])
    if not rows.flags.c_contiguous:  # `take` would copy a broadcast array.
        indices = np.arange(len(nearest))[:, None], nearest
        return NeighborBatch(distances[indices], rows[indices], surplus)
    flat_indices = nearest + np.arange(0, rows.size, rows.shape[1])[:, None]
    return NeighborBatch(distances.take(flat_indices), rows.take(flat_indices), surplus)


def compute_median(values: FloatArray) -> Any:
    """Reduce the last axis. `np.median` would first import numpy.ma, which stalls a browser."""
    count = values.shape[-1]
    middle = [(count - 1) // 2, count // 2]
    return np.partition(values, middle)[..., middle].mean(axis=-1)
