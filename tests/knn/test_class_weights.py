"""`class_weight`. The property tests of the search, scores and map also draw class weights."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from knn import DecisionMap, InputError, KNNClassifier, decision_map, evaluate, reference
from knn.dataset import Dataset, Feature
from knn.estimators.vote_search import search_votes
from knn.explanation.breakdown import QueryBreakdown
from knn.progress import run_to_completion
from tests.support.edge_cases import generate_edge_case_model, random_generators

X, Y = np.arange(10)[:, None], ["no", "no", "yes", *["no"] * 6, "yes"]


def test_balanced_weights_are_inverse_to_the_class_sizes():
    model = KNNClassifier(class_weight="balanced").fit(X, Y)
    explanation = model.explain([0])
    assert explanation.class_weights == {"no": 0.625, "yes": 2.5}
    assert explanation.unweighted_tally == {"no": 2, "yes": 1}
    assert (explanation.label, explanation.tally) == ("yes", {"no": 1.25, "yes": 2.5})
    assert [neighbor.weight for neighbor in explanation.neighbors] == [0.625, 0.625, 2.5]
    assert model.predict_proba([[0]]).tolist() == [[1 / 3, 2 / 3]]


def test_balanced_weights_ignore_a_class_without_rows():
    arguments = X[:4] * 1.0, np.array([0, 0, 0, 2]), np.array(list("ABC"))
    model = run_to_completion(KNNClassifier(class_weight="balanced").fit_in_steps(*arguments))
    assert model.voting_rule_.class_weights == (2 / 3, 1, 2)


def test_balanced_weights_follow_the_training_rows_of_a_split():
    """B is the rare class of the first six rows, but the common class of all rows."""
    rows, y = [[0], [1], [2], [3], [4], [5], *[[0]] * 8], list("AABAAA" + "B" * 8)
    model = KNNClassifier(class_weight="balanced").fit(rows, y)
    assert evaluate(model, [2, 3], test_size=8).correct.tolist() == [0, 8]


def test_changing_class_weight_shares_the_index():
    model = KNNClassifier().fit(X, Y)
    weighted = model.copy_with_voting(class_weight={"yes": 3})
    assert weighted.index_ is model.index_
    assert (model.predict([[0]])[0], weighted.predict([[0]])[0]) == ("no", "yes")


@pytest.mark.parametrize(("ties", "expected"), [("nearest", "yes"), ("lowest-label", "no")])
def test_share_equal_to_the_threshold_follows_the_tie_rule(ties, expected):
    model = KNNClassifier(k=10, ties=ties, class_weight={"no": 0.2, "yes": 0.8}).fit(X, Y)
    assert model.predict([[2]])[0] == reference.classify(model, [2]) == expected
    assert model.explain([2]).ties.classes == ("no", "yes")


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ("auto", "use None, 'balanced' or a mapping"),
        (np.array([1, 2]), "use None, 'balanced' or a mapping"),
        ({"Yes": 2}, "'Yes', which is not a class; the classes are 'no' and 'yes'"),
        *(({"yes": x}, "gives 'yes' the weight") for x in (0, -1, np.nan, np.inf, "2", True)),
    ],
)
def test_invalid_class_weight_is_rejected(class_weight, message):
    with pytest.raises(InputError, match=message):
        KNNClassifier(class_weight=class_weight).fit(X, Y)


@given(random_generators)
def test_shares_with_and_without_class_weights_equal_predict_proba(rng):
    model, rows = generate_edge_case_model(rng, sizes=(9, 60))
    queries = rows[rng.integers(len(rows), size=(2, 8))].mean(axis=0)
    code = rng.choice(model.codes_)
    shares, tally = np.empty(8), np.empty((8, len(model.classes_)))

    def reduce_votes(votes):
        class_shares = votes.compute_class_shares(np.full(len(votes.codes), code))
        return class_shares, votes.compute_unweighted_tally()

    arguments = model.index_, model.codes_, model.voting_rule_, queries
    run_to_completion(search_votes(*arguments, reduce_votes, [shares, tally]))
    np.testing.assert_allclose(shares, model.predict_proba(queries)[:, code])
    expected = model.copy_with_voting(class_weight=None).predict_proba(queries)
    np.testing.assert_allclose(tally / tally.sum(axis=1, keepdims=True), expected)


def test_map_equals_predict_where_rounding_decides_a_tie_between_copies():
    """The totals 3/d × 0.4 and 2/d × 0.6 have unequal rank keys at a few distances."""
    parameters = {"weights": "distance", "distance_ties": "share", "class_weight": {0: 0.4, 1: 0.6}}
    model = KNNClassifier(k=5, **parameters).fit([[0, 0]] * 5, [0, 0, 0, 1, 1])
    centers = np.arange(160) + 0.5
    queries = np.dstack(np.meshgrid(centers, centers + 7)).reshape(-1, 2)
    winners, tied = decision_map(model, (0, 160), (7, 167), (160, 160), return_tied=True)
    np.testing.assert_array_equal(winners.ravel(), model.predict(queries))
    assert 0 < len(untied := np.flatnonzero(~tied)) < 50
    assert not any(model.explain(query).ties.classes for query in queries[untied])


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("class_count", [2, 7])
def test_map_takes_about_as_many_steps_with_class_weights(weights, class_count):
    rng = np.random.default_rng(0)
    rows, y = rng.integers(0, 4, (3000, 2)), rng.integers(0, class_count, 3000)
    model = KNNClassifier(k=9, weights=weights, distance_ties="share").fit(rows, y)
    plain_count, weighted_count = (
        len(list(DecisionMap(each, (-0.4, 3.3), (-0.3, 3.4), (128, 128)).refine()))
        for each in (model, model.copy_with_voting(class_weight={0: 1.0123}))
    )
    assert weighted_count <= 1.5 * plain_count


def test_working_shows_the_multiplication():
    data = Dataset.from_rows([Feature("x")], X, Y)
    breakdown = QueryBreakdown(data, data.classifier(class_weight="balanced"), (0,))
    assert (
        breakdown.describe_tally() == "Tally: yes 1 × 2.5 = 2.5, no 2 × 0.625 = 1.25. Answer: yes."
    )
    assert 'class’s weight: 0.625 for "no" and 2.5 for "yes".' in breakdown.describe_settings()[2]
    tied = replace(breakdown, model=data.classifier(class_weight={"yes": 2}), query=(2,))
    assert tied.describe_ties() == [
        "Tied vote between no and yes: yes wins because it has the nearest neighbor."
    ]


def test_every_tied_row_has_the_weight_of_its_own_class():
    data = Dataset.from_rows([Feature("x")], np.zeros((200, 1)), ["A", "B"] * 100)
    model = data.classifier(k=2, distance_ties="share", class_weight={"B": 4})
    ranked_rows = QueryBreakdown(data, model, (1,)).get_ranked_rows(0, 200)
    assert [row.weight for row in ranked_rows] == pytest.approx([0.01, 0.04] * 100)
