"""Setup: the version checks, the virtual environment and the wheels-only install."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib

import pytest

from tools import ROOT, environment
from tools.commands import BuildError

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses shell scripts and bin/")

ENTRY_POINTS = {
    "serve": ["serve.py", "--no-browser", "--port", "0"],
    "environment": ["-m", "tools.environment"],
    "wheel": ["-m", "hatchling", "build", "-t", "wheel"],
}


@pytest.fixture
def checkout(tmp_path):
    """A copy of the setup code, with empty dependency lists."""
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    for name in ["serve.py", "pyproject.toml", "README.md"]:
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "requirements").mkdir()
    (tmp_path / "requirements" / "serve.txt").write_text("")
    (tmp_path / "package.json").write_text('{"dependencies": {}}')
    return tmp_path


def run_entry_point(checkout, name, python=sys.executable, **variables):
    return subprocess.run(
        [python, *ENTRY_POINTS[name]],
        cwd=checkout,
        env=os.environ | {"PIP_NO_INDEX": "1"} | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )


def assert_version_error(result, checkout, pattern):
    assert result.returncode == 1
    assert re.fullmatch(f"{pattern}\n", result.stderr), result.stderr
    assert not (checkout / ".venv").exists()


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize(
    ("version_output", "expected"),
    [
        (None, r"Cannot find `node`: install Node\.js.*"),
        ("v25.9.0", r"Node\.js 25\.9\.0 is too old: use 26 or newer\."),
        ("v8.17.0", r"Node\.js 8\.17\.0 is too old: use 26 or newer\."),
        ("unknown", r"`node --version` printed 'unknown\\n': use Node\.js 26 or newer\."),
    ],
    ids=["missing", "25", "8", "unparsable"],
)
def test_unsupported_node_prints_one_error_line(checkout, entry_point, version_output, expected):
    if version_output:
        (checkout / "node").write_text(f"#!/bin/sh\necho {version_output}\n")
        (checkout / "node").chmod(0o755)
    result = run_entry_point(checkout, entry_point, PATH=str(checkout))
    assert_version_error(result, checkout, expected)


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_python_3_14_prints_one_error_line(checkout, entry_point):
    (checkout / "sitecustomize.py").write_text(
        "import collections, sys\n"
        "Version = collections.namedtuple('Version', 'major minor micro releaselevel serial')\n"
        "sys.version_info, sys.version = Version(3, 14, 8, 'final', 0), '3.14.8' + sys.version[6:]"
    )
    result = run_entry_point(checkout, entry_point, PYTHONPATH=str(checkout))
    assert_version_error(result, checkout, r"Python 3\.14\.8\S* is too old: use 3\.15 or newer\.")


@pytest.fixture(scope="module")
def old_pythons():
    """The working interpreters from 3.8 to 3.14 on PATH."""
    paths = filter(None, (shutil.which(f"python3.{minor}") for minor in range(8, 15)))
    # A version manager's shim exists even if its version is not selected.
    return [
        path for path in paths if subprocess.run([path, "-V"], capture_output=True).returncode == 0
    ] or pytest.skip("needs one of python3.8 to python3.14 on PATH")


@pytest.mark.parametrize("entry_point", ["serve", "environment"])
def test_installed_old_pythons_reach_the_version_check(checkout, old_pythons, entry_point):
    for python in old_pythons:
        result = run_entry_point(checkout, entry_point, python)
        assert_version_error(result, checkout, r"Python 3\.\S+ is too old: use 3\.15 or newer\.")


def test_venv_is_recreated_only_for_another_python_version(checkout):
    venv = checkout / ".venv"
    (venv / "bin").mkdir(parents=True)
    (venv / "bin" / "python").touch()
    (venv / "pyvenv.cfg").write_text("version = 3.11.7\n")
    (venv / "installed-serve.txt").write_text("")  # Equal to requirements/serve.txt.
    result = run_entry_point(checkout, "environment")
    assert result.returncode == 0, result.stderr
    assert "Installing requirements/serve.txt" in result.stderr
    version_output = subprocess.check_output([venv / "bin" / "python", "-V"], text=True)
    assert version_output.split() == ["Python", sys.version.split()[0]]

    result = run_entry_point(checkout, "environment")
    assert (result.returncode, result.stderr) == (0, "")


def test_source_distributions_are_not_installed(tmp_path, monkeypatch):
    tarfile.open(tmp_path / "example-1.0.tar.gz", "w:gz").close()
    requirements = tmp_path / "example.txt"
    requirements.write_text(f"--no-index\n--find-links {tmp_path.as_uri()}\nexample==1.0\n")
    monkeypatch.setattr(environment, "VENV_DIRECTORY", tmp_path)
    with pytest.raises(BuildError, match="No matching distribution found for example"):
        environment.install_python_packages(requirements)


def test_declared_versions_match_the_checked_versions():
    python_version = ".".join(map(str, environment.MINIMUM_PYTHON))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["requires-python"] == f">={python_version}"
    assert (ROOT / ".python-version").read_text() == f"{python_version}\n"
    engines = json.loads((ROOT / "package.json").read_bytes())["engines"]
    assert engines == {"node": f">={environment.MINIMUM_NODE}"}
