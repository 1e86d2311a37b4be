"""Small cases with known results, including ties and rounding."""

import math
import pickle

import numpy as np
import pytest

from knn import InputError, KNNClassifier, datasets, decision_map, reference
from knn.dataset import Dataset, Feature, sort_class_names
from knn.progress import run_to_completion


def explain_query(X, y, query, **parameters):
    """Return the explanation, after asserting that the reference and `predict` agree with it."""
    model = KNNClassifier(**parameters).fit(X, y)
    explanation = model.explain(query)
    assert explanation.label == reference.classify(model, query) == model.predict([query])[0]
    return explanation


def test_three_colors_example():
    data = datasets.load_three_colors()
    explanation = explain_query(data.X, data.y, [10, 10])
    assert explanation.label == "blue"
    assert [neighbor.distance for neighbor in explanation.neighbors] == [
        5,
        math.sqrt(50),
        math.sqrt(50),
    ]
    assert [neighbor.row for neighbor in explanation.neighbors] == [7, 6, 8]
    assert explanation.tally == {"blue": 3, "green": 0, "red": 0}
    assert not explanation.ties


@pytest.mark.parametrize(
    ("query", "scale", "label"),
    [
        ([303, 4], "none", "banana"),
        ([300, "red"], "none", "banana"),
        ([300, "red"], "standard", "apple"),
    ],
)
def test_fruit_example(query, scale, label):
    data = datasets.load_fruit()
    assert explain_query(data.X, data.y, data.encode_query(query), scale=scale).label == label


@pytest.mark.parametrize("other_label", ["apple", "quince"])
def test_class_names_do_not_affect_nearest_tie_rule(other_label):
    explanation = explain_query([[1], [-2]], ["pear", other_label], [0], k=2)
    assert explanation.label == "pear"
    assert set(explanation.ties.classes) == {"pear", other_label}


def test_lowest_label_selects_first_sorted_class():
    assert (
        explain_query([[1], [-2]], ["pear", "apple"], [0], k=2, ties="lowest-label").label
        == "apple"
    )


def test_nearest_tie_rule_considers_only_tied_classes():
    assert explain_query([[1], [2], [3], [4]], list("ABBA"), [0], k=4).label == "A"
    assert explain_query([[1], [2], [3], [4], [5]], list("CBAAB"), [0], k=5).label == "B"


@pytest.mark.parametrize(
    ("X", "query"),
    [
        ([[2, 2], [2, 2], [9, 9]], [2, 2]),
        ([[0.1], [0.3], [9]], [0.2]),
        ([[0.3], [0.1], [9]], [0.2]),
    ],
)
def test_earlier_row_wins_distance_tie(X, query):
    explanation = explain_query(X, list("ABC"), query, k=1)
    assert (explanation.label, explanation.ties.rows, explanation.ties.classes) == ("A", (0, 1), ())


def test_weighted_tallies_are_rounded_like_distances():
    explanation = explain_query([[0.1], [0.3]], ["A", "B"], [0.2], k=2, weights="distance")
    assert (explanation.label, explanation.ties.classes) == ("A", ("A", "B"))


def test_large_values_keep_their_small_differences():
    explanation = explain_query([[1700000000], [1700000003]], ["A", "B"], [1700000002], k=2)
    assert [(n.label, n.distance) for n in explanation.neighbors] == [("B", 1), ("A", 2)]
    assert explain_query([[1700000000], [1700000003]], ["A", "B"], [1700000002], k=1).label == "B"


def test_exact_match_gets_all_weight():
    explanation = explain_query([[5], [5.1], [4.9]], list("BAA"), [5], weights="distance")
    assert (explanation.label, explanation.shares) == ("B", {"A": 0, "B": 1})


@pytest.mark.parametrize("labels", [["3", "cat", "01"], [3, "3", 2.5], [True, False, True]])
def test_labels_keep_their_types(labels):
    model = pickle.loads(pickle.dumps(KNNClassifier(k=1).fit([[0], [5], [9]], labels)))
    predicted = model.predict([[0], [5], [9]]).tolist()
    assert [(type(label), label) for label in predicted] == [(type(x), x) for x in labels]


def test_class_without_rows_has_zero_probability():
    X, classes = np.array([[0.0, 0.0], [4.0, 4.0]]), np.array(["red", "green", "blue"])
    model = run_to_completion(KNNClassifier(k=1).fit_in_steps(X, np.array([1, 2]), classes))
    assert model.predict([[1, 1]]).tolist() == ["green"]
    assert model.predict_proba([[1, 1]]).tolist() == [[0, 1, 0]]


def test_all_tied_rows_are_reported():
    explanation = explain_query([[0]] * 2000, ["A"] * 1200 + ["B"] * 800, [0])
    assert (explanation.label, len(explanation.ties.rows)) == ("A", 2000)


@pytest.mark.parametrize(("k", "label"), [(1, "Green"), (3, "Red")])
def test_textbook_exercise(k, label):
    X = [[0, 3, 0], [2, 0, 0], [0, 1, 3], [0, 1, 2], [-1, 0, 1], [1, 1, 1]]
    assert (
        explain_query(X, ["Red", "Red", "Red", "Green", "Green", "Red"], [0, 0, 0], k=k).label
        == label
    )


