"""Scores for many values of k from a single search for the largest."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from knn.errors import InputError
from knn.estimators.classifier import KNNClassifier
from knn.estimators.regressor import Estimator, KNNRegressor
from knn.estimators.targets import validate_targets
from knn.evaluation.classification.metrics import choose_default_score
from knn.evaluation.classification.scores import Scores
from knn.evaluation.pooling import Experiment
from knn.evaluation.regression.scores import RegressionScores
from knn.evaluation.score_names import get_score_titles
from knn.evaluation.splitters import SplitPlan, create_split_plan
from knn.formatting import format_count
from knn.progress import Steps, report_constant_progress, run_to_completion
from knn.validation import encode_test_labels, validate_choice, validate_k

type AnyScores = Scores | RegressionScores


@overload
def evaluate(model: KNNClassifier, *arguments: Any, **options: Any) -> Scores: ...
@overload
def evaluate(model: KNNRegressor, *arguments: Any, **options: Any) -> RegressionScores: ...
def evaluate(
    model: Estimator,
    ks: Iterable[int] | None = None,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    cv: Any = None,
    test_size: float | None = None,
    random_state: int = 0,
    score: str | None = None,
) -> AnyScores:
    """Score `ks` (by default the model's k) by leave-one-out, unless one of these is given:

    X, y: test rows and their targets.
    cv: a number of folds, a scikit-learn splitter, or (training, test) index pairs.
    test_size: a share of the rows to hold out, or an integer number of last rows.

    `random_state` seeds the folds and the share, which are stratified for a classifier. `score` is
    a key of SCORE_TITLES. The default is RMSE for a regressor, and otherwise accuracy, or balanced
    accuracy if one class has 80% of the rows or more.
    """
    ks = [model.k] if ks is None else ks
    steps: Steps[AnyScores] = evaluate_in_steps(
        model, ks, X, y, cv=cv, test_size=test_size, random_state=random_state, score=score
    )
    return run_to_completion(steps)


@overload
def evaluate_in_steps(model: KNNClassifier, *arguments: Any, **options: Any) -> Steps[Scores]: ...
@overload
def evaluate_in_steps(
    model: KNNRegressor, *arguments: Any, **options: Any
) -> Steps[RegressionScores]: ...
def evaluate_in_steps(
    model: Estimator,
    ks: Iterable[int],
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    sample_size: int | None = None,
    *,
    include_shares: bool = False,
    **options: Any,
) -> Steps[AnyScores]:
    """Like `evaluate`. With `sample_size`, only that many rows are scored, but all still vote.

    `include_shares` saves the search that `Scores.auc` would need.
    """
    experiment = yield from report_constant_progress(
        _create_experiment(model, ks, X, y, **options), 0
    )
    experiment = replace(experiment, plan=experiment.plan.sample_test_rows(sample_size))
    yield 0
    if isinstance(model, KNNRegressor):
        return (yield from RegressionScores.run_experiment(experiment))
    return (yield from Scores.run_experiment(experiment, include_shares))


@overload
def score_predictions(model: KNNClassifier, *arguments: Any, **options: Any) -> Steps[Scores]: ...
@overload
def score_predictions(
    model: KNNRegressor, *arguments: Any, **options: Any
) -> Steps[RegressionScores]: ...
def score_predictions(
    model: Estimator, ks: Iterable[int], X: ArrayLike, y: ArrayLike, predicted: NDArray[Any]
) -> Steps[AnyScores]:
    """Score the test rows without a search, from their class codes or values: (ks, rows)."""
    experiment = yield from _create_experiment(model, ks, X, y)
    if isinstance(model, KNNRegressor):
        return (yield from RegressionScores.from_predictions(experiment, predicted))
    return (yield from Scores.from_predictions(experiment, predicted))


def _create_experiment(
    model: Estimator,
    ks: Iterable[int],
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    cv: Any = None,
    test_size: float | None = None,
    random_state: int = 0,
    score: str | None = None,
) -> Steps[Experiment[Any]]:
    """Validate the arguments of `evaluate`. Later changes to them do not affect the result."""
    model.require_fit()
    if (X is None) != (y is None):
        raise InputError("Test rows need both X and y; give neither for leave-one-out.")
    if sum(argument is not None for argument in (X, cv, test_size)) > 1:
        raise InputError("Give only one of cv, test_size and the test rows X and y.")
    model, test_X = copy.copy(model), None if X is None else model.validate_queries(X).copy("K")
    targets: NDArray[Any]
    if isinstance(model, KNNRegressor):
        targets, classes, default_score = model.targets_, None, "rmse"
        if test_X is not None:
            targets = np.append(targets, validate_targets(y, len(test_X)))
    else:
        model.class_weight = copy.copy(model.class_weight)
        targets, classes = model.codes_, model.classes_.copy()
        default_score = choose_default_score(model.class_sizes_)
        if test_X is not None:
            actual, classes = encode_test_labels(y, len(test_X), model.classes_)
            targets = np.append(targets, actual)
    score = default_score if score is None else score
    validate_choice("score", score, get_score_titles(isinstance(model, KNNRegressor)))
    if test_X is None:
        plan = yield from create_split_plan(model.index_.X, targets, cv, test_size, random_state)
    else:
        plan = SplitPlan.for_test_set(model.n_samples_fit_, test_X)
    if score == "auc" and np.ptp(targets[plan.pooled_rows]) == 0:
        raise InputError("AUC needs scored rows of at least two classes; use another score.")
    yield 1
    return Experiment(model, plan, targets, _validate_ks(ks, plan), score, classes)


def _validate_ks(ks: Iterable[int], plan: SplitPlan) -> tuple[int, ...]:
    max_k, reason = plan.max_k, ""
    if plan.is_leave_one_out:
        reason = f"leaving one row out leaves {max_k}"
    elif plan.test_X is None:
        reason = f"a split has only {format_count(max_k, 'training row')}"
    unique_ks = {validate_k(k, max_k, reason) for k in ks} if isinstance(ks, Iterable) else set()
    if not unique_ks:
        raise InputError(f"ks is {ks!r}; give the values of k to score, such as range(1, 26).")
    return tuple(sorted(unique_ks))
