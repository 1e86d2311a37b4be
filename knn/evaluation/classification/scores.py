"""The scores of a classifier."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from knn.array_types import BoolArray, FloatArray, IntArray, LabelArray
from knn.errors import InputError
from knn.estimators.classifier import KNNClassifier
from knn.evaluation.classification import significance
from knn.evaluation.classification.metrics import ClassCounts, has_dominant_class
from knn.evaluation.classification.predictions import predict_classes
from knn.evaluation.classification.roc import RocAnalysis, RocCurve
from knn.evaluation.pooling import Experiment
from knn.evaluation.scores import BaseScores
from knn.evaluation.selection import (
    ScoreEstimates,
    compute_interval,
    estimate_scores,
    get_evidence_threshold,
)
from knn.progress import Steps, report_constant_progress, run_to_completion, scale_progress


@dataclass
class _LazyRoc:
    analysis: RocAnalysis | None = None
    auc: FloatArray | None = None


@dataclass(frozen=True, eq=False)
class Scores(BaseScores[KNNClassifier]):
    """`actual` and `predicted` hold indices into `classes`."""

    baseline_answer = "the commonest class"

    classes: LabelArray
    class_counts: tuple[ClassCounts, ...] = field(repr=False)
    _roc: _LazyRoc = field(default_factory=_LazyRoc, repr=False)

    @classmethod
    def run_experiment(
        cls, experiment: Experiment[KNNClassifier], include_shares: bool = False
    ) -> Steps[Self]:
        """`include_shares` collects what AUC and ROC need in the same search."""
        steps = predict_classes(experiment, include_shares or experiment.score_name == "auc")
        predicted, shares = yield from steps
        scores = yield from report_constant_progress(cls.from_predictions(experiment, predicted), 1)
        if shares is not None:
            scores._roc.analysis = RocAnalysis(shares, scores.actual, len(scores.classes))
        yield from report_constant_progress(scores.estimate_in_steps(), 1)
        return scores

    @classmethod
    def from_predictions(
        cls, experiment: Experiment[KNNClassifier], predicted: IntArray
    ) -> Steps[Self]:
        """Score existing predictions, (ks, rows), for the pooled rows of the experiment's plan."""
        plan, classes, class_counts = experiment.plan, experiment.classes, []
        assert classes is not None
        actual = experiment.targets[plan.pooled_rows]
        for codes in predicted:
            class_counts.append(ClassCounts.from_predictions(actual, codes, len(classes)))
            yield len(class_counts) / len(predicted)
        return cls(experiment, plan.scored_rows, predicted, classes, tuple(class_counts))

    @cached_property
    def correct(self) -> IntArray:
        """The number of correct predictions for each k."""
        return np.array([counts.correct.sum() for counts in self.class_counts])

    @property
    def accuracy(self) -> FloatArray:
        """The fraction of correct predictions for each k."""
        return self.correct / len(self.rows)

    @cached_property
    def balanced_accuracy(self) -> FloatArray:
        """The mean recall of the classes that have rows, for each k."""
        return np.array([counts.compute_score("balanced_accuracy") for counts in self.class_counts])

    @cached_property
    def precision(self) -> FloatArray:
        """(ks, classes), like `recall` and `f1`. An undefined ratio is 0."""
        return np.array([counts.precision for counts in self.class_counts])

    @cached_property
    def recall(self) -> FloatArray:
        return np.array([counts.recall for counts in self.class_counts])

    @cached_property
    def f1(self) -> FloatArray:
        return np.array([counts.f1 for counts in self.class_counts])

    @property
    def training_accuracy(self) -> FloatArray:
        """For each k, the accuracy of each split's model on its training rows, averaged."""
        return self._get_training_values("accuracy")

    def _get_values_by_name(self) -> dict[str, FloatArray]:
        return {"accuracy": self.accuracy, self.score_name: self.values}

    # The baseline

    @cached_property
    def training_class_sizes(self) -> IntArray:
        """The size of each class: among all rows in cross-validation, or else the training rows."""
        plan, targets = self.experiment.plan, self.experiment.targets
        if not plan.is_cross_validation:
            targets = targets[plan.get_training_rows(plan.splits[0])]
        elif plan.is_included is not None:
            targets = targets[plan.is_included]
        return np.bincount(targets, minlength=len(self.classes))

    @property
    def is_imbalanced(self) -> bool:
        """Whether one class has 80% of the model's rows or more."""
        return has_dominant_class(self.experiment.model.class_sizes_)

    @property
    def baseline_class(self) -> int:
        return int(self.training_class_sizes.argmax())

    @property
    def baseline(self) -> float:
        """The accuracy of always predicting the most frequent training class."""
        return self._baseline_counts.compute_score("accuracy")

    @property
    def baseline_value(self) -> float:
        name = self.score_name
        return 0.5 if name == "auc" else self._baseline_counts.compute_score(name)

    @cached_property
    def _baseline_counts(self) -> ClassCounts:
        predicted = np.full(len(self.rows), self.baseline_class)
        return ClassCounts.from_predictions(self.actual, predicted, len(self.classes))

    @property
    def has_constant_target(self) -> bool:
        return bool(np.count_nonzero(self.class_counts[0].actual) < 2)

    @property
    def is_significant(self) -> BoolArray:
        name, repetitions = self.score_name, self.repetition_count
        threshold = get_evidence_threshold(self.experiment.plan.is_cross_validation, len(self.ks))

        def beats_baseline(counts: ClassCounts, value: float) -> bool:
            evidence = significance.compute_prediction_evidence(counts, name != "accuracy")
            if name == "auc" and not math.isnan(value):
                evidence = max(evidence, significance.compute_auc_evidence(value, counts))
            if evidence <= threshold * repetitions:
                return False
            if name != "accuracy":
                return value > self.baseline_value
            # Predictions can be informative and yet no more accurate.
            return significance.beats_constant_accuracy(counts, self.baseline_class, repetitions)

        return np.array(list(map(beats_baseline, self.class_counts, self.values, strict=True)))

    # The choice of k

    def _compute_estimates(self) -> Steps[ScoreEstimates]:
        estimates = yield from estimate_scores(self._score_k, len(self.ks), self.rows)
        if self.score_name == "auc":
            self._roc.auc = estimates.values
        return estimates._replace(corrected_value=float(np.clip(estimates.corrected_value, 0, 1)))

    def _score_k(self, i: int) -> Steps[tuple[float, FloatArray]]:
        if (name := self.score_name) == "auc":
            return (yield from (yield from self._analyze_roc()).compute_auc(i))
        yield 0
        counts = self.class_counts[i]
        influences = counts.compute_influences(name, self.actual, self.predicted[i])
        return counts.compute_score(name), influences

    def get_interval(self, k: int) -> tuple[float, float]:
        i, row_count = self._get_k_index(k), round(len(self.rows) / self.repetition_count)
        return compute_interval(float(self.values[i]), float(self.standard_errors[i]), row_count)

    @property
    def best_k(self) -> int:
        """The smallest k with the highest accuracy."""
        return self.ks[self.correct.argmax()]

    # The errors at one k

    def confusion(self, k: int) -> IntArray:
        """Element [i, j] counts the rows of class i that were predicted as class j."""
        class_count = len(self.classes)
        cells = self.actual.astype(np.intp) * class_count + self.get_predictions(k)
        return np.bincount(cells, minlength=class_count**2).reshape(class_count, class_count)

    def confusion_counts(self, k: int) -> IntArray:
        """Return the nonzero elements of `confusion` as sorted rows of (i, j, count)."""
        cells = np.sort(self.actual.astype(np.int64) * len(self.classes) + self.get_predictions(k))
        starts = np.flatnonzero(np.diff(cells, prepend=-1))
        counts = np.diff(starts, append=len(cells))
        return np.column_stack([*np.divmod(cells[starts], len(self.classes)), counts])

    def misclassified(self, k: int) -> IntArray:
        """Return the indices of the rows with a wrong prediction."""
        return self.rows.compress(self.get_predictions(k) != self.actual)

    # ROC, which needs the vote shares and so may take another search

    @property
    def auc(self) -> FloatArray:
        """The mean area under each class's ROC curve for each k, or NaN if one class is scored."""
        return run_to_completion(self._compute_auc())

    @property
    def has_roc_curve(self) -> bool:
        return len(self.classes) == 2 and bool(self.class_counts[0].actual.all())

    def roc_curve(self, k: int) -> RocCurve:
        """Return the ROC curve of the second of two classes."""
        if not self.has_roc_curve:
            raise InputError("An ROC curve needs exactly two classes, with scored rows of both.")
        analysis = run_to_completion(self._analyze_roc())
        return run_to_completion(analysis.compute_curve(self._get_k_index(k), 1))

    @property
    def is_complete(self) -> bool:
        return super().is_complete and self._roc.auc is not None

    def complete_in_steps(self, sample_size: int | None = None) -> Steps[None]:
        yield from scale_progress(super().complete_in_steps(sample_size), 0, 0.7)
        yield from scale_progress(self._compute_auc(sample_size), 0.7, 1)

    def _analyze_roc(self, sample_size: int | None = None) -> Steps[RocAnalysis]:
        if self._roc.analysis is None:
            plan = self.experiment.plan.sample_test_rows(sample_size)
            steps = self.run_experiment(replace(self.experiment, plan=plan), include_shares=True)
            self._roc.analysis = (yield from steps)._roc.analysis
        assert self._roc.analysis is not None
        return self._roc.analysis

    def _compute_auc(self, sample_size: int | None = None) -> Steps[FloatArray]:
        if self._roc.auc is None:
            analysis = yield from scale_progress(self._analyze_roc(sample_size), 0, 0.8)
            areas = np.empty(len(self.ks))
            for i in range(len(areas)):
                progress = 0.8 + 0.2 * i / len(areas)
                areas[i], _ = yield from report_constant_progress(analysis.compute_auc(i), progress)
            self._roc.auc = areas
        return self._roc.auc
