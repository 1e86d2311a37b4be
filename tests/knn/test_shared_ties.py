"""Under `distance_ties="share"`, every path equals the reference, in any order of the rows."""

import numpy as np
import pytest
from hypothesis import given

from knn import DecisionMap, KNNClassifier, decision_map, evaluate, reference
from knn.dataset import Dataset, Feature
from knn.estimators.explanation import MAX_LISTED_SURPLUS
from knn.explanation.breakdown import QueryBreakdown
from knn.explanation.report import format_report_in_steps
from knn.progress import run_to_completion
from tests.support.edge_cases import generate_edge_case, random_generators


def fit_sharing_model(X, y, **parameters):
    return KNNClassifier(**parameters | {"distance_ties": "share"}).fit(X, y)


def generate_queries(rng, X):
    a, b = X[rng.integers(len(X), size=(2, 10))]
    return np.vstack([a, (a + b) / 2])


def compute_reference_tally(model, query):
    tiers = reference.find_tiers(model, query)
    votes = reference.count_votes(tiers, model.codes_.tolist(), model.k, model.weights)
    votes = reference.apply_class_weights(votes, model.voting_rule_.class_weights)
    return np.array([votes.get(code, 0) for code in range(len(model.classes_))], float)


@given(random_generators)
def test_row_order_changes_no_bit_of_any_result(rng):
    X, y, parameters = generate_edge_case(rng, sizes=(9, 40, 400))
    order, queries = rng.permutation(len(X)), generate_queries(rng, X)
    model = fit_sharing_model(X, y, **parameters)
    shuffled = fit_sharing_model(X[order], y[order], **parameters)
    np.testing.assert_array_equal(model.index_.metric.divisors, shuffled.index_.metric.divisors)
    np.testing.assert_array_equal(model.predict(queries), shuffled.predict(queries))
    np.testing.assert_array_equal(model.predict_proba(queries), shuffled.predict_proba(queries))
    expected, actual = (evaluate(each, range(1, 8)).predicted for each in (model, shuffled))
    np.testing.assert_array_equal(expected[:, order], actual)


@given(random_generators)
def test_tallies_equal_reference_bitwise(rng):
    X, y, parameters = generate_edge_case(rng, sizes=(2, 9, 40, 900))
    model, queries = fit_sharing_model(X, y, **parameters), generate_queries(rng, X)
    shares = model.predict_proba(queries)
    for i in 0, 10, 11:
        expected = compute_reference_tally(model, queries[i])
        assert list(model.explain(queries[i]).tally.values()) == expected.tolist()
        assert shares[i].tolist() == (expected / expected.sum()).tolist()


@given(random_generators)
def test_test_set_scores_equal_a_prediction_for_each_k(rng):
    X, y, parameters = generate_edge_case(rng, sizes=(9, 40, 400))
    model = fit_sharing_model(X, y, **parameters)
    queries = generate_queries(rng, X).repeat(15, axis=0)
    scores = evaluate(model, range(1, 10), queries, np.zeros(len(queries), int))
    for k in 1, 2, 4, 9:
        expected = model.copy_with_voting(k=k).predict(queries[::15]).repeat(15)
        assert scores.classes[scores.get_predictions(k)].tolist() == expected.tolist()


def test_tied_rows_divide_the_remaining_votes():
    model = fit_sharing_model([[0], [1], [-1], [1], [-1], [5]], list("ABBBAA"), k=3)
    explanation = model.explain([0])
    assert (explanation.tally, explanation.voter_count) == ({"A": 1.5, "B": 1.5}, 5)
    assert [neighbor.weight for neighbor in explanation.neighbors] == [1, 0.5, 0.5, 0.5, 0.5]
    assert (explanation.label, explanation.ties.vote_count) == ("A", 2)
    assert model.kneighbors([[0]])[1].tolist() == [[0, 1, 2]]


@pytest.mark.parametrize("labels", ["AB", "BA"])
def test_first_label_wins_if_votes_and_nearest_distances_tie(labels):
    model = fit_sharing_model([[0.1], [0.3]], list(labels), k=2, weights="distance")
    assert model.predict([[0.2]]).tolist() == ["A"]
    assert model.predict_proba([[0.2]]).tolist() == [[0.5, 0.5]]


