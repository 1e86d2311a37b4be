"""Time implementations and check that their results agree, natively or inside the page."""

from collections.abc import Callable, Mapping
from time import perf_counter
from typing import NamedTuple, Protocol

import numpy as np

from benchmarks.workloads import Workload
from knn.array_types import BoolArray, FloatArray, IntArray

type Predictions = IntArray | FloatArray
"""Class codes, or a regressor's means."""
type Predictor = Callable[[int], Predictions]
"""Given a stride n, predicts every n-th query, or every n-th row of pixels."""
type Baseline = Callable[[Workload], Predictor]
"""Fits a model or builds an index."""

MAX_RUNS = 20
TIME_BUDGET_MS = 600
TRIAL_STRIDE = 64
# A shorter trial is dominated by overhead, and does not predict the time of the full workload.
MIN_TRIAL_MS = 50
# The order of a sum changes its last digits. Another neighbor changes a mean by far more.
MEAN_TOLERANCE = 1e-11


class Runner(Protocol):
    """Calls a function in another interpreter. The call and its result must be picklable."""

    def __call__[**P, T](
        self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...


class Timing[T](NamedTuple):
    elapsed_ms: float
    result: T


class Comparison(NamedTuple):
    elapsed_ms: float
    baseline_name: str
    baseline_ms: float


class MismatchError(Exception):
    """A result differs from the expected one, so its timing is invalid."""


def compare_implementations(
    run: Runner,
    workload: Workload,
    implementation: Callable[[Workload], Predictions],
    baselines: Mapping[str, Baseline],
    ignore_mask: BoolArray | None = None,
) -> Comparison:
    """Time `implementation` and the fastest of `baselines`.

    List the probably fastest baseline first, so that a short trial eliminates the others.
    Raises MismatchError if a baseline's prediction differs outside `ignore_mask`.
    """
    elapsed_ms, expected = run(time_function, implementation, workload)
    baseline_times: dict[str, float] = {}
    for name, baseline in baselines.items():
        best_ms = min(baseline_times.values(), default=np.inf)
        stride, timing = run(time_baseline, baseline, workload, best_ms)
        actual = timing.result.reshape(expected[::stride].shape)
        mismatches = ~(np.abs(actual - expected[::stride].astype(float)) <= MEAN_TOLERANCE)
        if ignore_mask is not None:
            mismatches &= ~ignore_mask[::stride]
        if count := mismatches.sum():
            raise MismatchError(f"{name} differs on {count:,} predictions for {workload.name}.")
        if stride == 1:
            baseline_times[name] = timing.elapsed_ms
    fastest_name = min(baseline_times, key=baseline_times.__getitem__)
    return Comparison(elapsed_ms, fastest_name, baseline_times[fastest_name])


def time_baseline(
    baseline: Baseline, workload: Workload, best_ms: float
) -> tuple[int, Timing[Predictions]]:
    """The stride and timing of a full run, or of a trial that projects to over 2 × `best_ms`."""
    if best_ms < np.inf:
        trial = time_function(baseline(workload), TRIAL_STRIDE, max_runs=2)
        if trial.elapsed_ms > max(2 * best_ms / TRIAL_STRIDE, MIN_TRIAL_MS):
            return TRIAL_STRIDE, trial
    return 1, time_function(lambda workload: baseline(workload)(1), workload)


def time_function[A, T](
    function: Callable[[A], T], argument: A, max_runs: int = MAX_RUNS
) -> Timing[T]:
    """The fastest of at least two runs, which excludes lazy imports and JIT compilation."""
    times_ms: list[float] = []
    while len(times_ms) < 2 or (len(times_ms) < max_runs and sum(times_ms) < TIME_BUDGET_MS):
        start = perf_counter()
        result = function(argument)
        times_ms.append(1000 * (perf_counter() - start))
    return Timing(min(times_ms), result)
