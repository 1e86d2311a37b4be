"""Run tests/knn in Pyodide, which has 32-bit indices and a different NumPy version."""

import subprocess

from tools import ROOT
from tools.build import build_site
from tools.runtime import install_wasm_packages


def test_unit_tests_pass_in_the_shipped_python(tmp_path):
    test_packages = install_wasm_packages(ROOT / "requirements" / "pyodide-test.txt")
    runner = ROOT / "tools" / "pytest_in_pyodide.js"
    command = ["node", runner, build_site(tmp_path), test_packages, "tests/knn"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr[-3000:]
    assert "platform emscripten" in result.stdout
    assert " passed" in result.stdout.splitlines()[-1]
