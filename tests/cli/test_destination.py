"""`knn predict -o` writes atomically or to an inherited descriptor, and never to an input."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import SUBPROCESS_ENVIRONMENT, posix_only, read_files


def run_shell(script):
    """Run `script` in the working directory, where the command `knn` starts a real process."""
    command = ["sh", "-c", f'knn() {{ "$0" -m knn "$@"; }}; {script}', sys.executable]
    return subprocess.run(command, env=SUBPROCESS_ENVIRONMENT, capture_output=True, timeout=60)


@pytest.mark.parametrize("output", ["train.csv", "./new.csv", "link.csv"])
def test_an_input_is_never_overwritten(run_knn, output):
    os.link("train.csv", "link.csv")
    before = Path(output).read_bytes()
    assert "is an input" in run_knn("predict train.csv new.csv -o", output).stderr
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (OSError(28, "Full"), 1)])
def test_a_failed_write_changes_nothing(run_knn, monkeypatch, error, status):
    def write_partially(path, content):
        path.write_text("partial")
        raise error

    Path("out.csv").write_text("earlier")
    before = set(Path().iterdir())
    monkeypatch.setattr(Path, "write_bytes", write_partially)
    assert run_knn("predict train.csv -o out.csv").status == status
    assert (Path("out.csv").read_text(), set(Path().iterdir())) == ("earlier", before)


@posix_only
def test_a_dash_is_standard_output_unless_it_is_a_path(run_knn):
    expected = run_knn("predict train.csv").stdout.encode()
    assert run_shell("knn predict train.csv -o -").stdout == expected
    assert not Path("-").exists()
    assert run_shell("knn predict train.csv -o ./-").stdout == b""
    assert Path("-").read_bytes() == expected


@posix_only
@pytest.mark.parametrize("redirection", [">", ">>"])
@pytest.mark.parametrize(
    ("output", "descriptor"),
    [
        ("/dev/stdout", 1),
        ("/dev/stderr", 2),
        ("/dev/fd/7", 7),
        ("/proc/self/fd/7", 7),
        ("links/relative", 1),
        ("links/directory/7", 7),
    ],
)
def test_an_inherited_descriptor_is_written_at_its_offset(run_knn, output, descriptor, redirection):
    Path("links").mkdir()
    for name, target in {"relative": "out", "out": "/dev/stdout", "directory": "/dev/fd"}.items():
        Path("links", name).symlink_to(target)
    if not Path(output).parent.exists():
        pytest.skip(f"this system has no {Path(output).parent}")
    expected = run_knn("predict train.csv")
    result = run_shell(
        f"exec {descriptor}{redirection}log; echo before >&{descriptor}; "
        f"knn predict train.csv -o {output} && echo after >&{descriptor}"
    )
    assert result.returncode == 0
    diagnostics = expected.stderr if descriptor == 2 else ""
    assert Path("log").read_bytes().decode() == f"before\n{expected.stdout}{diagnostics}after\n"


@posix_only
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (">> train.csv", b"train.csv is an input"),
        ("-o - >> new.csv", b"new.csv is an input"),
        ("-o /dev/stdout >> train.csv", b"train.csv is an input"),
        ("-o /dev/fd/7 7<> new.csv", b"new.csv is an input"),
        ("-o /dev/fd/7 7< fruit.csv", b"Cannot write descriptor 7"),
        ("-o /dev/fd/7 7>&-", b"descriptor 7: it is not open"),
        (">&-", b"standard output: it is not open"),
    ],
)
def test_an_unusable_descriptor_prints_one_error_line(run_knn, arguments, expected):
    before = read_files(Path())
    result = run_shell(f"knn predict train.csv new.csv {arguments}")
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert expected in result.stderr
    assert read_files(Path()) == before


@posix_only
def test_a_symlink_loop_prints_one_error_line(run_knn):
    Path("loop").symlink_to("loop")
    expected = "knn: Cannot write loop: too many levels of symbolic links.\n"
    assert run_knn("predict train.csv -o loop") == (1, "", expected)
