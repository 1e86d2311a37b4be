"""Seeded data sets of one or two informative features, with values within about ±10."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn.dataset import Dataset, Feature
from knn.datasets.density import Density
from knn.datasets.functions import FEATURE_LIMIT, FUNCTIONS
from knn.datasets.shapes import SHAPES
from knn.progress import Steps, run_to_completion

CLASS_NAMES = "ABCDEFGHIJ"
MAX_CLASS_COUNT = len(CLASS_NAMES)
MAX_SAMPLE_COUNT = 100_000
MAX_NOISE_FEATURE_COUNT = 50
MAX_GENERATOR_SEED = 10**9
MAX_TARGET_DEVIATION = 4
"""The standard deviation of a target around its true function when `noise` is 1."""
NOISE_FEATURE_DEVIATION = 4
"""About that of the informative features, so that scaling cannot remove the noise features."""


class SyntheticDataConfig(NamedTuple):
    """`shape` is a key of `SHAPES` or, for regression, of `FUNCTIONS`. `noise` is from 0 to 1."""

    shape: str
    sample_count: int = 200
    noise: float = 0.3
    class_count: int = 2
    seed: int = 1
    """It chooses the sample, and has no effect on the distribution."""
    noise_feature_count: int = 0
    """The number of further features, which are independent of the label."""


class Distribution(NamedTuple):
    """The fields of a `SyntheticDataConfig` that determine the density of its classes."""

    shape: str
    class_count: int
    noise: float

    def create_density(self) -> Density:
        shape = SHAPES[self.shape](self.class_count)
        return shape.create_density(self.noise * shape.max_deviation)


def generate_dataset(config: SyntheticDataConfig) -> Dataset:
    """Coordinates have three decimals, so that a distance is easy to check by hand."""
    return run_to_completion(generate_dataset_in_steps(config))


def generate_dataset_in_steps(config: SyntheticDataConfig) -> Steps[Dataset]:
    """Noise features are drawn last and in order, so adding one changes no other value."""
    rng, count = np.random.default_rng(config.seed), config.noise_feature_count
    data = (_sample_function if config.shape in FUNCTIONS else _sample_classes)(config, rng)
    if not count:
        return data
    columns = np.empty((len(data.features) + count, len(data)))
    columns[:-count] = data.X.T
    for index, column in enumerate(columns[-count:]):
        yield index / count
        column[:] = rng.normal(0, NOISE_FEATURE_DEVIATION, len(data)).round(3)
    noise_features = (Feature(f"noise {index + 1}") for index in range(count))
    return replace(data, features=(*data.features, *noise_features), X=columns.T)


def _sample_classes(config: SyntheticDataConfig, rng: np.random.Generator) -> Dataset:
    shape, rows = SHAPES[config.shape](config.class_count), np.arange(config.sample_count)
    codes = rows % config.class_count
    points = shape.sample_points(rng, codes)
    points += rng.normal(0, config.noise * shape.max_deviation, points.shape)
    features, classes = (Feature("x"), Feature("y")), tuple(CLASS_NAMES[: config.class_count])
    return Dataset(features, points.T.round(3), codes, classes, "class", rows, rows + 1)


def _sample_function(config: SyntheticDataConfig, rng: np.random.Generator) -> Dataset:
    function = FUNCTIONS[config.shape]
    *names, label = function.column_names
    X = rng.uniform(-FEATURE_LIMIT, FEATURE_LIMIT, (config.sample_count, len(names))).round(3)
    targets = rng.normal(function.compute_targets(*X.T), config.noise * MAX_TARGET_DEVIATION)
    return Dataset.from_targets([Feature(name) for name in names], X, targets.round(3), label)