@pytest.mark.parametrize(
    ("parameters", "distance"),
    [
        ({}, 500),
        ({"metric": "manhattan"}, 700),
        ({"metric": "chebyshev"}, 400),
        ({"metric": "minkowski", "p": 3}, 100 * 91 ** (1 / 3)),
        ({"metric": "minkowski", "p": 5000}, 400),
        ({"scale": "minmax"}, math.sqrt(2)),
        ({"scale": "standard"}, math.sqrt(8)),
        ({"scale": [100, 400]}, math.sqrt(10)),
        ({"scale": "standard", "unordered": [1]}, math.sqrt(5)),
    ],
)
def test_distance_for_each_metric_and_scale(parameters, distance):
    explanation = explain_query([[0, 0], [300, 400]], ["A", "B"], [0, 0], k=2, **parameters)
    assert [neighbor.distance for neighbor in explanation.neighbors] == pytest.approx([0, distance])


@pytest.mark.parametrize("scale", ["standard", "minmax"])
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
@pytest.mark.parametrize("unordered", [(), (0,)])
def test_constant_feature_counts_for_nothing_under_scaling(scale, metric, unordered):
    parameters = {"scale": scale, "metric": metric, "weights": "distance"}
    X, y = np.array([[3, x] for x in range(7)]), list("AAABBBB")
    expected = explain_query(X[:, 1:], y, [2.6], **parameters)
    assert explain_query(X, y, [1e9, 2.6], unordered=unordered, **parameters) == expected
    model = KNNClassifier(unordered=unordered, **parameters).fit(X, y)
    winners = decision_map(model, (-1e9, 1e9), (0, 6), (5, 6))
    assert winners.tolist() == [[0] * 5] * 3 + [[1] * 5] * 3


def test_small_difference_beside_a_large_one_is_not_a_tie():
    X, query = [[1.7e9, 0], [1.7e9, 10]], [1.7e9 + 864000, 10]
    explanation = explain_query(X, ["a", "b"], query, k=1)
    assert (explanation.label, bool(explanation.ties)) == ("b", False)


@pytest.mark.parametrize("scale", ["none", "standard", "minmax"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_values_too_small_to_square_keep_their_distances(scale, weights):
    X, y, query = np.array([[0, 0], [3, 4], [9, 1]]), list("ABC"), np.array([3, 3])
    parameters = {"k": 2, "scale": scale, "weights": weights}
    expected = explain_query(X, y, query, **parameters)
    explanation = explain_query(X * 1e-200, y, query * 1e-200, **parameters)
    assert (explanation.label, explanation.shares) == ("B", pytest.approx(expected.shares))
    unit = 1e-200 if scale == "none" else 1
    distances = [neighbor.distance / unit for neighbor in explanation.neighbors]
    assert distances == pytest.approx([neighbor.distance for neighbor in expected.neighbors])


@pytest.mark.parametrize("scale", ["none", "standard", "minmax"])
def test_tiny_spread_is_refused_but_a_tiny_value_is_not(scale):
    with pytest.raises(InputError, match=r"index 1 has a spread of .*; multiply its values"):
        KNNClassifier(1, scale=scale).fit([[0, 1e-310], [1, 3e-310]], ["A", "B"])
    X, parameters = [[1e-320], [0.5]], {"k": 2, "scale": scale, "weights": "distance"}
    assert explain_query(X, ["A", "B"], [0], **parameters).shares["A"] == 1


def test_category_mismatch_has_distance_one():
    island = Feature("island", ("Biscoe", "Dream", "Torgersen"), ordered=False)
    data = Dataset.from_rows([island], [[1], [2], [3]], list("ABC"))
    model = data.classifier(scale="standard")
    assert model.compute_distances(data.encode_query(["biscoe"])).tolist() == [0, 1, 1]


def test_numeric_class_names_sort_by_value():
    assert sort_class_names(["10", "9", "01"]) == ("01", "9", "10")
    assert sort_class_names(["10", "9", "cat"]) == ("10", "9", "cat")


@pytest.mark.parametrize(
    ("load_dataset", "shape"),
    [
        (datasets.load_fruit, (17, 2)),
        (datasets.load_iris, (150, 4)),
        (datasets.load_wine, (178, 13)),
        (datasets.load_penguins, (342, 4)),
    ],
)
def test_built_in_dataset_shapes(load_dataset, shape):
    assert load_dataset().X.shape == shape


def test_fit_copies_training_rows():
    X = np.array([[0.0], [9.0]])
    model = KNNClassifier(k=1).fit(X, ["A", "B"])
    X[0] = 100
    assert model.predict([[1]]).tolist() == ["A"]


def test_copy_with_voting_shares_index_and_leaves_original_unchanged():
    model = KNNClassifier(k=1, ties="lowest-label").fit([[1], [2], [3]], list("BAA"))
    copy = model.copy_with_voting(k=2)
    assert copy.index_ is model.index_
    assert (model.predict([[0]])[0], copy.predict([[0]])[0]) == ("B", "A")
    assert copy.copy_with_voting(ties="nearest").predict([[0]])[0] == "B"
    assert copy.copy_with_voting(weights="distance").predict([[0]])[0] == "B"
