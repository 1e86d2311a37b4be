"""The scores of one set of numeric predictions.

Each score is a monotonic function of a *loss*, a mean over the rows on which k is chosen: the mean
squared error for RMSE, the mean absolute error for MAE, and 1 − R² for R².
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knn.array_types import FloatArray
from knn.estimators.targets import compute_r2
from knn.evaluation.score_names import REGRESSION_SCORE_TITLES


@dataclass(frozen=True, eq=False)
class ErrorScorer:
    """Compares predictions with `actual`."""

    actual: FloatArray
    unit: float
    """Errors are measured in it, so that their fourth powers neither overflow nor underflow."""

    @cached_property
    def is_constant(self) -> bool:
        return bool(np.ptp(self.actual) == 0)

    @cached_property
    def deviations(self) -> FloatArray:
        """Each actual value minus their mean, in `unit`."""
        return self.compute_errors(
            float(self.actual[0] if self.is_constant else self.actual.mean())
        )

    def compute_errors(self, predicted: FloatArray | float) -> FloatArray:
        return (self.actual - predicted) / self.unit

    def compute_scores(self, predicted: FloatArray) -> dict[str, float]:
        names = REGRESSION_SCORE_TITLES
        return {name: self.convert_loss(name, self.compute_loss(name, predicted)) for name in names}

    def compute_loss(self, name: str, predicted: FloatArray) -> float:
        if name == "r2":
            return 1 - compute_r2(self.actual, predicted) if len(predicted) > 1 else math.nan
        return float(self._compute_row_losses(name, predicted).mean())

    def compute_influences(self, name: str, predicted: FloatArray, loss: float) -> FloatArray:
        """Return each row's influence on `loss`: see `selection`."""
        row_losses, squares = self._compute_row_losses(name, predicted), self.deviations**2
        if name != "r2":
            return (row_losses - loss) / len(predicted)
        total = float(squares.sum())
        return (row_losses - loss * squares) / total if total else np.zeros(len(predicted))

    def _compute_row_losses(self, name: str, predicted: FloatArray) -> FloatArray:
        errors = self.compute_errors(predicted)
        losses: FloatArray = np.abs(errors) if name == "mae" else np.square(errors)
        return losses

    def convert_loss(self, name: str, loss: float) -> float:
        """Return the score `name` that has this loss."""
        if name == "r2":
            return 1 - loss
        return self.unit * (math.sqrt(loss) if name == "rmse" else loss)

    def convert_standard_error(self, name: str, loss: float, standard_error: float) -> float:
        """Multiply the standard error of `loss` by the slope of `convert_loss`."""
        if name == "rmse":
            return self.unit * standard_error / (2 * math.sqrt(loss)) if loss else 0.0
        return standard_error * (self.unit if name == "mae" else 1)
