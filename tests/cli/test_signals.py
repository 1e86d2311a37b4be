"""Signals end a command with status 128 + their number, and leave no partial output."""

import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.processes import SUBPROCESS_ENVIRONMENT, posix_only, read_files

# `python -m knn`, which signals itself just before it renames or removes a .part file.
SIGNALING_SCRIPT = """
import runpy, signal, sys

signal_number, disposition = getattr(signal, sys.argv.pop(1)), getattr(signal, sys.argv.pop(1))
signal.signal(signal_number, disposition)

def send_signal(event, arguments):
    if event in ("os.rename", "os.remove") and str(arguments[0]).endswith(".part"):
        if event == "os.rename" or signal_number != signal.SIGINT:
            signal.raise_signal(signal_number)

sys.addaudithook(send_signal)
runpy.run_module("knn", run_name="__main__")
"""

DEFAULT_DISPOSITIONS = {"SIGINT": "default_int_handler", "SIGTERM": "SIG_DFL", "SIGHUP": "SIG_DFL"}


def run_with_signal(line, signal_name, disposition):
    command = [sys.executable, "-c", SIGNALING_SCRIPT, signal_name, disposition, *line.split()]
    return subprocess.run(command, env=SUBPROCESS_ENVIRONMENT, capture_output=True, timeout=60)


@posix_only
@pytest.mark.parametrize(("signal_name", "disposition"), DEFAULT_DISPOSITIONS.items())
def test_a_signal_during_a_write_changes_nothing(run_knn, signal_name, disposition):
    Path("out.csv").write_text("earlier")
    before = read_files(Path())
    result = run_with_signal("predict train.csv -o out.csv", signal_name, disposition)
    assert (result.returncode, result.stderr) == (128 + signal.Signals[signal_name], b"")
    assert read_files(Path()) == before


@posix_only
@pytest.mark.parametrize(("signal_name", "disposition"), DEFAULT_DISPOSITIONS.items())
def test_a_signal_during_build_leaves_a_complete_site(run_knn, site, signal_name, disposition):
    assert run_knn("build expected").status == 0
    result = run_with_signal("build public", signal_name, disposition)
    assert (result.returncode, result.stderr) == (128 + signal.Signals[signal_name], b"")
    assert read_files(Path("public")) == read_files(Path("expected"))


@posix_only
def test_an_ignored_sighup_stays_ignored(run_knn):
    assert run_with_signal("predict train.csv -o out.csv", "SIGHUP", "SIG_IGN").returncode == 0
    assert Path("out.csv").read_bytes().decode() == run_knn("predict train.csv").stdout


@posix_only
def test_sigterm_ends_a_write_to_a_full_pipe(run_knn):
    # The output is larger than a Linux pipe (64 KiB) and smaller than a pipe plus Python's buffer.
    Path("many.csv").write_text("x,y,note\n" + f"1,2,{'a' * 250}\n" * 250)
    command = [sys.executable, "-m", "knn", "predict", "train.csv", "many.csv"]
    with subprocess.Popen(command, env=SUBPROCESS_ENVIRONMENT, stdout=subprocess.PIPE) as process:
        try:
            assert select.select([process.stdout], [], [], 60)[0]
            process.terminate()
            assert process.wait(timeout=60) == 143
        finally:
            process.kill()


def test_main_restores_signal_handlers_and_runs_in_any_thread(run_knn, site):
    before = {number: signal.getsignal(number) for number in signal.valid_signals()}
    assert run_knn("build public").status == 0
    assert {number: signal.getsignal(number) for number in before} == before
    with ThreadPoolExecutor() as executor:
        assert executor.submit(run_knn, "build public").result().status == 0
