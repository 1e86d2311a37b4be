"""The alternatives to compare with. Each imports its library lazily, so that no other loads it."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.comparison import Baseline, Predictions, Predictor
from benchmarks.workloads import Workload
from knn.array_types import BoolArray, FloatArray, IntArray
from knn.neighbors.brute_force import search_brute_force
from knn.neighbors.ranking import compute_rank_keys


def fit_brute_force(workload: Workload) -> Predictor:
    """The exhaustive search of `knn` itself: every distance from every query."""
    model = workload.fit_model()

    def predict(stride: int) -> IntArray:
        index, queries = model.index_, workload.get_queries(stride)
        steps = search_brute_force(index.columns, index.metric, queries, workload.k)
        batches = (batch for batch in steps if isinstance(batch, tuple))
        decide_votes = model.voting_rule_.decide_votes
        votes = (
            decide_votes(model.codes_[indices], distances) for distances, indices, _ in batches
        )
        return np.concatenate([winners for winners, _ in votes])

    return predict


def fit_scipy_tree(workload: Workload) -> Predictor:
    from scipy.spatial import cKDTree

    # Splitting at midpoints is faster here than the default, at medians.
    tree, class_count = cKDTree(workload.X, balanced_tree=False), workload.y.max() + 1

    def predict(stride: int) -> Predictions:
        _, neighbors = tree.query(workload.get_queries(stride), workload.k, workers=-1)
        if workload.targets is not None:
            means: FloatArray = workload.targets.take(neighbors).mean(axis=1)
            return means
        query_count = len(neighbors)
        tally_indices = workload.y.take(neighbors).reshape(query_count, -1)
        tally_indices += np.arange(0, query_count * class_count, class_count)[:, None]
        tally = np.bincount(tally_indices.ravel(), minlength=query_count * class_count)
        winners: IntArray = tally.reshape(-1, class_count).argmax(axis=1)
        return winners

    return predict


def get_sklearn_baselines(*algorithms: str) -> dict[str, Baseline]:
    return {f"scikit-learn, {name}": partial(_fit_sklearn, name) for name in algorithms}


def _fit_sklearn(algorithm: str, workload: Workload) -> Predictor:
    model = _fit_sklearn_model(algorithm, workload, workload.k)
    return lambda stride: model.predict(workload.get_queries(stride))


def fit_sklearn_leave_one_out(workload: Workload) -> Predictor:
    """Predicts (rows, k). `predict(None)` needs one search per k, instead of one fit per row."""

    def predict(stride: int) -> IntArray:
        models = (_fit_sklearn_model("brute", workload, k) for k in range(1, workload.k + 1))
        return np.column_stack([model.predict(None) for model in models])[::stride]

    return predict


def _fit_sklearn_model(algorithm: str, workload: Workload, k: int) -> Any:
    from sklearn.neighbors import KNeighborsClassifier

    model = KNeighborsClassifier(k, algorithm=algorithm, metric=workload.metric, n_jobs=-1)
    return model.fit(workload.X, workload.y)


def find_kth_distance_ties(workload: Workload, queries: FloatArray, max_k: int) -> BoolArray:
    """Where neighbors k and k + 1 are equally far, for k from 1 to `max_k`: (queries, max_k).

    scikit-learn may select either of the two, so its prediction can differ there.
    """
    distances, _ = workload.fit_model().set_params(k=max_k + 1).kneighbors(queries)
    is_tied: BoolArray = np.diff(compute_rank_keys(distances), axis=1) == 0
    return is_tied


def get_javascript_baselines(workload: Workload) -> dict[str, Baseline]:
    """The functions of baselines.js that support `workload`. They run only inside the page."""
    supports_flatbush = workload.metric == "euclidean" and workload.X.shape[1] == 2
    functions = {"Flatbush": "fitFlatbush"} if supports_flatbush else {}
    functions["JavaScript loop"] = "fitLinearScan"
    return {name: partial(_fit_in_javascript, function) for name, function in functions.items()}


def _fit_in_javascript(function_name: str, workload: Workload) -> Predictor:
    import js
    from pyodide.ffi import to_js

    arrays = {
        "points": workload.X,
        "labels": workload.y.astype(np.uint8),
        "slicePoint": workload.slice_point,
        "pixelXs": workload.pixel_centers[0],
        "pixelYs": workload.pixel_centers[1],
    }
    if workload.targets is not None:
        arrays["targets"] = workload.targets
    predict = getattr(js.baselines, function_name)(
        **{key: to_js(array.ravel()) for key, array in arrays.items()},
        k=workload.k,
        classCount=int(workload.y.max()) + 1,
        isManhattan=workload.metric == "manhattan",
        isWeighted=workload.weights == "distance",
    )
    dtype: Any = np.uint8 if workload.targets is None else np.float64
    return lambda stride: np.frombuffer(predict(stride).to_bytes(), dtype)
