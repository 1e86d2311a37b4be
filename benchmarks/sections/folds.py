"""Ten folds for every k from one search per fold, compared with scikit-learn's grid search."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.comparison import MismatchError, time_function
from benchmarks.process import run_in_subprocess
from benchmarks.report import ResultRow, SkippedRow
from benchmarks.workloads import OPTDIGITS_SKIP_REASON, Workload, load_optdigits
from knn import evaluate
from knn.array_types import FloatArray

FOLD_COUNT = 10
# scikit-learn averages over folds of unequal sizes, and breaks distance ties its own way.
MAX_ACCURACY_DIFFERENCE = 0.002


def measure_rows() -> Iterator[ResultRow | SkippedRow]:
    if optdigits := load_optdigits():
        yield measure_workload(replace(optdigits, k=50))
    else:
        yield SkippedRow("Ten folds: optdigits", OPTDIGITS_SKIP_REASON)


def measure_workload(workload: Workload) -> ResultRow:
    elapsed_ms, accuracy = run_in_subprocess(time_function, score_folds, workload)
    baseline_ms, expected = run_in_subprocess(time_function, search_grid, workload)
    if (difference := np.abs(accuracy - expected).max()) > MAX_ACCURACY_DIFFERENCE:
        raise MismatchError(f"GridSearchCV differs by {difference:.4f} for {workload.name}.")
    title = f"Ten folds: {workload.name}, k = 1…{workload.k}"
    return ResultRow(title, elapsed_ms, "scikit-learn, GridSearchCV", baseline_ms, min_ratio=20)


def score_folds(workload: Workload) -> FloatArray:
    return evaluate(workload.fit_model(), range(1, workload.k + 1), cv=FOLD_COUNT).accuracy


def search_grid(workload: Workload) -> FloatArray:
    from joblib.externals.loky import get_reusable_executor
    from sklearn.model_selection import GridSearchCV, StratifiedKFold
    from sklearn.neighbors import KNeighborsClassifier

    folds = StratifiedKFold(FOLD_COUNT, shuffle=True, random_state=0)
    model, grid = KNeighborsClassifier(), {"n_neighbors": range(1, workload.k + 1)}
    search = GridSearchCV(model, grid, cv=folds, n_jobs=-1, refit=False).fit(workload.X, workload.y)
    get_reusable_executor().shutdown()  # Idle workers would delay the exit of this subprocess.
    accuracy: FloatArray = search.cv_results_["mean_test_score"]
    return accuracy
