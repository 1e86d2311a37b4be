"""The fixture that runs the `knn` command."""

import csv
import io
import json
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import pytest

from knn.cli import main


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)

    @property
    def rows(self):
        assert self.status == 0, self.stderr
        return list(csv.DictReader(io.StringIO(self.stdout.removeprefix("\ufeff"))))


@pytest.fixture
def run_knn(tmp_path, monkeypatch, capsys):
    """A function that runs `knn` in this process, in a directory with three small tables."""
    monkeypatch.chdir(tmp_path)
    Path("fruit.csv").write_bytes(files("knn.datasets").joinpath("fruit.csv").read_bytes())
    Path("train.csv").write_text("x,y,kind\n-3,4.5,A\n-2,3,A\n8,1,B\n9,0,B\n7,2,\n")
    Path("new.csv").write_text("y,x,kind\n4,-3,a\n1,,B\n0,8,A\n")

    def run_main(line, *extra_arguments):
        try:
            status = main([*line.split(), *map(str, extra_arguments)])
        except SystemExit as error:
            status = error.code
        return CommandResult(status, *capsys.readouterr())

    return run_main
