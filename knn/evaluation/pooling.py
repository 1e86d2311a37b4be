"""Runs an experiment: one fit and one search for each split, which serve every k."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn.array_types import FloatArray, IntArray, LabelArray
from knn.estimators.base import NeighborsEstimator
from knn.estimators.imputation import select_imputed_rows
from knn.evaluation.splitters import Split, SplitPlan
from knn.progress import Steps, report_constant_progress, scale_progress

type SplitSearch[Model] = Callable[[Model, FloatArray, IntArray | None, slice], Steps[None]]
"""Takes a split's model, its queries, their own rows in leave-one-out, and their output span."""


@dataclass(frozen=True, eq=False)
class Experiment[Model: NeighborsEstimator]:
    """The inputs of an evaluation, which the scores keep for what they compute lazily."""

    model: Model
    plan: SplitPlan
    targets: NDArray[Any]
    """The class code or the measurement of each row that `plan` indexes."""
    ks: tuple[int, ...]
    score_name: str
    classes: LabelArray | None = None
    """What the codes index: the model's classes, then those that only test rows have."""


def fit_split[Model: NeighborsEstimator](
    experiment: Experiment[Model], split: Split
) -> Steps[Model]:
    """Return a model whose scaling and imputation see only the training rows of `split`."""
    model, rows = experiment.model, experiment.plan.get_training_rows(split)
    if np.array_equal(rows, np.arange(experiment.plan.row_count)):
        return model
    X = yield from _select_rows(model, rows, rows)
    fitted: Any = copy.copy(model).set_params(k=1)
    classes = [] if experiment.classes is None else [fitted.classes_]
    steps: Steps[Model] = fitted.fit_in_steps(X, experiment.targets[rows], *classes, model.encoder_)
    return (yield from steps)


def _select_rows(
    model: NeighborsEstimator, rows: IntArray, training_rows: IntArray
) -> Steps[FloatArray]:
    X, unordered = model.index_.X, model.encoder_.unordered
    return select_imputed_rows(X, model.is_imputed_, unordered, rows, training_rows)


def search_splits[Model: NeighborsEstimator](
    experiment: Experiment[Model], search: SplitSearch[Model], outputs: Sequence[NDArray[Any]]
) -> Steps[None]:
    """Let `search` fill a span of `outputs` for each split, then order them as `pooled_rows`."""
    plan, start = experiment.plan, 0
    row_count = len(plan.pooled_rows)
    for split in plan.splits:
        if not len(rows := plan.get_test_rows(split)):
            continue
        span, progress = slice(start, start + len(rows)), start / row_count
        fitted = yield from report_constant_progress(fit_split(experiment, split), progress)
        steps = _select_queries(experiment.model, fitted, plan, split)
        queries, own_rows = yield from report_constant_progress(steps, progress)
        searching = search(fitted, queries, own_rows, span)
        yield from scale_progress(searching, progress, span.stop / row_count)
        start = span.stop

    order = plan.compute_pooling_order()
    for values in outputs:
        values[:] = values[order]
        yield 1


def _select_queries(
    model: NeighborsEstimator, fitted: NeighborsEstimator, plan: SplitPlan, split: Split
) -> Steps[tuple[FloatArray, IntArray | None]]:
    """Return the split's queries, and for leave-one-out their row indices in `fitted`."""
    rows, training_rows = plan.get_test_rows(split), plan.get_training_rows(split)
    if plan.is_leave_one_out:
        X, own_rows = fitted.index_.X, training_rows.searchsorted(rows)
        return X if len(rows) == len(X) else X[own_rows], own_rows
    if (test_X := plan.test_X) is not None:
        return test_X if len(rows) == len(test_X) else test_X[rows - plan.row_count], None
    return (yield from _select_rows(model, rows, training_rows)), None
