"""The built-in data sets. CREDITS.md, beside this file, gives their sources."""

import csv
from pathlib import Path

import numpy as np

from knn.dataset import Dataset, Feature

DIRECTORY = Path(__file__).parent
DIGITS_FILE = "digits.csv"
"""The page fetches it on first use, since it is larger than all the others together."""
COLORS = ("red", "orange", "yellow", "green", "blue", "purple")


def load_three_colors() -> Dataset:
    """Nine points in three classes."""
    return _read_dataset("three_colors")


def load_fruit() -> Dataset:
    """17 apples and bananas by weight and color."""
    return _read_dataset("fruit", color=COLORS)


def load_iris() -> Dataset:
    """150 flowers of three species, with four measurements each."""
    return _read_dataset("iris")


def load_wine() -> Dataset:
    """178 wines of three cultivars, with 13 chemical measurements each."""
    return _read_dataset("wine")


def load_penguins() -> Dataset:
    """342 penguins of three species, with four measurements each."""
    return _read_dataset("penguins")


def load_digits() -> Dataset:
    """1,797 handwritten digits of 8 × 8 pixels, with values from 0 to 16."""
    header, *lines = (DIRECTORY / DIGITS_FILE).read_text(encoding="utf-8").splitlines()
    *names, label = header.split(",")
    values = np.loadtxt(lines, np.int8, delimiter=",")
    labels = list(map(str, values[:, -1].tolist()))
    return Dataset.from_rows(map(Feature, names), values[:, :-1], labels, label)


def load_auto_mpg() -> Dataset:
    """392 cars with six measurements each. The target is miles per gallon."""
    (*names, label), *rows = _read_rows("auto_mpg")
    values = np.array(rows, float)
    return Dataset.from_targets(
        [Feature(name) for name in names], values[:, :-1], values[:, -1], label
    )


def _read_rows(name: str) -> list[list[str]]:
    text = (DIRECTORY / f"{name}.csv").read_text(encoding="utf-8")
    return list(csv.reader(text.splitlines()))


def _read_dataset(name: str, **levels: tuple[str, ...]) -> Dataset:
    (*names, label), *rows = _read_rows(name)
    features = [Feature(name, levels.get(name, ())) for name in names]
    X = [list(map(Feature.encode_value, features, row, strict=False)) for row in rows]
    return Dataset.from_rows(features, X, [row[-1] for row in rows], label)
