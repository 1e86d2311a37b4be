from types import SimpleNamespace

import pytest

import p5.testing


@pytest.fixture
def run_sketch():
    """Return a function that starts a sketch with its keyword arguments as handlers."""
    return lambda **handlers: p5.testing.run(SimpleNamespace(**handlers))


@pytest.fixture
def paused_sketch(run_sketch):
    """A sketch after no_loop(), so that a batch contains only the test's commands."""
    return run_sketch(setup=p5.no_loop)
