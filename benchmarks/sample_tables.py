"""Large tables with properties that are slow to process. One row in a hundred has no label."""

from collections.abc import Callable

import numpy as np
import pandas as pd


def generate_mixed_table(row_count: int = 200_000) -> pd.DataFrame:
    """Float, integer and text columns, with one rare class."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.lognormal(size=(row_count, 6)).round(3)).add_prefix("m")
    frame[["i0", "i1", "i2"]] = rng.poisson(3, (row_count, 3))
    frame["town"] = [f"town {n}" for n in rng.integers(5000, size=row_count)]
    frame["who"] = [f"user {n:x}" for n in rng.permutation(row_count)]
    return _add_labels(frame, np.where(rng.random(row_count) < 0.02, "rare", "usual").tolist())


def generate_duplicate_rows() -> pd.DataFrame:
    """Only 81 distinct rows of small integers."""
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.integers(3, size=(200_000, 4))).add_prefix("i")
    return _add_labels(frame, rng.choice(["yes", "no"], len(frame)).tolist())


def generate_wide_table() -> pd.DataFrame:
    """Integer features, and 100 classes that are independent of them."""
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.integers(200, size=(10_000, 999))).add_prefix("i")
    return _add_labels(frame, [f"c{n}" for n in rng.integers(100, size=len(frame))])


def _add_labels(frame: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    return frame.assign(label=["" if i % 100 == 99 else label for i, label in enumerate(labels)])


TABLE_GENERATORS: dict[str, Callable[[], pd.DataFrame]] = {
    "200,000 × 12, mixed": generate_mixed_table,
    "200,000 × 5, repeated": generate_duplicate_rows,
    "10,000 × 1,000, 100 classes": generate_wide_table,
}
