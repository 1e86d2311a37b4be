"""Search under any metric: compute the distance from every query to every row."""

import numpy as np

from knn.array_types import FloatArray
from knn.distance.base import FittedMetric
from knn.distance.cosine import DirectionMetric
from knn.neighbors.ranking import SearchSteps, select_neighbors
from knn.progress import PAIRS_PER_STEP


def search_brute_force(
    columns: FloatArray,
    metric: FittedMetric | DirectionMetric,
    queries: FloatArray,
    k: int,
    include_ties: bool = False,
) -> SearchSteps:
    feature_count, row_count = columns.shape
    batch_size = max(1, 4 * PAIRS_PER_STEP // (row_count * min(feature_count + 2, 16)))
    for start in range(0, len(queries), batch_size):
        distances = yield from metric.compute_pairwise(columns, queries[start : start + batch_size])
        rows = np.broadcast_to(np.arange(row_count), distances.shape)
        yield select_neighbors(distances, rows, k, include_ties)
