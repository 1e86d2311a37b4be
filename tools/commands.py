"""Run subprocesses, and report their failures as BuildError."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from tools import ROOT


class BuildError(Exception):
    """The setup or the build failed. Entry points print the message without a traceback."""


def find_node_program(name: str) -> str:
    """Return the path of `node` or `npm`."""
    path = shutil.which(name)
    if path is None:
        raise BuildError(f"Cannot find `{name}`: install Node.js from nodejs.org, then try again.")
    return path


def run_command(*command: str | Path) -> bytes:
    """Run `command` in ROOT, and return its standard output."""
    result = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if result.returncode != 0:
        output = (result.stderr or result.stdout).decode(errors="replace").strip()
        raise BuildError(f"This command failed: {' '.join(map(str, command))}\n\n{output}")
    return result.stdout
