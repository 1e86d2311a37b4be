"""Batch prediction: each row's neighbors, with its label and vote share or its value."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from knn.array_types import FloatArray, IntArray
from knn.dataset import Dataset
from knn.errors import InputError
from knn.estimators.classifier import KNNClassifier
from knn.estimators.mean_search import search_means
from knn.estimators.means import Means
from knn.estimators.regressor import Estimator, KNNRegressor
from knn.estimators.vote_search import search_votes
from knn.estimators.voting import Votes
from knn.evaluation.classification.scores import Scores
from knn.evaluation.evaluate import AnyScores, evaluate_in_steps, score_predictions
from knn.explanation.breakdown import QueryBreakdown
from knn.progress import Steps, report_constant_progress, scale_progress
from knn.table.alignment import Queries, align_queries
from knn.table.model import Table
from knn.table.notation import Notation
from knn.table.roles import ColumnRoles, build_dataset, find_labeled_rows

# Each class takes a column of the CSV, and 8 bytes for each row.
MAX_SHARE_COLUMNS = 1000


class RowPrediction(NamedTuple):
    """A row's label, or the `reason` why it has none. A row that was not queried has neither.

    Beside a label, `reason` lists the row's filled values.
    """

    label: str = ""
    share: float | None = None
    neighbors: tuple[int, ...] = ()
    """The numbers of the k nearest training rows, without any others that share their votes."""
    reason: str = ""
    value: float | None = None
    """For regression, the prediction, which replaces `label` and `share`."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """The results for the queried `rows` of `table`. Rows are identified by their index."""

    table: Table
    rows: IntArray
    data: Dataset
    """The training rows, without the features that `table` lacks. `model` is fitted on it."""
    model: Estimator
    classified: IntArray
    """The rows that got a label. The next five arrays are parallel to it."""
    queries: FloatArray
    predicted: NDArray[Any]
    """Class codes or, for regression, values."""
    neighbors: IntArray
    shares: FloatArray
    """The winner's share. It is empty for regression."""
    class_shares: FloatArray
    """Shape (classified, classes), or (classified, 0) unless requested."""
    reasons: dict[int, str]
    scores: AnyScores | None
    """The comparison with the table's own labels, if it has any."""
    filled_rows: dict[str, IntArray]
    """As in `Queries`."""
    notes: tuple[str, ...]
    """Sentences on filled values, absent text features and the spelling of labels."""
    label_notation: Notation

    @property
    def classified_count(self) -> int:
        return len(self.classified)

    def sort_rows_by_share(self, is_descending: bool) -> IntArray:
        """Return `rows` by the winner's share, then by index. Unclassified rows come last."""
        # 16-bit keys absorb rounding errors, and NumPy sorts them in linear time.
        keys = np.full(len(self.table), 65_535, np.uint16)
        keys[self.classified] = np.rint(
            60_000 * (1 - self.shares if is_descending else self.shares)
        )
        return self.rows.take(keys.take(self.rows).argsort(kind="stable"))

    def sort_rows_by_value(self, is_descending: bool) -> IntArray:
        """Return `rows` by the predicted value, then by index. Rows without one come last."""
        keys = np.full(len(self.table), np.inf)
        keys[self.classified] = -self.predicted if is_descending else self.predicted
        order: IntArray = keys.take(self.rows).argsort(kind="stable")
        return self.rows.take(order)

    def create_breakdown(self, row: int) -> QueryBreakdown:
        """Return the details of the vote on `row`, which must be among `classified`."""
        query = self.queries[self.classified.searchsorted(row)]
        return QueryBreakdown(self.data, self.model, tuple(query.tolist()))

    def get_row_prediction(self, row: int) -> RowPrediction:
        return self.get_row_predictions(row, row + 1)[0]

    def get_row_predictions(self, start: int, stop: int) -> list[RowPrediction]:
        span = slice(*self.classified.searchsorted(np.array([start, stop], self.classified.dtype)))
        arrays = self.classified, self.predicted, self.neighbors
        records = zip(*(array[span].tolist() for array in arrays), strict=True)
        classes, fills = self.data.classes, self._describe_fills(start, stop)
        if self.data.is_regression:
            results = {
                row: RowPrediction("", None, tuple(neighbors), fills.get(row, ""), value)
                for row, value, neighbors in records
            }
        else:
            pairs = zip(records, self.shares[span].tolist(), strict=True)
            results = {
                row: RowPrediction(classes[winner], share, tuple(neighbors), fills.get(row, ""))
                for (row, winner, neighbors), share in pairs
            }
        rows = range(start, min(stop, len(self.table)))
        return [results.get(row) or RowPrediction(reason=self.reasons.get(row, "")) for row in rows]

    def _describe_fills(self, start: int, stop: int) -> dict[int, str]:
        fills_by_row = defaultdict(list)
        for fill, rows in self.filled_rows.items():
            for row in rows[
                slice(*rows.searchsorted(np.array([start, stop], rows.dtype)))
            ].tolist():
                fills_by_row[row].append(fill)
        return {row: f"filled {', '.join(fills)}" for row, fills in fills_by_row.items()}


