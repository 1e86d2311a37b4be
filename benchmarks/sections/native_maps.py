"""Exact maps in CPython, compared with libraries that classify each pixel on all cores."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.baselines import fit_scipy_tree, get_sklearn_baselines
from benchmarks.comparison import compare_implementations
from benchmarks.implementation import compute_exact_map
from benchmarks.process import run_in_subprocess
from benchmarks.report import ResultRow
from benchmarks.workloads import K_BY_POINT_COUNT, create_map_workload

BASELINES = {"SciPy, cKDTree": fit_scipy_tree, **get_sklearn_baselines("kd_tree", "brute")}


def measure_rows() -> Iterator[ResultRow]:
    for point_count in K_BY_POINT_COUNT:
        # "lowest-label" is scikit-learn's only tie rule.
        workload = replace(create_map_workload(point_count), ties="lowest-label")
        times = compare_implementations(run_in_subprocess, workload, compute_exact_map, BASELINES)
        min_ratio = 20 if point_count <= 1_000 else 10 if point_count <= 10_000 else 4
        yield ResultRow(f"Map, native: {workload.name}", *times, min_ratio=min_ratio)
