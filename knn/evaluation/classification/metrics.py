"""The classification scores that follow from the counts of each class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from knn.array_types import FloatArray, IntArray

IMBALANCED_SHARE = 0.8


def has_dominant_class(class_sizes: IntArray) -> bool:
    """Whether one of several classes has IMBALANCED_SHARE of the rows or more."""
    return bool(IMBALANCED_SHARE <= class_sizes.max() / class_sizes.sum() < 1)


def choose_default_score(class_sizes: IntArray) -> str:
    return "balanced_accuracy" if has_dominant_class(class_sizes) else "accuracy"


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """The row counts of each class in one set of predictions. An undefined ratio is 0."""

    actual: IntArray
    predicted: IntArray
    correct: IntArray

    @classmethod
    def from_predictions(cls, actual: IntArray, predicted: IntArray, class_count: int) -> Self:
        code_arrays = actual, predicted, actual[actual == predicted]
        return cls(*(np.bincount(codes, minlength=class_count) for codes in code_arrays))

    @property
    def precision(self) -> FloatArray:
        return _divide_counts(self.correct, self.predicted)

    @property
    def recall(self) -> FloatArray:
        return _divide_counts(self.correct, self.actual)

    @property
    def f1(self) -> FloatArray:
        return _divide_counts(2 * self.correct, self.actual + self.predicted)

    def compute_score(self, name: str) -> float:
        if name == "accuracy":
            return float(self.correct.sum() / self.actual.sum())
        if name == "balanced_accuracy":
            return float(self.recall[self.actual > 0].mean())
        return float(self.f1[self.actual + self.predicted > 0].mean())

    def compute_influences(self, name: str, actual: IntArray, predicted: IntArray) -> FloatArray:
        """Return the influence of each of the counted rows on the score `name`: see `selection`."""
        is_correct, influences = actual == predicted, np.empty(len(actual))
        if name == "accuracy":
            influences[:] = (is_correct - self.compute_score(name)) / len(actual)
        elif name == "balanced_accuracy":
            weights = _divide_counts(1 / np.count_nonzero(self.actual), self.actual)
            influences[:] = (is_correct - self.recall[actual]) * weights[actual]
        else:
            sizes = self.actual + self.predicted
            weights = _divide_counts(1 / np.count_nonzero(sizes), sizes)
            losses = self.f1 * weights
            influences[:] = 2 * is_correct * weights[actual] - losses[actual] - losses[predicted]
        return influences


def _divide_counts(numerators: IntArray | float, counts: IntArray) -> FloatArray:
    ratios: FloatArray = numerators / np.maximum(counts, 1)
    return ratios