def predict_table_rows(
    training: Table,
    roles: ColumnRoles,
    model: Estimator,
    new: Table | None = None,
    *,
    data: Dataset | None = None,
    includes_class_shares: bool = False,
) -> Steps[Predictions]:
    """Predict every row of `new`, or else the rows of `training` that have no label.

    `model` is fitted on `data`, which is `build_dataset(training, roles)`.
    """
    data = build_dataset(training, roles) if data is None else data
    if includes_class_shares and data.is_regression:
        raise InputError(f"{data.label} is predicted as a number, so it has no class shares.")
    share_count = len(data.classes) * includes_class_shares
    if share_count > MAX_SHARE_COLUMNS:
        raise InputError(
            f"{data.label} has {share_count:,} classes; "
            f"a column of shares for each is limited to {MAX_SHARE_COLUMNS:,}."
        )
    if new is None:
        table, rows = training, np.flatnonzero(~find_labeled_rows(training, roles))
    else:
        table, rows = new, np.arange(len(new))
    queries = yield from scale_progress(align_queries(training, roles, data, table, rows), 0, 0.1)
    restriction = data.restrict_model(model, queries.feature_indices)
    model = yield from report_constant_progress(restriction, 0.1)

    if isinstance(model, KNNRegressor):
        search = _predict_values(model, queries.X, data.row_numbers)
    else:
        search = _predict_classes(model, queries.X, data.row_numbers, share_count)
    results = yield from scale_progress(search, 0.1, 1)
    scores = yield from score_queries(model, [model.k], queries, results.predicted[None])
    subject = table, rows, data.select_features(queries.feature_indices), model
    remarks = queries.filled_rows, queries.notes, training.columns[roles.label].notation
    return Predictions(
        *subject, queries.rows, queries.X, *results, queries.reasons, scores, *remarks
    )


class _SearchResults(NamedTuple):
    """As in `Predictions`."""

    predicted: NDArray[Any]
    neighbors: IntArray
    shares: FloatArray
    class_shares: FloatArray


def _predict_classes(
    model: KNNClassifier, X: FloatArray, row_numbers: IntArray, share_count: int
) -> Steps[_SearchResults]:
    winners, neighbors = np.empty(len(X), np.intp), np.empty((len(X), model.k), np.int32)
    results = _SearchResults(winners, neighbors, np.empty(len(X)), np.empty((len(X), share_count)))

    def predict_batch(votes: Votes) -> list[IntArray | FloatArray]:
        codes, _ = votes.decide_winners()
        arrays = codes, row_numbers.take(votes.rows), votes.compute_class_shares(codes)
        if not share_count:
            return [*arrays]
        tally = votes.compute_tally()
        return [*arrays, tally / tally.sum(axis=1, keepdims=True)]

    if len(X):
        rule, outputs = model.voting_rule_, results[: 3 + bool(share_count)]
        yield from search_votes(model.index_, model.codes_, rule, X, predict_batch, outputs)
    return results


def _predict_values(
    model: KNNRegressor, X: FloatArray, row_numbers: IntArray
) -> Steps[_SearchResults]:
    outputs = np.empty(len(X)), np.empty((len(X), model.k), np.int32)

    def predict_batch(means: Means) -> list[IntArray | FloatArray]:
        return [means.values, row_numbers.take(means.rows)]

    if len(X):
        rule = model.voting_rule_
        yield from search_means(model.index_, model.targets_, rule, X, predict_batch, outputs)
    return _SearchResults(*outputs, np.empty(0), np.empty((len(X), 0)))


@overload
def score_queries(
    model: KNNClassifier, *arguments: Any, **options: Any
) -> Steps[Scores | None]: ...
@overload
def score_queries(model: Estimator, *arguments: Any, **options: Any) -> Steps[AnyScores | None]: ...
def score_queries(
    model: Estimator,
    ks: Iterable[int],
    queries: Queries,
    predicted: NDArray[Any] | None = None,
    **options: Any,
) -> Steps[AnyScores | None]:
    """Score the labeled `queries` as a test set, or return None if there are none.

    Passing `predicted`, of shape (ks, queries), avoids a second neighbor search. `options` are
    keyword arguments of `evaluate_in_steps`.
    """
    if not (is_labeled := queries.actual >= 0).any():
        return None
    arguments = ks, queries.X[is_labeled], queries.get_known_labels()
    steps: Steps[AnyScores]
    if predicted is None:
        steps = evaluate_in_steps(model, *arguments, **options)
    else:
        steps = score_predictions(model, *arguments, predicted[:, is_labeled])
        steps = report_constant_progress(steps, 1)
    scores = yield from steps
    return replace(scores, rows=queries.rows[is_labeled][scores.rows])
