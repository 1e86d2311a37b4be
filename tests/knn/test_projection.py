"""Principal components, against scikit-learn and on degenerate data."""

import numpy as np
import pytest

from knn import datasets, projection
from knn.progress import PAIRS_PER_STEP, run_to_completion


def fit_components(X, divisors=None):
    divisors = np.ones(X.shape[1]) if divisors is None else divisors
    return run_to_completion(projection.fit_components(X, range(X.shape[1]), divisors))


def create_correlated_rows(row_count, feature_count):
    rng = np.random.default_rng(3)
    factors = rng.normal(size=(row_count, 3)) @ rng.normal(size=(3, feature_count))
    return 100 + factors + rng.normal(size=factors.shape)


@pytest.mark.parametrize("is_scaled", [False, True])
@pytest.mark.parametrize(
    "create_rows",
    [
        lambda: datasets.load_wine().X,
        lambda: create_correlated_rows(50_000, 6),
        lambda: create_correlated_rows(40, 1000),
        lambda: np.random.default_rng(0).normal(size=(300, 40)),
    ],
)
def test_components_equal_scikit_learn(create_rows, is_scaled):
    decomposition = pytest.importorskip("sklearn.decomposition")
    X = create_rows()
    divisors = X.std(axis=0) if is_scaled else np.ones(X.shape[1])
    expected = decomposition.PCA(2, svd_solver="full").fit(X / divisors)
    components = fit_components(X, divisors)
    np.testing.assert_allclose(components.loadings, expected.components_, atol=1e-6)
    np.testing.assert_allclose(components.variance_shares, expected.explained_variance_ratio_)
    coordinates = run_to_completion(components.project_rows(X)).coordinates
    np.testing.assert_allclose(coordinates.T, expected.transform(X / divisors), atol=1e-4)


def test_point_on_plane_projects_to_its_coordinates():
    X = create_correlated_rows(30, 5)
    X[:, 1] = 7
    components = run_to_completion(projection.fit_components(X, [0, 1, 2, 4], np.arange(1.0, 6)))
    point = components.get_plane([0, 7, 0, 9, 0]).compute_point(1.5, -2)
    assert (point[1], point[3]) == (7, 9)
    assert components.project_point(point) == pytest.approx((1.5, -2))
    assert components.compute_plane_distance(point) == 0
    assert components.compute_plane_distance(X[0].tolist()) > 0


@pytest.mark.parametrize("factor", [1e-150, 1e95])
def test_loadings_do_not_depend_on_magnitude_or_row_order(factor):
    X = create_correlated_rows(30, 5)
    actual = fit_components(X[::-1] * factor).loadings
    np.testing.assert_allclose(actual, fit_components(X).loadings, atol=1e-7)


def test_first_of_equal_loadings_is_positive():
    values = np.random.default_rng(0).normal(size=20)
    components = fit_components(np.column_stack([-values, values, values]))
    np.testing.assert_allclose(components.loadings[0], np.array([1, -1, -1]) / 3**0.5)
    np.testing.assert_allclose(components.loadings @ components.loadings.T, np.eye(2), atol=1e-12)
    assert components.variance_shares == pytest.approx((1, 0))


def test_equal_variances_give_orthonormal_directions():
    components = fit_components(np.vstack([np.eye(6), -np.eye(6)]))
    np.testing.assert_allclose(components.loadings @ components.loadings.T, np.eye(2), atol=1e-12)
    assert components.variance_shares == pytest.approx((1 / 6, 1 / 6))


def test_one_varying_feature_has_no_plane():
    assert fit_components(np.array([[1.0, 2, 3], [1, 5, 3]])) is None


def test_missing_value_counts_as_mean():
    components = fit_components(X := create_correlated_rows(30, 3))
    rows = np.array([[np.nan, *X[0, 1:]], [X[:, 0].mean(), *X[0, 1:]], [np.nan] * 3])
    partial, filled, empty = run_to_completion(components.project_rows(rows)).coordinates.T
    np.testing.assert_allclose(partial, filled)
    assert np.isnan(empty).all()


def test_large_table_is_sampled_without_aliasing(monkeypatch):
    X = create_correlated_rows(20_000, 4)
    X[::2, 0] += 30  # Every tenth row would miss this direction.
    expected = fit_components(X).loadings
    monkeypatch.setattr(projection, "MAX_FITTED_VALUES", X.size // 10)
    np.testing.assert_allclose(fit_components(X).loadings, expected, atol=0.05)


def test_each_pass_takes_bounded_steps():
    columns = np.ones((4, 2 * PAIRS_PER_STEP))
    assert len(list(projection._multiply_by_scatter(columns, np.eye(2, 4)))) == 8
