"""A k is recommended for real structure, and not for noise, a dominant class or copied rows."""

import itertools

import numpy as np
import pytest

from knn import KNNClassifier, datasets, evaluate, read_table
from knn.evaluation.summary import describe_recommendation

KS = range(1, 16)
METHODS = [{}, {"cv": 5}, {"test_size": 0.25}, {"test_size": 40}]


def generate_noise(seed, row_count=100):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(row_count, 2)), rng.integers(2, size=row_count)


def test_noise_is_rarely_recommended_and_its_corrected_score_is_near_chance():
    results = [evaluate(KNNClassifier().fit(*generate_noise(seed)), KS) for seed in range(60)]
    assert sum(scores.recommended_k is not None for scores in results) <= 3
    assert np.mean([scores.accuracy.max() for scores in results]) > 0.54
    assert np.mean([scores.corrected_value for scores in results]) == pytest.approx(0.5, abs=0.03)


def test_small_clean_data_sets_get_a_recommendation():
    model = KNNClassifier().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    scores = evaluate(model, range(1, 6))
    assert scores.recommended_k == 1
    assert scores.get_interval(1) == pytest.approx((0.6097, 1), abs=1e-4)
    assert evaluate(datasets.load_three_colors().classifier(), range(1, 9)).recommended_k == 1


def test_dominant_class_makes_balanced_accuracy_the_default_score():
    rng, y = np.random.default_rng(1), np.arange(500) % 10 == 0
    model = KNNClassifier().fit(rng.normal(size=(500, 2)) + y[:, None], y)
    scores = evaluate(model, KS)
    assert (scores.score_name, scores.baseline_value) == ("balanced_accuracy", 0.5)
    assert scores.recommended_k != scores.best_k
    assert scores.recall[scores.ks.index(scores.recommended_k), 1] > 0.2
    balanced_model = model.copy_with_voting(class_weight="balanced")
    assert evaluate(balanced_model, KS).recommended_k is not None
    assert evaluate(balanced_model, KS, score="accuracy").recommended_k is None


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["all", "half", "coarse"])
def test_copies_give_no_claim_of_skill(method, kind):
    X, y = generate_noise(0)
    rows = np.random.default_rng(0).permutation(np.arange(150 if kind == "half" else 200) % 100)
    X = (X * 3).round() if kind == "coarse" else X
    scores = evaluate(KNNClassifier().fit(X[rows], y[rows]), KS, **method)
    assert scores.accuracy[0] > 0.65
    assert scores.recommended_k is None
    assert all(rows[row] not in rows[:row] for row in scores.deduplicated.rows)
    assert len(scores.duplicate_rows) >= len(rows) - 100


def test_training_rows_as_test_rows_give_no_recommendation():
    X, y = generate_noise(0)
    scores = evaluate(KNNClassifier().fit(X, y), KS, X, y)
    assert (scores.accuracy[0], scores.copy_count, scores.recommended_k) == (1, 100, None)
    assert "too few rows are left" in describe_recommendation(scores)


def test_scores_without_copies_equal_those_of_the_distinct_rows():
    X, y = generate_noise(2)
    X[0] = 0
    model = KNNClassifier(scale="standard").fit([*X, -X[0], *X[1:30]], [*y, *y[:30]])
    scores, expected = evaluate(model, KS), evaluate(KNNClassifier(scale="standard").fit(X, y), KS)
    assert scores.duplicate_rows.tolist() == list(range(100, 130))
    np.testing.assert_array_equal(scores.deduplicated.predicted, expected.predicted)


def test_repeats_of_coarse_features_are_observations():
    cells = np.array(list(itertools.product(range(2), repeat=5)))
    X = cells[np.random.default_rng(0).integers(len(cells), size=300)]
    scores = evaluate(KNNClassifier().fit(X, X.sum(axis=1) % 2), KS)
    assert (scores.copy_count, scores.deduplicated, scores.recommended_k) == (0, None, 1)


def test_rows_that_are_scored_repeatedly_add_no_evidence():
    model, rows = KNNClassifier().fit(*generate_noise(3)), np.arange(100)
    folds = [(rows[50:], rows[:50]), (rows[:50], rows[50:])]
    once, repeated = evaluate(model, KS, cv=folds), evaluate(model, KS, cv=folds * 20)
    np.testing.assert_allclose(repeated.standard_errors, once.standard_errors)
    assert repeated.recommended_k is None


@pytest.mark.parametrize("name", ["titanic.tab", "vote.arff"])
def test_real_tables_of_categories_have_no_copies(real_data, name):
    scores = evaluate(read_table(real_data / "tables" / name).data.classifier(), [5])
    assert (scores.copy_count, scores.recommended_k) == (0, 5)
