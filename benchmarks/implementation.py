"""The `knn` side of each comparison. Each function starts from raw arrays, so fitting is timed."""

from benchmarks.workloads import Workload
from knn import DecisionMap, KNNRegressor, evaluate, prediction_map
from knn.array_types import FloatArray, IntArray
from knn.progress import run_to_completion


def compute_exact_map(workload: Workload) -> IntArray:
    return run_to_completion(_create_map(workload).refine()).winners


def compute_first_draft(workload: Workload) -> IntArray:
    """Refine the map only until every pixel has been painted once."""
    draft = _create_map(workload)
    unpainted_outcome = 2 * draft.voting_rule.class_count
    draft.raster.outcomes.fill(unpainted_outcome)
    for _ in draft.refine():
        if draft.outcomes.max() < unpainted_outcome:
            break
    return draft.winners


def _create_map(workload: Workload) -> DecisionMap:
    (x, y), size = workload.spans, (workload.map_size, workload.map_size)
    return DecisionMap(workload.fit_model(), x, y, size, at=workload.slice_point)


def compute_mean_map(workload: Workload) -> FloatArray:
    assert workload.targets is not None
    model = KNNRegressor(workload.k, workload.metric, weights=workload.weights)
    (x, y), size = workload.spans, (workload.map_size, workload.map_size)
    return prediction_map(model.fit(workload.X, workload.targets), x, y, size)


def predict_queries(workload: Workload) -> IntArray:
    return workload.fit_model().predict(workload.get_queries())


def predict_leave_one_out(workload: Workload) -> IntArray:
    """Each row's predicted class for every k up to `workload.k`: (rows, k)."""
    return evaluate(workload.fit_model(), range(1, workload.k + 1)).predicted.T
