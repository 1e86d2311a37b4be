"""Importing the library neither tunes the allocator nor loads numpy.random."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import sys
import numpy as np
import knn.datasets.synthetic
from knn.progress import _free_large_block_once

def print_state():
    print(_free_large_block_once.cache_info().misses, "numpy.random" in sys.modules)

print_state()
X = np.arange(1000)[:, None]
model = knn.KNNClassifier().fit(X, X % 2)
model.predict(X[:1])
print_state()
model.predict(X)
knn.datasets.synthetic.generate_dataset(knn.datasets.synthetic.SyntheticDataConfig("Blobs"))
print_state()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs glibc and subprocesses")
def test_allocator_tuning_and_numpy_random_are_deferred_until_needed():
    command = [sys.executable, "-c", SCRIPT]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert output.splitlines() == ["0 False", "0 False", "1 True"]
