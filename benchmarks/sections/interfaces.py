"""The command line compared with an equivalent script, and the latency of the HTTP endpoint."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import urlsplit

from benchmarks.comparison import MismatchError, time_function
from benchmarks.report import ResultRow
from benchmarks.sample_tables import generate_mixed_table
from tools import ROOT
from tools.build import build_site

FEATURES = ["m0", "m1", "m2", "m3"]
QUERY = [1.0, 2.0, 0.5, 1.5]
REQUEST_COUNT = 100
BASELINE_SCRIPT = f"""
import sys, pandas
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
rows = pandas.read_csv(sys.argv[1]).dropna()
model = make_pipeline(StandardScaler(), KNeighborsClassifier(3, algorithm="brute"))
print(model.fit(rows[{FEATURES}].to_numpy(), rows["label"]).predict([{QUERY}])[0])
"""


def measure_rows() -> Iterator[ResultRow]:
    build_site(ROOT / "build" / "site")  # `knn serve` requires a built site.
    with TemporaryDirectory() as directory:
        for row_count in 1_000, 100_000:
            path = Path(directory, "table.csv")
            generate_mixed_table(row_count)[[*FEATURES, "label"]].to_csv(path, index=False)
            yield measure_command_line(path, f"`knn classify`, start to end: {row_count:,} × 4")
            yield ResultRow(f"Endpoint, one request: {row_count:,} × 4", time_endpoint(path))


def measure_command_line(path: Path, title: str) -> ResultRow:
    run, query = partial(_run_python, path.parent), ",".join(map(str, QUERY))
    elapsed_ms, label = time_function(run, ["-m", "knn", "classify", str(path), "--query", query])
    baseline_ms, expected = time_function(run, ["-c", BASELINE_SCRIPT, str(path)])
    if label != expected:
        raise MismatchError(f"{title}: knn printed {label!r}, and the script {expected!r}.")
    return ResultRow(title, elapsed_ms, "pandas and scikit-learn", baseline_ms, min_ratio=2)


def _run_python(cache_directory: Path, arguments: list[str]) -> bytes:
    """Return stdout. The first run caches bytecode in `cache_directory`, as installation would."""
    env = os.environ | {"PYTHONPYCACHEPREFIX": str(cache_directory), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, check=True, cwd=ROOT, env=env).stdout


def time_endpoint(path: Path) -> float:
    """The median latency of `knn serve` on the table at `path`, in milliseconds."""
    command = [sys.executable, "-m", "knn", "serve", str(path), "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, cwd=ROOT
    ) as server:
        try:
            assert server.stdout
            url = next(token for token in server.stdout.readline().split() if "://" in token)
            connection = HTTPConnection(urlsplit(url).netloc)
            return median(_time_request(connection) for _ in range(REQUEST_COUNT))
        finally:
            server.terminate()


def _time_request(connection: HTTPConnection) -> float:
    start = perf_counter()
    connection.request("POST", "/1/functions/classify", json.dumps({"input": QUERY}))
    if "result" not in (response := json.load(connection.getresponse())):
        raise MismatchError(f"The endpoint's response has no result: {response!r}.")
    return 1000 * (perf_counter() - start)
