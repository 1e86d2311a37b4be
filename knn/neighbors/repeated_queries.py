"""Identical queries, which are searched once even if each needs a result of its own."""

import numpy as np

from knn.array_types import IntArray
from knn.neighbors.ranking import NeighborBatch, SearchSteps, Surplus
from knn.progress import PAIRS_PER_STEP

# A vote takes about as long for each of its voters as this many distances.
WORK_PER_VOTER = 4


def repeat_results(search: SearchSteps, repeat_counts: IntArray) -> SearchSteps:
    """Yield the neighbors of query i of `search` `repeat_counts[i]` times, in bounded batches."""
    completed_count = 0
    for result in search:
        if not isinstance(result, NeighborBatch):
            yield result
            continue
        counts = repeat_counts[completed_count : completed_count + len(result.rows)]
        completed_count += len(counts)
        yield from _repeat_batch(result, counts) if counts.max() > 1 else [result]


def _repeat_batch(neighbors: NeighborBatch, counts: IntArray) -> SearchSteps:
    distances, rows, surplus = neighbors
    surplus_order = surplus.query_indices.argsort(kind="stable")
    lengths = np.bincount(surplus.query_indices, minlength=len(rows))
    starts, sources = lengths.cumsum() - lengths, np.arange(len(rows)).repeat(counts)
    batch_size = max(1, PAIRS_PER_STEP // (WORK_PER_VOTER * (rows.shape[1] + int(lengths.max()))))
    for start in range(0, len(sources), batch_size):
        batch = sources[start : start + batch_size]
        batch_lengths = lengths.take(batch)
        query_indices = np.arange(len(batch)).repeat(batch_lengths)
        offsets = starts.take(batch) - (batch_lengths.cumsum() - batch_lengths)
        entries = surplus_order.take(np.arange(len(query_indices)) + offsets.take(query_indices))
        repeated = Surplus(query_indices, surplus.rows[entries], surplus.distances[entries])
        yield NeighborBatch(distances[batch], rows[batch], repeated)