def test_duplicates_sorted_by_class_score_by_their_majorities():
    X = np.tile(np.repeat([0, 1], 500), 2)[:, None]
    y = ["no"] * 500 + ["no"] * 100 + ["yes"] * 400 + ["no"] * 500 + ["yes"] * 500
    assert evaluate(fit_sharing_model(X, y), [1, 3, 50]).correct.tolist() == [1900] * 3
    assert evaluate(KNNClassifier().fit(X, y)).correct.tolist() == [1100]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_map_of_duplicates_with_mixed_classes_takes_few_steps(weights):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (9000, 2)), rng.integers(0, 3, 9000)
    model = fit_sharing_model(X, y, k=30, weights=weights)
    result = DecisionMap(model, (-0.4, 2.3), (-0.3, 2.4), (256, 256))
    assert len(list(result.refine())) < 100
    expected = [np.bincount(y[(corner == X).all(axis=1)]).argmax() for corner in ([0, 0], [2, 2])]
    assert result.winners[[0, -1], [0, -1]].tolist() == expected


def test_custom_metric_shares_ties_in_the_map_and_in_leave_one_out():
    class SkewedMetric:
        """A row is at distance 1 from itself, and nearer to the rows above it."""

        def compute_distances(self, points, query):
            return np.abs(points - query.round() - 0.5).sum(axis=1)

    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (300, 2)), rng.integers(0, 3, 300)
    model = fit_sharing_model(X, y, k=4, metric=SkewedMetric())
    winners = decision_map(model, (-0.5, 2.5), (-0.5, 2.5), (3, 3))
    assert winners.tolist() == [
        [reference.classify(model, [i, j]) for i in range(3)] for j in range(3)
    ]
    predicted = evaluate(model, [1, 4]).get_predictions(4)
    for row in range(0, 300, 20):
        others = fit_sharing_model(np.delete(X, row, 0), np.delete(y, row), **model.get_params())
        assert predicted[row] == reference.classify(others, X[row])


def create_breakdown(values, labels, k):
    data = Dataset.from_rows([Feature("x")], np.array(values)[:, None], list(labels))
    return QueryBreakdown(data, data.classifier(k=k, distance_ties="share"), (0,))


def test_report_shows_fractional_weights():
    breakdown = create_breakdown([0, 1, -1, 1, 7], "01100", k=2)
    assert run_to_completion(format_report_in_steps(breakdown, 5)).splitlines()[3:-1] == [
        "rank  row  class  arithmetic    distance  weight",
        "1     1    0      √((0 − 0)²)   0         1",
        "2     2    1      √((1 − 0)²)   1         0.33333",
        "3     3    1      √((−1 − 0)²)  1         0.33333",
        "4     4    0      √((1 − 0)²)   1         0.33333",
        "                  cut at k = 2",
        "5     5    0      √((7 − 0)²)   7",
        "",
        'Tally: 1.3333 votes for "0", 0.66667 votes for "1". Answer: 0.',
        "Rows 2, 3 and 4 tie at distance 1 and share the remaining vote equally: "
        "0.33333 of a vote each. scikit-learn may keep only some, and so answer differently.",
    ]


def test_thousands_of_tied_rows_are_counted_but_not_listed():
    breakdown = create_breakdown([0] * 2000 + [1], "A" * 800 + "B" * 1201, k=5)
    explanation = breakdown.explanation
    assert (explanation.tally, explanation.voter_count) == ({"A": 2, "B": 3}, 2000)
    assert len(explanation.neighbors) == 5 + MAX_LISTED_SURPLUS
    assert [row.weight for row in breakdown.get_ranked_rows(1999, 2001)] == [0.0025, None]
    report = run_to_completion(format_report_in_steps(breakdown, 5))
    assert "1,895 more tied rows vote" in report
    assert "2,000 rows tie at distance 0 and share the 5 votes equally" in report


@pytest.mark.parametrize(
    ("values", "k", "reason"),
    [
        ([1, -1], 1, "A wins because their nearest neighbors are equally near"),
        ([1, -1, 2, -2], 4, "A wins because their nearest neighbors are equally near"),
        ([1, -2], 2, "B wins because it has the nearest neighbor"),
    ],
)
def test_vote_tie_names_its_rule(values, k, reason):
    assert reason in create_breakdown(values, "BABA"[: len(values)], k).describe_ties()[0]
