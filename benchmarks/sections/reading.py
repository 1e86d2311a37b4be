"""Reading CSV: in CPython compared with pandas, and in Chromium compared with `csv.reader`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.browser import launch_site
from benchmarks.comparison import MismatchError, Runner, time_function
from benchmarks.csv_parsers import parse_with_csv_module, parse_with_knn
from benchmarks.process import run_in_subprocess
from benchmarks.report import ResultRow
from knn import read_table

FEATURE_COUNT = 10
MISSING_FRACTION = 0.05


def measure_rows() -> Iterator[ResultRow]:
    for row_count, decimals in (100_000, 4), (1_000_000, 4), (100_000, 16):
        yield run_in_subprocess(measure_native_read, row_count, decimals)
    with launch_site() as site:
        yield from measure_browser_reads(site.create_runner(), 100_000)


def measure_native_read(row_count: int, decimals: int) -> ResultRow:
    title = f"Read a CSV file: {row_count:,} × {FEATURE_COUNT}, {decimals} decimals"
    frame = _generate_frame(row_count, decimals)
    with TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        frame.to_csv(path, index=False)
        _check_numbers(title, read_table(path).X, frame)
        elapsed_ms, _ = time_function(lambda path: read_table(path).X.shape, path)
        baseline_ms, _ = time_function(lambda path: pd.read_csv(path).shape, path)
    return ResultRow(title, elapsed_ms, "pandas", baseline_ms)


def measure_browser_reads(run: Runner, row_count: int) -> Iterator[ResultRow]:
    prefix = f"Read a CSV file in Chromium: {row_count:,} × {FEATURE_COUNT}"
    for description, delimiter, decimal, missing_fraction in (
        ("4 decimals", ",", ".", 0),
        ("semicolons, decimal commas and gaps", ";", ",", MISSING_FRACTION),
    ):
        title, frame = f"{prefix}, {description}", _generate_frame(row_count, 4, missing_fraction)
        content = frame.to_csv(index=False, sep=delimiter, decimal=decimal).encode()
        parse_baseline = partial(parse_with_csv_module, delimiter=delimiter, decimal=decimal)
        elapsed_ms, columns = run(time_function, parse_with_knn, content)
        baseline_ms, baseline_columns = run(time_function, parse_baseline, content)
        _check_numbers(title, np.transpose(columns), frame)
        _check_numbers(f"{title} (baseline)", np.transpose(baseline_columns), frame)
        yield ResultRow(title, elapsed_ms, "`csv.reader` and `float`", baseline_ms)


def _generate_frame(row_count: int, decimals: int, missing_fraction: float = 0) -> pd.DataFrame:
    """Normally distributed features, followed by a text label."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, FEATURE_COUNT)).round(decimals)
    labels = rng.choice(["red", "green", "blue"], row_count)
    X[rng.random(X.shape) < missing_fraction] = np.nan
    return pd.DataFrame(X).add_prefix("x").assign(**{"class": labels})


def _check_numbers(title: str, numbers: ArrayLike, frame: pd.DataFrame) -> None:
    if not np.array_equal(numbers, frame.drop(columns="class"), equal_nan=True):
        raise MismatchError(f"{title}: the parsed numbers differ from those that were written.")
