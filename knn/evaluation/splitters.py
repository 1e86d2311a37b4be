"""The plan of an evaluation: which rows are scored, and which rows are the training data."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from knn.array_types import BoolArray, FloatArray, IntArray
from knn.errors import InputError
from knn.evaluation.methods import assign_folds_in_steps, group_rows, split_holdout_in_steps
from knn.progress import Steps


class Split(NamedTuple):
    test_rows: IntArray
    training_rows: IntArray | None = None
    """None means all rows that are not in `test_rows`, which keeps many splits small."""


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """Indexes the model's `row_count` rows, followed by those of `test_X` if there is one."""

    row_count: int
    splits: tuple[Split, ...]
    is_leave_one_out: bool = False
    """Whether the only split's test rows are also its training rows, less each query's own."""
    test_X: FloatArray | None = None
    is_sampled: BoolArray | None = None
    """Which test rows are scored, or None for all."""
    is_included: BoolArray | None = None
    """Which rows are used at all, or None for all."""

    @classmethod
    def for_leave_one_out(cls, row_count: int) -> Self:
        rows = np.arange(row_count)
        return cls(row_count, (Split(rows, rows),), is_leave_one_out=True)

    @classmethod
    def for_test_set(cls, row_count: int, test_X: FloatArray) -> Self:
        return cls(row_count, (Split(row_count + np.arange(len(test_X))),), test_X=test_X)

    @property
    def total_row_count(self) -> int:
        return self.row_count + (0 if self.test_X is None else len(self.test_X))

    @property
    def is_cross_validation(self) -> bool:
        """Whether scored rows are training rows for each other."""
        return self.is_leave_one_out or len(self.splits) > 1

    def get_test_rows(self, split: Split) -> IntArray:
        return _filter_rows(_filter_rows(split.test_rows, self.is_sampled), self.is_included)

    def get_training_rows(self, split: Split) -> IntArray:
        if (rows := split.training_rows) is None:
            rows = np.delete(np.arange(self.total_row_count), split.test_rows)
        return _filter_rows(rows, self.is_included)

    @cached_property
    def pooled_rows(self) -> IntArray:
        """The test rows of all splits, ascending. A row that several splits test is repeated."""
        return np.sort(self._concatenate_test_rows(), kind="stable")

    @property
    def scored_rows(self) -> IntArray:
        """`pooled_rows` as indices of the model's rows, or else of `test_X`."""
        return self.pooled_rows - (0 if self.test_X is None else self.row_count)

    def compute_pooling_order(self) -> IntArray:
        """Return the permutation that orders the splits' concatenated results as `pooled_rows`."""
        return self._concatenate_test_rows().argsort(kind="stable")

    def _concatenate_test_rows(self) -> IntArray:
        return np.concatenate(list(map(self.get_test_rows, self.splits)))

    @cached_property
    def max_k(self) -> int:
        """The smallest number of training rows that any query has."""
        mask = self.is_included
        total = self.total_row_count if mask is None else int(np.count_nonzero(mask))
        row_counts = (
            total - len(_filter_rows(test_rows, mask))
            if training_rows is None
            else len(_filter_rows(training_rows, mask))
            for test_rows, training_rows in self.splits
        )
        return min(row_counts) - self.is_leave_one_out

    def sample_test_rows(self, sample_size: int | None) -> Self:
        """Return a plan that scores at most `sample_size` rows, from the same training rows."""
        if sample_size is None or sample_size >= len(self.pooled_rows):
            return self
        is_sampled = np.zeros(self.total_row_count, dtype=bool)
        is_sampled[sample_rows(self.pooled_rows, sample_size)] = True
        return replace(self, is_sampled=is_sampled)


def _filter_rows(rows: IntArray, mask: BoolArray | None) -> IntArray:
    return rows if mask is None else rows[mask[rows]]


def sample_rows(rows: IntArray, sample_size: int | None) -> IntArray:
    """Keep at most `sample_size` of `rows`, in order, chosen with a fixed seed."""
    if sample_size is None or sample_size >= len(rows):
        return rows
    return rows[sorted(random.Random(0).sample(range(len(rows)), sample_size))]


def create_split_plan(
    X: FloatArray, targets: NDArray[Any], cv: Any, test_size: float | None, random_state: int
) -> Steps[SplitPlan]:
    """Divide the rows `X` as `evaluate` describes."""
    if test_size is not None:
        _, test_rows = yield from split_holdout_in_steps(targets, test_size, random_state)
        return SplitPlan(len(X), (Split(test_rows),))
    if cv is None:
        return SplitPlan.for_leave_one_out(len(X))
    if isinstance(cv, Integral) and not isinstance(cv, bool):
        folds = yield from assign_folds_in_steps(targets, int(cv), random_state)
        yield 1
        return SplitPlan(len(X), tuple(map(Split, group_rows(folds))))
    if isinstance(cv, str | bytes) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(
            f"cv is {cv!r}; use a number of folds, a scikit-learn splitter, "
            "or (training indices, test indices) pairs."
        )
    try:
        pairs = cv.split(X, targets) if hasattr(cv, "split") else cv
        splits = tuple(_create_split(training, test, len(X)) for training, test in pairs)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv cannot split the {len(X):,} rows: {error}") from error
    if not splits:
        raise InputError("cv gives no splits; use a splitter that gives at least one.")
    return SplitPlan(len(X), splits)


def _create_split(training_indices: Any, test_indices: Any, row_count: int) -> Split:
    if not len(training_indices) or not len(test_indices):
        raise ValueError("a split has no training rows or no test rows.")
    rows = np.arange(row_count)
    training_rows, test_rows = rows[np.ravel(training_indices)], rows[np.ravel(test_indices)]
    if np.bincount(test_rows, minlength=row_count)[training_rows].any():
        raise ValueError("a row is both a training row and a test row of one split.")
    is_complement = len(training_rows) + len(test_rows) == row_count and np.array_equal(
        training_rows, np.delete(rows, test_rows)
    )
    return Split(test_rows, None if is_complement else training_rows)
