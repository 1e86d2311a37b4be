"""The seeded data and settings that every implementation receives."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from knn import KNNClassifier
from knn.array_types import FloatArray, IntArray

K_BY_POINT_COUNT = {9: 3, 60: 3, 300: 5, 1_000: 15, 10_000: 15, 100_000: 15}
# The distance between adjacent class centers, in standard deviations. The classes overlap.
CLASS_SPACING = 3.5
OPTDIGITS_SKIP_REASON = "set KNN_TEST_DATA to the directory of published data sets"


@dataclass(frozen=True, eq=False)
class Workload:
    """Fit on `X` and the class codes `y`. Then classify `X_test` or, if it is None, a map."""

    name: str
    X: FloatArray
    y: IntArray
    k: int = 15
    metric: str = "euclidean"
    weights: str = "uniform"
    ties: str = "nearest"
    X_test: FloatArray | None = None
    map_size: int = 512
    targets: FloatArray | None = None
    """If given, the map shows the mean of these instead of a class."""

    def fit_model(self) -> KNNClassifier:
        model = KNNClassifier(self.k, self.metric, weights=self.weights, ties=self.ties)
        return model.fit(self.X, self.y)

    @cached_property
    def spans(self) -> FloatArray:
        """The map's ((x0, x1), (y0, y1)): a square around the data, with a margin."""
        low, high = self.X[:, :2].min(axis=0), self.X[:, :2].max(axis=0)
        center, half_width = (low + high) / 2, 0.55 * (high - low).max()
        return np.column_stack([center - half_width, center + half_width])

    @cached_property
    def slice_point(self) -> FloatArray:
        """Supplies the map's values for the features after the first two."""
        means: FloatArray = self.X.mean(axis=0)
        return means

    @cached_property
    def pixel_centers(self) -> FloatArray:
        """The x of each pixel column, and the y of each pixel row: (2, map_size)."""
        (first, last), size = self.spans.T[..., None], self.map_size
        centers: FloatArray = first + (np.arange(size) + 0.5) * (last - first) / size
        return centers

    @cached_property
    def _pixel_queries(self) -> FloatArray:
        return np.stack(np.meshgrid(*self.pixel_centers), axis=-1)

    def get_queries(self, stride: int = 1) -> FloatArray:
        """Every `stride`-th test row, or row of pixels: (queries, features)."""
        queries = self._pixel_queries if self.X_test is None else self.X_test
        return queries[::stride].reshape(-1, self.X.shape[1])


def generate_clusters(
    point_count: int, class_count: int = 3, feature_count: int = 2, seed: int = 0
) -> tuple[FloatArray, IntArray]:
    """Gaussian classes centered on a circle in the first two features. The others are noise."""
    y = np.arange(point_count) % class_count
    X = np.random.default_rng(seed).standard_normal((point_count, feature_count))
    radius, angles = CLASS_SPACING / 2 / np.sin(np.pi / class_count), 2 * np.pi * y / class_count
    X[:, 0] += radius * np.cos(angles)
    X[:, 1] += radius * np.sin(angles)
    return X, y


def create_map_workload(point_count: int) -> Workload:
    k = K_BY_POINT_COUNT[point_count]
    return Workload(f"{point_count:,} points, k = {k}", *generate_clusters(point_count), k=k)


def create_regression_workload(point_count: int) -> Workload:
    """The points of `create_map_workload`, with a noisy wave as their targets."""
    workload = create_map_workload(point_count)
    x, y = workload.X.T
    noise = np.random.default_rng(1).normal(scale=0.3, size=point_count)
    return replace(workload, targets=np.sin(2 * x) + y + noise)


def shuffle_labels(workload: Workload) -> Workload:
    """Random labels put class boundaries all over the map."""
    y = np.random.default_rng(0).permutation(workload.y)
    return replace(workload, name=f"{len(y):,} points, mixed classes", y=y)


def create_collinear_workload(point_count: int, metric: str) -> Workload:
    """Points on a line whose direction makes many distances tie over whole areas of the map."""
    rng = np.random.default_rng(0)
    x = rng.random(point_count)
    # Manhattan's unit circle has diagonal sides, and Chebyshev's has axis-parallel sides.
    X = np.column_stack([x, x if metric == "manhattan" else np.zeros(point_count)])
    name = f"{point_count:,} points on a line, {metric.title()}"
    return Workload(name, X, rng.integers(3, size=point_count), 15, metric)


def create_batch_workload(row_count: int, feature_count: int, query_count: int) -> Workload:
    name = f"{row_count:,} × {feature_count}, {query_count:,} queries"
    X, y = generate_clusters(row_count, feature_count=feature_count)
    X_test, _ = generate_clusters(query_count, feature_count=feature_count, seed=1)
    return Workload(name, X, y, k=5, ties="lowest-label", X_test=X_test)


def load_optdigits() -> Workload | None:
    """Alpaydin and Kaynak's handwritten digits, which are not part of this repository."""
    directory = os.environ.get("KNN_TEST_DATA")
    paths = [Path(directory or "", "published", f"optdigits.{split}") for split in ("tra", "tes")]
    if not directory or not all(path.exists() for path in paths):
        return None
    train, test = (np.loadtxt(path, delimiter=",") for path in paths)
    X, y = train[:, :-1].copy(), train[:, -1].astype(np.intp)
    return Workload("optdigits", X, y, k=5, ties="lowest-label", X_test=test[:, :-1].copy())
