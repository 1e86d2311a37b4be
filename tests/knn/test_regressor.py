"""KNNRegressor equals the reference exactly, and rejects targets that it cannot average."""

import math
from decimal import Decimal

import numpy as np
import pytest

from knn import InputError, KNNRegressor, reference
from knn.dataset import Dataset, Feature
from knn.estimators.exact_sums import join_limbs, split_into_limbs
from knn.estimators.mean_search import search_means
from knn.explanation.breakdown import QueryBreakdown
from knn.explanation.report import format_report_in_steps
from knn.progress import run_to_completion

each_rule = pytest.mark.parametrize(
    ("weights", "distance_ties"),
    [(weights, ties) for weights in ("uniform", "distance") for ties in ("first", "share")],
)


def create_tied_rows(row_count, seed=0):
    """Return rows of which some are unique, some tie after rounding, and many are identical."""
    rng = np.random.default_rng(seed)
    X = rng.geometric(0.55, (row_count, 2)) / 10
    X[::5] = rng.random((len(X[::5]), 2))
    return X, rng.normal(size=row_count) * 10.0 ** rng.integers(-3, 4, row_count)


def search_each_k(model, queries, own_rows=None):
    output = np.empty((len(queries), model.k))
    arguments = model.index_, model.targets_, model.voting_rule_, queries
    run_to_completion(
        search_means(*arguments, lambda means: [means.for_each_k], [output], own_rows)
    )
    return output


@each_rule
def test_predictions_for_each_k_equal_the_reference(weights, distance_ties):
    X, y = create_tied_rows(600)
    queries, _ = create_tied_rows(300, seed=1)
    model = KNNRegressor(7, weights=weights, distance_ties=distance_ties).fit(X, y)
    means = search_each_k(model, queries)
    for k in 1, 2, 7:
        variant = model.copy_with_voting(k=k)
        expected = [reference.regress(variant, query) for query in queries[-20:]]
        assert means[-20:, k - 1].tolist() == expected
        assert variant.predict(queries).tolist() == means[:, k - 1].tolist()
        assert [variant.explain(query).value for query in queries[-20:]] == expected


@each_rule
def test_leave_one_out_equals_a_fit_without_the_row(weights, distance_ties):
    X, y = create_tied_rows(270)
    y[::2] = 0.1
    parameters = {"k": 4, "weights": weights, "distance_ties": distance_ties}
    means = search_each_k(KNNRegressor(**parameters).fit(X, y), X, np.arange(len(X)))
    for row in [*range(50), *range(50, len(X), 9)]:
        model = KNNRegressor(**parameters).fit(np.delete(X, row, axis=0), np.delete(y, row))
        assert means[row, 3] == reference.regress(model, X[row])
        assert means[row, 1] == reference.regress(model.copy_with_voting(k=2), X[row])


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "cosine", "hamming"])
def test_other_metrics_equal_the_reference(metric):
    X, y = create_tied_rows(300)
    X[::7] = 0  # Under cosine, such a row is at distance 1 even from itself.
    parameters = {"k": 5, "metric": metric, "weights": "distance", "distance_ties": "share"}
    means = search_each_k(KNNRegressor(**parameters).fit(X, y), X, np.arange(len(X)))
    for row in range(0, len(X), 17):
        model = KNNRegressor(**parameters).fit(np.delete(X, row, axis=0), np.delete(y, row))
        assert means[row, -1] == reference.regress(model, X[row]) == model.explain(X[row]).value


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_shared_means_do_not_depend_on_the_order_of_the_rows(weights):
    X, y = create_tied_rows(400)
    order = np.random.default_rng(2).permutation(len(X))
    model = KNNRegressor(9, weights=weights, scale="standard", distance_ties="share")
    expected = model.fit(X, y).predict(X + 0.05)
    assert model.fit(X[order], y[order]).predict(X + 0.05).tolist() == expected.tolist()


@pytest.mark.parametrize("exponent_range", [(0, 1), (-8, 8), (-323, 100)])
def test_sums_of_limbs_equal_fsum(exponent_range):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 6)) * 10.0 ** rng.integers(*exponent_range, (300, 6))
    values[::2, 0] = -values[::2, 1]
    values[0] = 1, 2**-53, 2**-200, 0, 0, 0  # The third term decides the direction of rounding.
    limbs = run_to_completion(split_into_limbs(values.ravel()))
    sums = join_limbs([limb.reshape(values.shape).sum(axis=1) for limb in limbs])
    assert sums.tolist() == list(map(math.fsum, values.tolist()))


@each_rule
def test_extreme_weights_and_targets_do_not_overflow(weights, distance_ties):
    X, y = [[1e-299], [-1e-299], [1e100]], [1e100, 5e99, -1e100]
    model = KNNRegressor(2, weights=weights, distance_ties=distance_ties).fit(X, y)
    assert model.predict([[0]])[0] == model.explain([0]).value == pytest.approx(7.5e99)
    assert reference.regress(model, [0]) == model.explain([0]).value


