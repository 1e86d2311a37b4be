"""Definitions for the tests that run `knn` as a subprocess."""

import os

import pytest

from tools import ROOT

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX descriptors and signals")

SUBPROCESS_ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""}


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory): path.read_bytes() for path in paths}
