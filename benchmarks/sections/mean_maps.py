"""A regressor's exact maps: in Chromium compared with JavaScript, and natively with SciPy."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.baselines import fit_scipy_tree, get_javascript_baselines
from benchmarks.browser import launch_site
from benchmarks.comparison import compare_implementations
from benchmarks.implementation import compute_mean_map
from benchmarks.process import run_in_subprocess
from benchmarks.report import ResultRow
from benchmarks.workloads import create_regression_workload

MIN_BROWSER_RATIOS = {60: 4, 1_000: 4, 10_000: 2, 100_000: 1}
MIN_NATIVE_RATIO = 5


def measure_rows() -> Iterator[ResultRow]:
    typical = create_regression_workload(1_000)
    cases = [
        *((create_regression_workload(n), ratio) for n, ratio in MIN_BROWSER_RATIOS.items()),
        (replace(typical, name="1,000 points, distance weights", weights="distance"), 1),
    ]
    with launch_site() as site:
        run_in_page = site.create_runner()
        for workload, min_ratio in cases:
            baselines = get_javascript_baselines(workload)
            times = compare_implementations(run_in_page, workload, compute_mean_map, baselines)
            title = f"Regression map in Chromium: {workload.name}"
            yield ResultRow(title, *times, min_ratio=min_ratio)
    baselines = {"SciPy, cKDTree": fit_scipy_tree}
    times = compare_implementations(run_in_subprocess, typical, compute_mean_map, baselines)
    yield ResultRow(f"Regression map, native: {typical.name}", *times, min_ratio=MIN_NATIVE_RATIO)
