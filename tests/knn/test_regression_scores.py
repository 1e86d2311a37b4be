"""A regressor's scores equal scikit-learn's, and a k is recommended only for real structure."""

import numpy as np
import pytest

from knn import InputError, KNNRegressor, evaluate
from knn.evaluation.summary import describe_recommendation, summarize_scores

KS = range(1, 16)
METHODS = [{}, {"cv": 5}, {"test_size": 0.25}, {"test_size": 40}]


def generate_rows(seed, row_count=100, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, 2)) * [1, 30]
    return X, np.sin(X[:, 0]) + X[:, 1] / 30 + rng.normal(0, noise, row_count)


@pytest.mark.parametrize("method", ["leave-one-out", "folds", "splitter", "share", "last", "file"])
def test_scores_equal_those_of_scikit_learn(method):
    selection = pytest.importorskip("sklearn.model_selection")
    from sklearn import base, dummy, metrics, neighbors, pipeline, preprocessing

    (X, y), rows = generate_rows(0, 23), np.arange(23)
    folds, last = selection.KFold(4, shuffle=True, random_state=3), [(rows[:15], rows[15:])]
    options, splits = {
        "leave-one-out": ({}, selection.LeaveOneOut().split(X)),
        "folds": ({"cv": 4}, folds.split(X)),
        "splitter": ({"cv": folds}, folds.split(X)),
        "share": (
            {"test_size": 0.3},
            [selection.train_test_split(rows, test_size=0.3, random_state=3)],
        ),
        "last": ({"test_size": 8}, last),
        "file": ({"X": X[15:], "y": y[15:]}, last),
    }[method]
    splits, is_scaled = list(splits), method != "leave-one-out"
    row_count = 15 if method == "file" else len(X)
    model = KNNRegressor(scale="standard" if is_scaled else "none")
    scores = evaluate(model.fit(X[:row_count], y[:row_count]), [1, 4], random_state=3, **options)

    def compute_expected(estimator):
        fits = [(base.clone(estimator).fit(X[a], y[a]), a, b) for a, b in splits]
        actual = np.concatenate([y[b] for _, _, b in fits])
        predicted = np.concatenate([fit.predict(X[b]) for fit, _, b in fits])
        rmse = metrics.root_mean_squared_error
        training = np.mean([rmse(y[a], fit.predict(X[a])) for fit, a, _ in fits])
        functions = rmse, metrics.mean_absolute_error, metrics.r2_score
        return [function(actual, predicted) for function in functions], training

    steps = [preprocessing.StandardScaler()] * is_scaled + [neighbors.KNeighborsRegressor(4)]
    expected, training_rmse = compute_expected(pipeline.make_pipeline(*steps))
    assert [scores.rmse[1], scores.mae[1], scores.r2[1]] == pytest.approx(expected)
    assert scores.training_rmse[0] == 0
    if is_scaled:  # Leave-one-out has a single fit.
        assert scores.training_rmse[1] == pytest.approx(training_rmse)
    expected, _ = compute_expected(dummy.DummyRegressor())
    assert list(scores.baseline_scores.values()) == pytest.approx(expected)


def test_under_five_percent_of_noise_is_recommended():
    results = []
    for distribution in "normal", "lognormal", "standard_cauchy":
        rng = np.random.default_rng(0)
        for i in range(36):
            X, y = rng.normal(size=(80, 2)), getattr(rng, distribution)(size=80)
            options = {"score": ("rmse", "mae", "r2")[i % 3], **METHODS[i % 4]}
            results.append(evaluate(KNNRegressor().fit(X, y), KS, **options).recommended_k)
    assert np.mean([k is not None for k in results]) < 0.05


@pytest.mark.parametrize("score", ["rmse", "mae", "r2"])
@pytest.mark.parametrize("factor", [1e-200, 1, 1e90])
def test_the_recommendation_is_the_best_k_in_any_unit(score, factor):
    X, y = generate_rows(1)
    scores = evaluate(KNNRegressor().fit(X, y * factor), KS, score=score)
    expected = evaluate(KNNRegressor().fit(X, y), KS, score=score)
    i = expected.values.argmax() if score == "r2" else expected.values.argmin()
    assert scores.recommended_k == scores.top_k == KS[i]
    assert scores.best_k == KS[expected.rmse.argmin()]
    low, high = scores.get_interval(KS[i])
    assert low < scores.values[i] < high
    assert low < scores.corrected_value < high


@pytest.mark.parametrize("score", ["rmse", "mae", "r2"])
def test_standard_error_matches_the_spread_over_test_sets(score):
    model = KNNRegressor(scale="standard").fit(*generate_rows(0, noise=1))
    test_sets = (generate_rows(seed, 200, 1) for seed in range(1, 41))
    results = [evaluate(model, [5], X, y, score=score) for X, y in test_sets]
    spread = np.std([scores.values[0] for scores in results])
    assert np.mean([scores.standard_errors for scores in results]) == pytest.approx(spread, rel=0.3)


def test_copies_of_noise_give_no_claim_of_skill():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), rng.normal(size=60)
    scores = evaluate(KNNRegressor().fit([*X, *X], [*y, *y]), KS)
    assert (scores.rmse[0], scores.copy_count, scores.recommended_k) == (0, 60, None)
    assert "always answering the mean (RMSE " in describe_recommendation(scores)


@pytest.mark.parametrize("score", ["rmse", "mae", "r2"])
def test_degenerate_test_rows_get_an_explanation(score):
    X = np.arange(30.0)[:, None]
    for y, test_size, reason in [
        (np.full(30, 0.1), None, "the same value"),
        (X[:, 0], 1, "the same value"),
        (X[:, 0], 8, "do not rise and fall"),
    ]:
        scores = evaluate(KNNRegressor().fit(X, y), KS, test_size=test_size, score=score)
        assert reason in summarize_scores(scores)[0]


def test_largest_errors_are_ranked_with_ties_in_row_order():
    model = KNNRegressor(k=1).fit([[0]], [0])
    scores = evaluate(model, [1], [[0]] * 5, [1, -3, 1, 2, -1])
    assert scores.rank_errors(1, 3).tolist() == [1, 3, 0]
    assert scores.rank_errors(1, 9).tolist() == [1, 3, 0, 2, 4]


def test_a_score_or_targets_of_classes_are_rejected():
    model = KNNRegressor().fit(*generate_rows(0))
    with pytest.raises(InputError, match="rmse"):
        evaluate(model, score="accuracy")
    with pytest.raises(InputError, match="use numbers"):
        evaluate(model, X=[[0, 0]], y=["high"])
