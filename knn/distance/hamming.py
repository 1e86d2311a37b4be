"""The Hamming distance: the share of the features in which two rows differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import final

import numpy as np

from knn.array_types import BoolArray, FloatArray
from knn.distance.minkowski import FeatureArrays, reduce_terms
from knn.progress import Steps, run_to_completion


@final
@dataclass(frozen=True, eq=False)
class HammingMetric:
    """Numbers and categories alike are either equal or not, so no scaling applies."""

    unordered: BoolArray

    @property
    def divisors(self) -> FloatArray:
        return np.ones(len(self.unordered))

    def compute_distances(self, points: FloatArray, query: FloatArray) -> FloatArray:
        return run_to_completion(self._compare_features(points.T, query))

    def compute_pairwise(self, columns: FloatArray, queries: FloatArray) -> Steps[FloatArray]:
        """Map `columns`, (features, rows), and `queries`, (n, features), to (n, rows)."""
        return self._compare_features(columns, queries.T[..., None])

    def _compare_features(self, a: FeatureArrays, b: FeatureArrays) -> Steps[FloatArray]:
        feature_count = len(self.unordered)
        dtype = np.min_scalar_type(feature_count)  # Adding bytes is several times faster.
        mismatches = (
            (x != y).view(np.uint8).astype(dtype, copy=False) for x, y in zip(a, b, strict=True)
        )
        counts = yield from reduce_terms(np.add, mismatches)
        return counts / feature_count

    def format_formula(self, point: Sequence[str], query: Sequence[str]) -> str:
        """Write out the distance, given the formatted values of all or the first few features."""
        terms = [f"[{x} ≠ {q}]" for x, q in zip(point, query, strict=True)]
        ellipsis = ["…"] * (len(terms) < len(self.unordered))
        return f"({' + '.join(terms + ellipsis)}) / {len(self.unordered)}"

    def compute_contributions(self, points: FloatArray, query: FloatArray) -> FloatArray:
        """Return each feature's share of the mismatches: (features, points)."""
        is_mismatch = query[:, None] != points.T
        shares: FloatArray = is_mismatch / np.maximum(is_mismatch.sum(axis=0), 1)
        return shares

    def get_unit_outline(self, axes: Sequence[int]) -> None:
        """The rows within a distance fill no area, so there is no outline."""
