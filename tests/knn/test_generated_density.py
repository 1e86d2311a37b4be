"""The true densities of generated classes, against large samples and closed forms."""

import math

import numpy as np
import pytest

from knn.datasets.shapes import SHAPES
from knn.datasets.synthetic import Distribution, SyntheticDataConfig, generate_dataset
from knn.progress import run_to_completion

SAMPLE_COUNT = 60_000


def compute_error(shape, class_count, noise):
    density = Distribution(shape, class_count, noise).create_density()
    return run_to_completion(density.compute_bayes_error())


@pytest.mark.parametrize(("class_count", "noise"), [(2, 0.5), (3, 0.9)])
@pytest.mark.parametrize("shape", SHAPES)
def test_density_and_bayes_error_match_a_large_sample(shape, class_count, noise):
    data = generate_dataset(SyntheticDataConfig(shape, SAMPLE_COUNT, noise, class_count, seed=5))
    density = Distribution(shape, class_count, noise).create_density()

    edges = np.linspace(-12, 12, 13)
    centers = np.linspace(-11.875, 11.875, 96)
    values = np.exp(run_to_completion(density.compute_log_densities(centers, centers)))
    masses = values.reshape(class_count, 12, 8, 12, 8).sum(axis=(2, 4)) / 16
    for code, expected in enumerate(masses * SAMPLE_COUNT / class_count):
        x, y = data.X[data.codes == code].T
        counts = np.histogram2d(y, x, [edges, edges])[0]
        assert (np.abs(counts - expected) < 4.5 * np.sqrt(expected + 2)).all()

    grid = np.linspace(-16, 16, 401)
    winners = run_to_completion(density.classify_grid(grid, grid, stride=4))
    columns, rows = np.rint((data.X.T.clip(-16, 16) + 16) / 0.08).astype(np.intp)
    error = compute_error(shape, class_count, noise)
    tolerance = 4 * math.sqrt(error * (1 - error) / SAMPLE_COUNT)
    assert np.mean(winners[rows, columns] != data.codes) == pytest.approx(error, abs=tolerance)


@pytest.mark.parametrize("noise", [0.3, 0.6, 1])
def test_bayes_error_of_two_blobs_is_a_normal_tail(noise):
    expected = math.erfc(4.5 / math.hypot(0.5, 5 * noise) / math.sqrt(2)) / 2
    assert compute_error("Blobs", 2, noise) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("noise", [0.01, 0.05])
def test_bayes_error_of_a_sharp_checkerboard_counts_the_crossings(noise):
    """A point is wrong if it crosses one of the three inner lines along exactly one axis."""
    crossing = 3 * 2 * noise / math.sqrt(math.tau) / 18
    expected = 2 * crossing * (1 - crossing)
    assert compute_error("Checkerboard", 2, noise) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("shape", SHAPES)
def test_data_without_noise_is_classified_correctly(shape):
    density = Distribution(shape, 3, 0).create_density()
    data = generate_dataset(SyntheticDataConfig(shape, 30, 0, 3))
    winners = run_to_completion(density.compute_log_densities(*data.X.T)).argmax(axis=0)
    np.testing.assert_array_equal(winners.diagonal(), data.codes)
    assert compute_error(shape, 2, 0) < 1e-5


@pytest.mark.parametrize("shape", ["Mixture", "Wave"])
def test_noise_features_change_no_other_value(shape):
    configs = (SyntheticDataConfig(shape, 2000, noise_feature_count=n) for n in (0, 2, 5))
    plain, fewer, more = map(generate_dataset, configs)
    np.testing.assert_array_equal(fewer.X[:, :-2], plain.X)
    np.testing.assert_array_equal(more.X[:, :-3], fewer.X)
    np.testing.assert_array_equal(more.y, plain.y)
    labels = more.codes if more.targets is None else more.targets
    assert np.abs(np.corrcoef(labels, more.X[:, -5:].T)[0, 1:]).max() < 0.08
