"""The map's worst case: with distance ties over whole areas, it must be as fast as brute force."""

from collections.abc import Iterator

from benchmarks.baselines import fit_brute_force
from benchmarks.comparison import compare_implementations
from benchmarks.implementation import compute_exact_map
from benchmarks.process import run_in_subprocess
from benchmarks.report import ResultRow
from benchmarks.workloads import create_collinear_workload

BASELINES = {"our brute force": fit_brute_force}


def measure_rows() -> Iterator[ResultRow]:
    for metric in ("manhattan", "chebyshev"):
        workload = create_collinear_workload(1_000, metric)
        times = compare_implementations(run_in_subprocess, workload, compute_exact_map, BASELINES)
        yield ResultRow(f"Map, native: {workload.name}", *times, min_ratio=1)
