"""Scores from one search for the largest k equal a separate vote for each k."""

import numpy as np
import pytest
from hypothesis import given

from knn import InputError, KNNClassifier, datasets, evaluate, reference
from knn.evaluation.evaluate import evaluate_in_steps
from knn.progress import run_to_completion
from tests.support.edge_cases import generate_edge_case, random_generators


@given(random_generators)
def test_leave_one_out_equals_deleting_the_row(rng):
    X, y, parameters = generate_edge_case(rng, sizes=(2, 9, 40, 500))
    model = KNNClassifier(**parameters).fit(X, y)
    ks = range(1, min(len(X), 9))
    scores = evaluate(model, ks)
    # Leave-one-out keeps the scale and the class weights that were fitted on all rows.
    class_weight = dict(zip(model.classes_, model.voting_rule_.class_weight_array, strict=True))
    fitted = {"scale": model.index_.metric.divisors, "class_weight": class_weight}
    for row in rng.integers(len(X), size=3):
        reduced_model = KNNClassifier(**parameters | fitted | {"k": 1})
        reduced_model.fit(np.delete(X, row, axis=0), np.delete(y, row))
        expected = [reference.classify(reduced_model.set_params(k=k), X[row]) for k in ks]
        assert scores.classes[scores.predicted[:, row]].tolist() == expected


def test_duplicate_rows_vote_in_leave_one_out():
    scores = evaluate(KNNClassifier(k=1).fit([[0], [0], [5], [6]], list("ABAA")))
    assert scores.classes[scores.get_predictions(1)].tolist() == list("BAAA")
    assert scores.misclassified(1).tolist() == [0, 1]
    assert scores.confusion(1).tolist() == [[2, 1], [1, 0]]
    assert (scores.accuracy[0], scores.baseline) == (0.5, 0.75)
    assert scores.balanced_accuracy[0] == pytest.approx(1 / 3)


def test_leave_one_out_rejects_k_equal_to_row_count():
    with pytest.raises(InputError, match="k can be at most 3"):
        evaluate(KNNClassifier(k=4).fit([[0], [1], [8], [9]], list("AABB")))


def test_unseen_test_labels_extend_classes():
    model = KNNClassifier().fit([[0], [1], [8]], list("AAB"))
    scores = evaluate(model, [3, 1], [[0], [9], [9], [7]], list("ABBC"))
    assert (scores.ks, scores.classes.tolist()) == ((1, 3), list("ABC"))
    assert (scores.correct.tolist(), scores.best_k, scores.baseline) == ([3, 1], 1, 0.25)
    assert scores.confusion(1).tolist() == [[1, 0, 0], [0, 2, 0], [0, 1, 0]]


@pytest.mark.parametrize(("scale", "correct"), [("none", 137), ("standard", 170), ("minmax", 169)])
def test_wine_leave_one_out_counts(scale, correct):
    assert evaluate(datasets.load_wine().classifier(k=1, scale=scale)).correct.tolist() == [correct]


def test_sample_is_seeded_and_all_rows_vote():
    model = datasets.load_penguins().classifier()
    first, second = (
        run_to_completion(evaluate_in_steps(model, [1, 5], sample_size=50)) for _ in range(2)
    )
    assert len(first.rows) == 50
    np.testing.assert_array_equal(first.rows, second.rows)
    np.testing.assert_array_equal(first.predicted, evaluate(model, [1, 5]).predicted[:, first.rows])


def test_sample_of_test_set_keeps_rows_and_labels_aligned():
    data = datasets.load_iris()
    model = KNNClassifier().fit(data.X[::2], data.y[::2])
    sample = run_to_completion(evaluate_in_steps(model, [3], data.X, data.y, sample_size=40))
    assert len(sample.rows) == 40
    assert sample.classes[sample.actual].tolist() == data.y[sample.rows].tolist()
    assert (
        sample.classes[sample.predicted[0]].tolist() == model.predict(data.X[sample.rows]).tolist()
    )
