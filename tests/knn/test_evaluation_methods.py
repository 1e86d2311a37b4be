"""Splits and their scores equal scikit-learn's, and unusable splits get a clear message."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings

from knn import InputError, KNNClassifier, evaluate, read_table
from knn.evaluation.methods import assign_folds, split_holdout
from knn.evaluation.summary import summarize_scores
from tests.support.edge_cases import generate_edge_case, random_generators

KS = (1, 4, 9)


@pytest.fixture
def selection():
    return pytest.importorskip("sklearn.model_selection")


def generate_classes(class_count, row_count=93):
    rng = np.random.default_rng(class_count)
    y = rng.integers(class_count, size=row_count)
    return (rng.normal(size=(row_count, 3)) + y[:, None] / 2) * [1, 10, 100], y


def fit_line(labels):
    return KNNClassifier(k=1).fit(np.arange(len(labels))[:, None], list(labels))


@pytest.mark.parametrize("seed", range(4))
def test_seeded_splits_equal_scikit_learn(selection, seed):
    X, y = generate_classes(2 + seed)
    splitter, folds = selection.StratifiedKFold(4, shuffle=True, random_state=seed), np.empty(93)
    for fold, (_, rows) in enumerate(splitter.split(X, y)):
        folds[rows] = fold
    assert assign_folds(y, 4, seed).tolist() == folds.tolist()
    parts = selection.train_test_split(range(93), test_size=0.3, stratify=y, random_state=seed)
    assert [rows.tolist() for rows in split_holdout(y, 0.3, seed)] == list(map(sorted, parts))


@pytest.mark.parametrize(
    ("class_count", "weights"), [(2, "uniform"), (2, "distance"), (12, "uniform")]
)
def test_pooled_scores_equal_scikit_learn(selection, class_count, weights):
    from sklearn import metrics, neighbors, pipeline, preprocessing

    (X, y), cv = generate_classes(class_count), selection.KFold(3, shuffle=True, random_state=1)
    model = KNNClassifier(scale="standard", ties="lowest-label", weights=weights).fit(X, y)
    scores = evaluate(model, KS, cv=cv, score="f1")
    for i, k in enumerate(KS):
        voter = neighbors.KNeighborsClassifier(k, weights=weights)
        oracle = pipeline.make_pipeline(preprocessing.StandardScaler(), voter)
        shares = selection.cross_val_predict(oracle, X, y, cv=cv, method="predict_proba")
        predicted = shares.argmax(axis=1)
        assert scores.predicted[i].tolist() == predicted.tolist()
        options = {"average": None, "zero_division": 0}
        expected = metrics.precision_recall_fscore_support(y, predicted, **options)[:3]
        np.testing.assert_allclose([scores.precision[i], scores.recall[i], scores.f1[i]], expected)
        assert scores.values[i] == pytest.approx(expected[2].mean())
        shares = shares[:, 1] if class_count == 2 else shares
        assert scores.auc[i] == pytest.approx(metrics.roc_auc_score(y, shares, multi_class="ovr"))
        if class_count == 2:
            curve = metrics.roc_curve(y, shares, drop_intermediate=False)
            np.testing.assert_allclose(scores.roc_curve(k), curve, atol=1e-9)
    training = selection.cross_validate(oracle, X, y, cv=cv, return_train_score=True)
    assert scores.training_accuracy[-1] == pytest.approx(training["train_score"].mean())


@settings(max_examples=15)
@given(random_generators)
def test_folds_equal_separate_fits_on_data_with_ties(rng):
    X, y, parameters = generate_edge_case(rng, sizes=(12, 60))
    model = KNNClassifier(**parameters | {"k": 1, "class_weight": "balanced"}).fit(X, y)
    scores, folds = evaluate(model, [1, 3], cv=3), assign_folds(model.codes_, 3)
    for fold in range(3):
        is_test = folds == fold
        fitted = KNNClassifier(**model.get_params() | {"k": 3}).fit(X[~is_test], y[~is_test])
        expected = fitted.predict(X[is_test]).tolist()
        assert scores.classes[scores.get_predictions(3)[is_test]].tolist() == expected


@pytest.mark.parametrize("class_count", [2, 30])
def test_auc_counts_shared_votes_without_class_weights(class_count):
    rng = np.random.default_rng(0)
    X, y = rng.integers(6, size=(400, 2)), rng.integers(class_count, size=400)
    model = KNNClassifier(k=4, distance_ties="share").fit(X[:100], y[:100])
    is_known = np.isin(y, model.classes_)
    X, y, areas = X[is_known], y[is_known], []
    for label, shares in zip(model.classes_, model.predict_proba(X).T.round(9), strict=True):
        areas.append((np.sign(shares[y == label, None] - shares[y != label]).mean() + 1) / 2)
    scores = evaluate(model.copy_with_voting(class_weight="balanced"), [2, 4], X, y)
    assert scores.auc[1] == pytest.approx(np.mean(areas))


@pytest.mark.parametrize("score", ["accuracy", "balanced_accuracy", "f1", "auc"])
def test_standard_error_matches_the_spread_over_test_sets(score):
    X, y = generate_classes(3, row_count=4100)
    model = KNNClassifier(k=5, scale="standard").fit(X[:100], y[:100])
    test_sets = np.arange(100, 4100).reshape(40, -1)
    results = [evaluate(model, X=X[rows], y=y[rows], score=score) for rows in test_sets]
    mean_error = np.mean([scores.standard_errors for scores in results])
    assert mean_error == pytest.approx(np.std([scores.values for scores in results]), rel=0.25)


def test_missing_numbers_are_imputed_from_the_training_rows(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,z,y\n1,0,a\n2,0,a\n9,1,b\n,0,a\n10,1,b\n11,1,b\n12,1,b\n")
    data = read_table(path, label="y", features=["x", "z"], encoding="utf-8").data
    assert data.X[3, 0] == 9.5
    assert data.select_rows(np.arange(4)).X[3, 0] == 2
    assert data.select_rows(np.array([3]), np.arange(2)).X.tolist() == [[1.5, 0]]
    assert evaluate(data.classifier(k=1), test_size=4).correct.tolist() == [4]


def test_lazy_scores_survive_changes_to_the_arguments_and_pickling():
    model, X = fit_line("aaabbb"), np.array([[0.2], [4.9]])
    scores = evaluate(model, [1, 5], X, ["a", "b"])
    model.fit([[0], [1]], ["c", "d"])
    X[:] = 0
    scores = pickle.loads(pickle.dumps(scores))
    assert not scores.is_complete
    assert (scores.training_accuracy.tolist(), scores.auc.tolist()) == ([1, 1], [1, 1])


@pytest.mark.parametrize(
    ("labels", "arguments", "note"),
    [
        ("aaaaabbbbbc", {"cv": 5}, 'fewer rows of "c" than folds'),
        ("aaaabbbb", {"test_size": 4}, 'Every training row is "a"'),
        ("aaaabbbb", {"test_size": 2}, "the scored rows all have the same class"),
        ("aaabbbbcc", {"test_size": 3}, 'No training row is "c"'),
    ],
)
def test_summary_names_the_classes_that_a_split_lacks(labels, arguments, note):
    assert note in " ".join(summarize_scores(evaluate(fit_line(labels), **arguments)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": 1}, "number of folds is 1"),
        ({"cv": 9}, "at most the number of rows, 8"),
        ({"cv": "5"}, "cv is '5'"),
        ({"cv": []}, "no splits"),
        ({"cv": [([0, 1], [1, 2])]}, "both a training row and a test row"),
        ({"cv": [([0, 1], [8])]}, "cannot split the 8 rows"),
        ({"cv": 2, "ks": [5]}, "only 4 training rows; k can be at most 4"),
        ({"cv": 2, "test_size": 0.5}, "only one of"),
        ({"cv": 2, "random_state": -1}, "seed is -1"),
        ({"test_size": 1.0}, "held-out size is 1.0"),
        ({"test_size": 8}, "leaves no training row"),
        ({"test_size": 2, "score": "auc"}, "at least two classes"),
        ({"score": "r2"}, "score is 'r2'"),
    ],
)
def test_invalid_method_is_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(fit_line("aaaabbbb"), **arguments)
