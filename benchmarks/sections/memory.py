"""The peak memory of a process that fits and predicts, including the interpreter and the data."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.implementation import predict_queries
from benchmarks.process import run_in_subprocess
from benchmarks.report import ResultRow, SkippedRow
from benchmarks.workloads import create_batch_workload

# getrusage() is portable, but a new process inherits its parent's peak value.
PROCESS_STATUS_PATH = Path("/proc/self/status")


def measure_rows() -> Iterator[ResultRow | SkippedRow]:
    if PROCESS_STATUS_PATH.exists():
        yield run_in_subprocess(measure_peak_memory, 1_000_000, 2, query_count=1_000_000)
        yield run_in_subprocess(measure_peak_memory, 100_000, 64, query_count=10_000)
    else:
        yield SkippedRow("Peak memory", "needs Linux")


def measure_peak_memory(row_count: int, feature_count: int, query_count: int) -> ResultRow:
    workload = create_batch_workload(row_count, feature_count, query_count)
    predict_queries(workload)
    peak_kib = int(PROCESS_STATUS_PATH.read_text().split("VmHWM:")[1].split()[0])
    peak_mb, max_mb = peak_kib * 1024 / 1e6, 5 * workload.X.nbytes / 1e6 + 200
    return ResultRow(f"Peak memory: {workload.name}", peak_mb, max_value=max_mb, unit="MB")
