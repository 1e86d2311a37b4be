"""Install the pinned Python and Node packages: `python -m tools.environment [--dev]`.

This runs before anything is installed, so it uses only the standard library, and it must reach
`check_versions` on Python 3.8. When everything is installed it needs no network.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import sys
from pathlib import Path

from tools import ROOT
from tools.commands import BuildError, find_node_program, run_command

VENV_DIRECTORY = ROOT / ".venv"
VENV_PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
MINIMUM_PYTHON = (3, 15)
MINIMUM_NODE = 26


def install_dependencies(include_dev: bool = False) -> None:
    """Install the build and server dependencies, and the test dependencies if `include_dev`."""
    check_versions()
    if not VENV_PYTHON.exists() or read_venv_version() != sys.version_info[:2]:
        print(f"Creating .venv with Python {sys.version.split()[0]} ...", file=sys.stderr)
        run_command(sys.executable, "-m", "venv", "--clear", VENV_DIRECTORY)
    install_python_packages(ROOT / "requirements" / "serve.txt")
    if include_dev:
        install_python_packages(ROOT / "requirements" / "dev.txt")
    install_node_packages(include_dev)


def check_versions() -> None:
    """Raise BuildError if Python is below MINIMUM_PYTHON or Node is below MINIMUM_NODE."""
    if sys.version_info < MINIMUM_PYTHON:
        minimum = ".".join(map(str, MINIMUM_PYTHON))
        raise BuildError(f"Python {sys.version.split()[0]} is too old: use {minimum} or newer.")
    version_output = run_command(find_node_program("node"), "--version").decode(errors="replace")
    match = re.search(r"^v((\d+)\.\S+)", version_output, re.MULTILINE)
    if not match:
        raise BuildError(
            f"`node --version` printed {version_output!r}: use Node.js {MINIMUM_NODE} or newer."
        )
    if int(match[2]) < MINIMUM_NODE:
        raise BuildError(f"Node.js {match[1]} is too old: use {MINIMUM_NODE} or newer.")


def read_venv_version() -> tuple[int, int] | None:
    """Return the major and minor Python version of the virtual environment, if it is known."""
    config_path = VENV_DIRECTORY / "pyvenv.cfg"
    config = config_path.read_bytes() if config_path.exists() else b""
    # The key is `version` for the venv module and `version_info` for uv.
    match = re.search(rb"^version(?:_info)? *= *(\d+)\.(\d+)", config, re.MULTILINE)
    return (int(match[1]), int(match[2])) if match else None


def install_python_packages(requirements: Path) -> None:
    pins = requirements.read_text(encoding="utf-8")
    stamp_path = VENV_DIRECTORY / f"installed-{requirements.name}"
    if stamp_path.exists() and stamp_path.read_text(encoding="utf-8") == pins:
        return
    print(f"Installing requirements/{requirements.name} into .venv ...", file=sys.stderr)
    if not shutil.which("pip", path=VENV_PYTHON.parent):  # An earlier setup was interrupted.
        run_command(VENV_PYTHON, "-m", "ensurepip", "--default-pip")
    run_command(VENV_PYTHON, "-m", "pip", "install", "--only-binary=:all:", "-r", requirements)
    stamp_path.write_text(pins, encoding="utf-8")


def install_node_packages(include_dev: bool) -> None:
    manifest = json.loads((ROOT / "package.json").read_bytes())
    pins = manifest["dependencies"] | (manifest["devDependencies"] if include_dev else {})
    if all(read_installed_version(name) == version for name, version in pins.items()):
        return
    print("Installing Node packages into node_modules ...", file=sys.stderr)
    dev_option = "--include=dev" if include_dev else "--omit=dev"
    run_command(find_node_program("npm"), "ci", "--ignore-scripts", dev_option)


def read_installed_version(node_package: str) -> str | None:
    path = ROOT / "node_modules" / node_package / "package.json"
    return json.loads(path.read_bytes())["version"] if path.exists() else None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Install the pinned packages.")
    parser.add_argument("--dev", action="store_true", help="include the test tools")
    try:
        install_dependencies(parser.parse_args().dev)
    except BuildError as error:
        sys.exit(str(error))