@pytest.mark.parametrize("unit", [1e-200, 1, 1e99])
def test_r2_does_not_depend_on_the_unit(unit):
    model = KNNRegressor(1).fit([[0], [1], [2]], np.array([1, 2, 4]) * unit)
    assert model.score([[0], [1], [2]], np.array([1, 2, 3]) * unit) == pytest.approx(0.5)


def test_r2_of_a_constant_target_is_1_or_0():
    X = [[0], [1], [2]]
    model = KNNRegressor(3).fit(X, [0.1] * 3)
    assert (model.score(X, [0.1] * 3), model.score(X, [0.2] * 3)) == (1, 0)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, np.nan], r"y\[1\] is nan; drop that row"),
        ([-np.inf, 1], r"y\[0\] is -inf"),
        ([1, None], r"y\[1\] is None"),
        ([1, 1e101], r"no larger than 1e\+100"),
        ([1, 10**400], r"y\[1\] is 1000"),
        ([1, Decimal("sNaN")], r"y\[1\] is Decimal"),
        ([1, 2j], r"y\[1\] is 2j"),
        (["1", "2"], r"y\[0\] is '1'; use numbers as targets, or KNNClassifier"),
        (np.array([1, 2], "m8[ns]"), r"y\[0\] is np.timedelta64"),
        (np.array([1, 2], "M8[D]"), r"y\[0\] is np.datetime64"),
        (np.ma.array([1, 2], mask=[0, 1]), "masked value"),
        ([[1, 2], [3, 4]], r"shape \(2, 2\)"),
    ],
)
def test_invalid_targets_are_rejected_and_leave_the_model_unchanged(y, message):
    model = KNNRegressor(1).fit([[5], [6]], [True, Decimal("2.5")])
    with pytest.raises(InputError, match=message):
        model.fit([[0], [1]], y)
    assert model.predict([[5], [6]]).tolist() == [1, 2.5]


def create_breakdown(values, targets, **parameters):
    data = Dataset.from_targets([Feature("x")], values, targets)
    return QueryBreakdown(data, data.regressor(**parameters), (0,))


@pytest.mark.parametrize(
    ("values", "targets", "parameters", "expected"),
    [
        ([1, 2, 3, 4], [2, -4, 9, 0], {}, "Mean: (2 + (−4) + 9) / 3 = 2.3333."),
        ([1, 2], [1e6, 1e6 + 0.25], {"k": 2}, "Mean: (1000000 + 1000000.25) / 2 = 1000000.125."),
        (
            [1, 2, 4],
            [7, 0, 14],
            {"weights": "distance"},
            "Weighted mean: (7 + 0.5 × 0 + 0.25 × 14) / 1.75 = 6.",
        ),
        (
            [0, 0, 4],
            [1, 2, 9],
            {"weights": "distance"},
            "Weighted mean: (1 + 2) / 2 = 1.5. Rows at distance 0 take all the weight.",
        ),
        (
            [0, 1, -1],
            [1, 2, 8],
            {"k": 2, "distance_ties": "share"},
            "Mean: (1 + 0.5 × 2 + 0.5 × 8) / 2 = 3.",
        ),
        (
            [0] + [1] * 300,
            [1] + [2] * 150 + [6] * 150,
            {"distance_ties": "share"},
            "Mean: (1 + 2 × 4) / 3 = 3. The last term has the mean of 300 tied rows.",
        ),
        (
            range(20),
            range(20),
            {"k": 20},
            "Mean: (0 + 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + … + 19) / 20 = 9.5. "
            "The sum has 20 terms.",
        ),
    ],
)
def test_the_mean_is_worked_out(values, targets, parameters, expected):
    breakdown = create_breakdown(values, targets, **parameters)
    assert breakdown.describe_tally() == expected
    assert expected in run_to_completion(format_report_in_steps(breakdown, 5))


def test_ranked_rows_have_targets_and_weights():
    breakdown = create_breakdown([1, -2, 2, 5], [1.5, 2, 8, 9], k=2, distance_ties="share")
    rows = [(row.label, row.weight) for row in breakdown.get_ranked_rows(0, 4)]
    assert rows == [("1.5", 1), ("2", 0.5), ("8", 0.5), ("9", None)]
    assert "scikit-learn may keep only some" in breakdown.describe_ties()[0]


def test_breakdown_of_wide_data_has_the_exact_weighted_mean():
    rng = np.random.default_rng(0)
    X, query = rng.normal(size=(150, 1000)), tuple(rng.normal(size=1000))
    data = Dataset.from_targets([Feature(f"x{j}") for j in range(1000)], X, rng.normal(size=150))
    model = data.regressor(k=140, weights="distance")
    assert QueryBreakdown(data, model, query, axes=(0, 1)).explanation == model.explain(query)
