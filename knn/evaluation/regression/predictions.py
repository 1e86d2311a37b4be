"""The value that each k, and the baseline, predicts for each scored row."""

from dataclasses import replace

import numpy as np

from knn.array_types import FloatArray, IntArray
from knn.estimators.mean_search import search_means
from knn.estimators.means import Means
from knn.estimators.regressor import KNNRegressor
from knn.evaluation.pooling import Experiment, search_splits
from knn.progress import Steps


def predict_means(experiment: Experiment[KNNRegressor]) -> Steps[FloatArray]:
    """Return the means of the neighbors: (ks, pooled rows)."""
    ks = experiment.ks
    predicted = np.empty((len(ks), len(experiment.plan.pooled_rows)))

    def select_ks(means: Means) -> list[FloatArray]:
        return [means.for_each_k[:, np.array(ks) - 1]]

    def search_split(
        model: KNNRegressor, queries: FloatArray, own_rows: IntArray | None, span: slice
    ) -> Steps[None]:
        arguments = model.index_, model.targets_, replace(model.voting_rule_, k=ks[-1]), queries
        return search_means(*arguments, select_ks, [predicted.T[span]], own_rows)

    yield from search_splits(experiment, search_split, list(predicted))
    return predicted


def predict_training_means(experiment: Experiment[KNNRegressor]) -> Steps[FloatArray]:
    """Return, for each pooled row, the mean target of all the rows that could be its neighbors."""
    plan, targets, means = experiment.plan, experiment.targets, []
    for split in plan.splits:
        yield 0
        training_targets, rows = targets[plan.get_training_rows(split)], plan.get_test_rows(split)
        mean = training_targets.mean()
        if plan.is_leave_one_out:
            means.append(mean + (mean - targets[rows]) / (len(training_targets) - 1))
        else:
            means.append(np.full(len(rows), mean))
    yield 1
    return np.concatenate(means)[plan.compute_pooling_order()]
