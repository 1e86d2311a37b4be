"""Error messages, escaping, progress bars and pipes."""

import io
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from knn.cli import terminal
from tests.support.processes import posix_only
from tools import ROOT


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("inspect nowhere.csv", "nowhere.csv"),
        ("inspect /", "/"),
        ("inspect train.csv --label colour", "colour"),
        ("inspect train.csv --order kind", "color=red"),
        ("classify train.csv", "--query"),
        ("classify train.csv --query 1", "x, y"),
        ("classify train.csv --query 1,nan", "nan"),
        ("classify train.csv --query 1,2 -k 0", "at least 1"),
        ("classify train.csv --query 1,2 --metric manhattan -p 3", "-p"),
        ("predict fruit.csv", "second file"),
        ("predict train.csv fruit.csv", "'x' and 'y'"),
        ("predict train.csv -o nowhere/out.csv", "no folder"),
        ("predict train.csv -o out.xlsx", "out.csv"),
        ("predict train.csv -o /dev/fd/99999999999999999999", "not open"),
        ("evaluate train.csv -k 4", "at most 3"),
        ("evaluate train.csv -k 1-99999999999999999999", "at most 3"),
        ("evaluate train.csv -k 5-1", "1-25"),
        pytest.param(f"evaluate train.csv -k {'9' * 5000}", "1-25", id="5000 digits"),
        ("inspect train.csv --js", "unrecognized arguments"),
        ("frobnicate", "inspect"),
    ],
)
def test_invalid_input_prints_one_error_line(run_knn, line, expected):
    status, stdout, stderr = run_knn(line)
    assert (bool(status), stdout, stderr.count("\n")) == (True, "", 1)
    assert expected in stderr


@pytest.mark.parametrize(
    "line", ["inspect", "evaluate", "predict", "classify --query 1 --explain", "inspect --label z"]
)
def test_control_characters_are_escaped(run_knn, monkeypatch, line):
    Path("odd.csv").write_text("x\x1b[2J,k\x9bind\n1,\x1b[1mA\n3,\x1b[1mA\n8,B\n9,B\n2,\n", "utf-8")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, stdout, stderr = run_knn(f"{line} odd.csv")
    assert "\\x1b" in stdout + stderr
    assert not {"\x1b", "\x9b"} & set(stdout + stderr)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_bar_is_shown_only_on_a_terminal(run_knn, monkeypatch, is_terminal):
    monkeypatch.setattr(terminal, "PROGRESS_BAR_DELAY_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    result = run_knn("evaluate train.csv --json")
    assert (result.json["best_k"], "Scoring" in result.stderr) == (1, is_terminal)


def test_closed_pipe_prints_nothing_and_slow_imports_are_deferred(run_knn):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-X", "importtime", "-m", "knn", "inspect", Path.cwd() / "train.csv"]
    result = subprocess.run(command, cwd=ROOT, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert result.returncode == 141
    assert all(line.startswith("import time:") for line in result.stderr.splitlines())
    assert not {"starlette", "uvicorn", "tqdm", "python_calamine"} & set(result.stderr.split())


@posix_only
def test_a_full_nonblocking_pipe_is_awaited_without_polling(monkeypatch):
    content, chunks = bytes(range(256)) * 10_000, []
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(write_descriptor, False)

    class PipeWriter(io.FileIO):
        is_full = False

        def write(self, data):
            assert not self.is_full, "write was retried before select"
            byte_count = super().write(data)
            self.is_full = byte_count is None
            return byte_count

    def drain_pipe(readers, writers, errors):
        chunks.append(reader.read(len(content)))
        writers[0].is_full = False

    monkeypatch.setattr(select, "select", drain_pipe)
    with io.FileIO(read_descriptor) as reader:
        with PipeWriter(write_descriptor, "w") as writer:
            terminal.write_all(writer, content)
        assert b"".join(chunks) + reader.readall() == content
