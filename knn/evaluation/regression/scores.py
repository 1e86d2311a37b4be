"""The scores of a regressor."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from knn.array_types import BoolArray, FloatArray, IntArray
from knn.estimators.regressor import KNNRegressor
from knn.evaluation.pooling import Experiment
from knn.evaluation.regression.metrics import ErrorScorer
from knn.evaluation.regression.predictions import predict_means, predict_training_means
from knn.evaluation.regression.significance import compute_correlation_evidence, has_smaller_errors
from knn.evaluation.scores import BaseScores
from knn.evaluation.selection import (
    Z_95,
    ScoreEstimates,
    count_repetitions,
    estimate_scores,
    find_best_index,
    get_evidence_threshold,
)
from knn.progress import Steps, report_constant_progress, scale_progress


class ErrorSummary(NamedTuple):
    """The results of one k."""

    scores: dict[str, float]
    evidence: float
    has_smaller_errors: bool


@dataclass(frozen=True, eq=False)
class RegressionScores(BaseScores[KNNRegressor]):
    """`actual` and `predicted` hold values of the target."""

    baseline_answer = "the mean"

    baseline_scores: dict[str, float]
    """By name, the scores of predicting each row by the mean of its training rows."""
    _scorer: ErrorScorer = field(repr=False)
    _summaries: tuple[ErrorSummary, ...] = field(repr=False)

    @classmethod
    def run_experiment(cls, experiment: Experiment[KNNRegressor]) -> Steps[Self]:
        predicted = yield from scale_progress(predict_means(experiment), 0, 0.95)
        scores = yield from scale_progress(cls.from_predictions(experiment, predicted), 0.95, 1)
        yield from report_constant_progress(scores.estimate_in_steps(), 1)
        return scores

    @classmethod
    def from_predictions(
        cls, experiment: Experiment[KNNRegressor], predicted: FloatArray
    ) -> Steps[Self]:
        """Score existing predictions, (ks, rows), for the pooled rows of the experiment's plan."""
        plan, targets = experiment.plan, experiment.targets
        # Dividing by a power of 2 is exact.
        scorer = ErrorScorer(targets[plan.pooled_rows], 2.0 ** math.frexp(np.ptp(targets))[1])
        means = yield from report_constant_progress(predict_training_means(experiment), 0)
        baseline_scores, baseline_errors = (
            scorer.compute_scores(means),
            scorer.compute_errors(means),
        )
        repetitions, summaries = count_repetitions(plan.pooled_rows), []
        for i, values in enumerate(predicted):
            yield i / len(predicted)
            scores, errors = scorer.compute_scores(values), scorer.compute_errors(values)
            yield i / len(predicted)
            evidence = compute_correlation_evidence(scorer.deviations, errors)
            is_better = has_smaller_errors(errors, baseline_errors, repetitions)
            summaries.append(ErrorSummary(scores, evidence, is_better))
        return cls(
            experiment, plan.scored_rows, predicted, baseline_scores, scorer, tuple(summaries)
        )

    def get_values(self, score_name: str) -> FloatArray:
        """Return "rmse", "mae" or "r2" for each k."""
        return np.array([summary.scores[score_name] for summary in self._summaries])

    def _get_values_by_name(self) -> dict[str, FloatArray]:
        return {name: self.get_values(name) for name in self.baseline_scores}

    @property
    def rmse(self) -> FloatArray:
        """The root of the mean squared error for each k."""
        return self.get_values("rmse")

    @property
    def mae(self) -> FloatArray:
        """The mean absolute error for each k."""
        return self.get_values("mae")

    @property
    def r2(self) -> FloatArray:
        """The coefficient of determination for each k, or NaN if only one row is scored."""
        return self.get_values("r2")

    @property
    def training_rmse(self) -> FloatArray:
        """For each k, the RMSE of each split's model on its training rows, averaged."""
        return self._get_training_values("rmse")

    @property
    def baseline(self) -> float:
        """The RMSE of always predicting the mean of the training rows."""
        return self.baseline_scores["rmse"]

    @property
    def baseline_value(self) -> float:
        return self.baseline_scores[self.score_name]

    @property
    def best_k(self) -> int:
        """The smallest k with the lowest RMSE."""
        return self.ks[int(find_best_index(-self.rmse))]

    @property
    def has_constant_target(self) -> bool:
        return self._scorer.is_constant

    @property
    def has_smaller_errors(self) -> BoolArray:
        """Whether each k has a better score than the mean, and significantly smaller errors."""
        gains = (self.values - self.baseline_value) * (1 if self.score_name == "r2" else -1)
        # With every training row as a neighbor, the answer is the mean but for rounding.
        is_better = gains > 1e-9 * (1 if self.score_name == "r2" else self.baseline_value)
        return is_better & np.array([summary.has_smaller_errors for summary in self._summaries])

    @property
    def is_significant(self) -> BoolArray:
        threshold = get_evidence_threshold(self.experiment.plan.is_cross_validation, len(self.ks))
        evidence = np.array([summary.evidence for summary in self._summaries])
        return self.has_smaller_errors & (evidence > threshold * self.repetition_count)

    def _compute_estimates(self) -> Steps[ScoreEstimates]:
        name, scorer = self.score_name, self._scorer

        def compute_utility(i: int) -> Steps[tuple[float, FloatArray]]:
            yield 0
            loss = scorer.compute_loss(name, self.predicted[i])
            return -loss, -scorer.compute_influences(name, self.predicted[i], loss)

        estimates = yield from estimate_scores(compute_utility, len(self.ks), self.rows)
        pairs = zip(estimates.utilities.tolist(), estimates.utility_errors.tolist(), strict=True)
        errors = [scorer.convert_standard_error(name, -utility, error) for utility, error in pairs]
        return estimates._replace(
            values=self.get_values(name),
            standard_errors=np.array(errors),
            corrected_value=scorer.convert_loss(name, max(-estimates.corrected_value, 0)),
        )

    def get_interval(self, k: int) -> tuple[float, float]:
        """The interval is symmetric in the logarithm of the loss, which is positive and skewed."""
        i, estimates = self._get_k_index(k), self._estimates
        loss, standard_error = -float(estimates.utilities[i]), float(estimates.utility_errors[i])
        factor = math.exp(Z_95 * standard_error / loss) if loss else 1
        ends = [
            self._scorer.convert_loss(self.score_name, x) for x in (loss / factor, loss * factor)
        ]
        return min(ends), max(ends)

    def rank_errors(self, k: int, count: int) -> IntArray:
        """Return the indices into `rows` of the `count` largest errors, in descending order."""
        keys = -np.abs(self.get_predictions(k) - self.actual)
        count = min(count, len(keys))
        threshold = np.partition(keys, count - 1)[count - 1]
        indices = np.append(np.flatnonzero(keys < threshold), np.flatnonzero(keys == threshold))
        ranked: IntArray = indices[keys[indices[:count]].argsort(kind="stable")]
        return ranked
