"""Encode a table's rows with the training table's columns, categories and imputed values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from knn.array_types import BoolArray, FloatArray, IntArray, LabelArray
from knn.dataset import Dataset, Feature
from knn.errors import InputError
from knn.formatting import format_count, format_list, quote_text
from knn.progress import Steps, report_constant_progress, scale_progress
from knn.query import describe_absent_features
from knn.spelling import MISSING_CATEGORY
from knn.table.diagnostics import describe_filled_rows, describe_invalid_targets
from knn.table.model import Column, Table, iter_slices, normalize_text
from knn.table.notation_conversion import convert_notation
from knn.table.numerals import parse_numeral
from knn.table.roles import ColumnRoles, compute_imputation_value, find_fillable_rows

CELLS_PER_STEP = 2048


@dataclass(frozen=True, eq=False)
class Queries:
    """The requested `rows` of a table that can be classified, and the `reasons` for the others."""

    rows: IntArray
    X: FloatArray
    """Shape (rows, feature_indices)."""
    reasons: dict[int, str]
    actual: IntArray
    """Each row's label as an index into `classes`, or -1 if it has none."""
    classes: tuple[str, ...]
    """The training classes, then those that only this table has."""
    feature_indices: tuple[int, ...]
    """The training features that the table has; see `Dataset.restrict_model`."""
    filled_rows: dict[str, IntArray]
    """The rows that got each filled value, by its `Feature.describe_fill`."""
    notes: tuple[str, ...]
    targets: FloatArray | None = None
    """For regression, each row's target or NaN. As in `Dataset`, there is then one class."""

    def get_known_labels(self) -> LabelArray:
        """Return the labels or targets of the rows that have one."""
        is_labeled = self.actual >= 0
        if self.targets is not None:
            return self.targets[is_labeled]
        labels: LabelArray = np.array(self.classes, object)[self.actual[is_labeled]]
        return labels


def align_queries(
    training: Table, roles: ColumnRoles, data: Dataset, table: Table, rows: IntArray
) -> Steps[Queries]:
    """Encode `rows` of `table` for a model fitted on `data`, the dataset of `training`."""
    columns = match_columns(training, roles, data, table)
    feature_indices = tuple(j for j, index in enumerate(roles.features) if index in columns)
    invalid = table.row_numbers.searchsorted([number for number, _ in table.invalid_rows]).tolist()
    reasons = {row: reason for row, (_, reason) in zip(invalid, table.invalid_rows, strict=True)}
    values, part_count = np.empty((len(feature_indices), len(rows))), len(feature_indices) + 1
    is_missing = np.zeros(values.shape, dtype=bool)

    def create_encoder(index: int, names: tuple[str, ...]) -> CategoryEncoder:
        return CategoryEncoder(names, training.columns[index], columns[index], training.decimal)

    for i, j in enumerate(feature_indices):
        index, feature = roles.features[j], data.features[j]
        if table is not training and not feature.levels:
            converting = convert_notation(columns[index], training.columns[index], table.decimal)
            columns[index] = yield from report_constant_progress(converting, i / part_count)
        steps = _encode_values(feature, rows, create_encoder(index, feature.levels), reasons)
        progress = i / part_count, (i + 1) / part_count
        values[i], is_missing[i] = yield from scale_progress(steps, *progress)

    is_fillable = find_fillable_rows(table, roles)[rows] | (table is not training)
    if roles.has_missing_category:
        is_fillable &= ~is_missing.all(axis=0)
    is_usable, fill_masks = table.valid_row_mask[rows], {}
    for i, j in enumerate(feature_indices):
        feature = data.features[j]
        is_replaced = is_missing[i] & is_fillable & roles.can_replace_missing(feature)
        if is_replaced.any() and roles.is_missing_a_category(feature):
            values[i, is_replaced] = feature.add_missing_level().levels.index(MISSING_CATEGORY) + 1
        elif is_replaced.any():
            values[i, is_replaced] = fill_value = compute_imputation_value(feature, data.X[:, j])
            fill_masks[feature.describe_fill(fill_value)] = is_replaced
        incomplete_rows = rows[is_missing[i] & ~is_replaced & is_usable]
        reasons |= dict.fromkeys(incomplete_rows.tolist(), f"{feature.name} is missing")
        is_usable &= ~np.isnan(values[i])
        yield 1 - 1 / part_count

    filled_rows = {fill: rows[mask & is_usable] for fill, mask in fill_masks.items()}
    filled_rows = {fill: each for fill, each in filled_rows.items() if len(each)}
    notes = describe_absent_features(data, feature_indices, "The new table")
    if filled_rows:
        is_filled = np.any(list(fill_masks.values()), axis=0) & is_usable
        row_numbers = table.row_numbers[rows[is_filled]]
        notes.append(describe_filled_rows(row_numbers, format_list(filled_rows), "row"))

    rows = rows[is_usable]
    actual, classes = np.full(len(rows), -1), data.classes
    targets = np.full(len(rows), np.nan) if roles.is_regression else None
    if roles.label in columns and roles.is_regression:
        label = training.columns[roles.label]
        converting = convert_notation(columns[roles.label], label, table.decimal)
        column = yield from report_constant_progress(converting, 1)
        targets = column.numbers[rows]
        actual = np.where(np.isnan(targets), -1, 0)
        if table is not training:
            notes += describe_invalid_targets(table, column, "row")
    elif roles.label in columns:
        encoder = create_encoder(roles.label, classes)
        actual = yield from scale_progress(encoder.encode_rows(rows), 1 - 1 / part_count, 1)
        classes = tuple(encoder.names)
        notes += _describe_labels(encoder, len(data.classes))
    X = (values if is_usable.all() else values[:, is_usable]).T
    remarks = filled_rows, tuple(notes)
    return Queries(rows, X, reasons, actual, classes, feature_indices, *remarks, targets)


def _describe_labels(encoder: CategoryEncoder, training_class_count: int) -> Iterator[str]:
    variants = [
        f"{text[:40]!r} as {encoder.names[code][:40]!r}"
        for text, code in encoder.code_by_text.items()
        if code >= 0 and text.strip() != encoder.names[code]
    ]
    if variants:
        yield f"Labels of the new table are read in another spelling: {format_list(variants)}."
    if unknown_names := encoder.names[training_class_count:]:
        names = format_list(map(quote_text, unknown_names), len(unknown_names))
        yield f"No training row has the label {names}, so those rows count as wrong."


def match_columns(
    training: Table, roles: ColumnRoles, data: Dataset, table: Table
) -> dict[int, Column]:
    """Return the columns of `table` by their index in `training`.

    The label may be absent, and so may nominal features if another feature is present.
    """
    pairs = zip(roles.features, data.features, strict=True)
    nominal_indices = {index for index, feature in pairs if roles.is_missing_a_category(feature)}
    if not (training.has_header and table.has_header):
        return _match_columns_by_position(training, roles, nominal_indices, table)
    by_key = {normalize_text(column.name): column for column in table.columns}
    keys = {j: normalize_text(column.name) for j, column in enumerate(training.columns)}
    matches = {j: by_key[key] for j, key in keys.items() if key in by_key}
    absent = [j for j in roles.features if j not in matches]
    if len(absent) < len(roles.features):
        absent = [j for j in absent if j not in nominal_indices]
    if absent:
        names = format_list([repr(training.columns[j].name) for j in absent])
        present = format_list([repr(column.name) for column in table.columns])
        raise InputError(
            f"The new table has no column {names}, only {present}. "
            "Name its columns as in the training table, or use fewer features."
        )
    return matches


def _match_columns_by_position(
    training: Table, roles: ColumnRoles, nominal_indices: set[int], table: Table
) -> dict[int, Column]:
    """The column count shows whether `table` omits the label, unused columns or nominal ones."""
    indices, features, label = set(range(len(training.columns))), set(roles.features), {roles.label}
    ordered, width = features - nominal_indices, len(table.columns)

    def is_compatible(index: int, column: Column) -> bool:
        training_column = training.columns[index]
        if index not in features | label or training_column.is_categorical:
            return True
        if column.is_categorical or column.is_numeric == training_column.is_numeric:
            return True
        return bool(np.isnan(column.numbers).all()) and not len(column.non_numeric_row_indices)

    def match_layouts(*layouts: set[int]) -> list[dict[int, Column]]:
        orders = {tuple(sorted(layout)) for layout in layouts if len(layout) == width}
        candidates = (dict(zip(order, table.columns, strict=True)) for order in orders)
        return [each for each in candidates if all(starmap(is_compatible, each.items()))]

    matches = match_layouts(indices, indices - label, features | label, features)
    if not matches and ordered:
        matches = match_layouts(ordered | label, ordered)
    if len(matches) != 1:
        raise InputError(
            f"The new table’s {format_count(width, 'column')} cannot be matched by position to the "
            f"training table’s {len(indices)}. Give both a header, or the same columns in one "
            "order."
        )
    return matches[0]


class CategoryEncoder:
    """Maps the cells of `column` to indices into `names`, and appends unknown categories.

    `names` are categories of `training_column`, whose table has the separator `decimal`.
    """

    def __init__(
        self, names: Iterable[str], training_column: Column, column: Column, decimal: str
    ) -> None:
        self.names, self.column, self._training_column = list(names), column, training_column
        self.code_by_text: dict[str, int] = {}
        self._missing_tokens = {"", *training_column.missing_tokens, *column.missing_tokens}
        get_key = training_column.get_category_key
        self._code_by_key = {get_key(name): i for i, name in enumerate(self.names)}
        self._code_by_numeral = {
            self._get_numeral_key(name, value): i
            for i, name in enumerate(self.names)
            if (value := parse_numeral(name, decimal)) is not None
        }

    def _get_numeral_key(self, text: str, value: float) -> tuple[float, str]:
        """Numerals match across locales, but 1.1 is not 1.10 and 1 is not 01."""
        digits = "".join(filter(str.isdecimal, text))
        is_plain_integer = value % 1 == 0 and not (len(digits) > 1 and digits[0] == "0")
        matches_by_value = is_plain_integer or not self._training_column.merges_variants
        return value, "" if matches_by_value else digits

    def encode_cell(self, text: str, value: float) -> int:
        """Return -1 for a missing value."""
        if text not in self.code_by_text:
            self.code_by_text[text] = self._find_code(text, value)
        return self.code_by_text[text]

    def _find_code(self, text: str, value: float) -> int:
        key = self._training_column.get_category_key(text)
        if key not in self._code_by_key:
            if normalize_text(text) in self._missing_tokens:
                return -1
            code = self._code_by_numeral.get(self._get_numeral_key(text, value), len(self.names))
            self._code_by_key[key] = code
            if code == len(self.names):
                self.names.append(text.strip())
        return self._code_by_key[key]

    def encode_rows(self, rows: IntArray) -> Steps[IntArray]:
        codes, column = np.empty(len(rows), np.intp), self.column
        for chunk in iter_slices(len(rows), CELLS_PER_STEP):
            texts, values = column.format_cells(rows[chunk]), column.numbers[rows[chunk]].tolist()
            codes[chunk] = list(map(self.encode_cell, texts, values, strict=True))
            yield chunk.start / len(rows)
        return codes


def _encode_values(
    feature: Feature, rows: IntArray, encoder: CategoryEncoder, reasons: dict[int, str]
) -> Steps[tuple[FloatArray, BoolArray]]:
    """Return the value of `feature` in each of `rows`, and which of them are missing.

    A value is NaN if it is missing or invalid. For each invalid one, add an entry to `reasons`.
    """
    values = np.full(len(rows), np.nan) if feature.levels else encoder.column.numbers[rows]
    text_indices = np.flatnonzero(np.isnan(values))
    codes = yield from scale_progress(encoder.encode_rows(rows[text_indices]), 0, 0.5)
    # An unknown nominal category differs from every training row. An unknown ordinal has no rank.
    is_invalid = (codes >= len(feature.levels)) & feature.ordered
    values[text_indices] = np.where((codes < 0) | is_invalid, np.nan, codes + 1)
    is_missing = np.zeros(len(rows), dtype=bool)
    is_missing[text_indices] = codes < 0

    problem = "which has no place in its order" if feature.levels else "not a number"
    failures = zip(rows[text_indices[is_invalid]].tolist(), codes[is_invalid].tolist(), strict=True)
    for count, (row, code) in enumerate(failures, 1):
        reasons.setdefault(row, f"{feature.name} is {encoder.names[code]!r:.40}, {problem}")
        if count % CELLS_PER_STEP == 0:
            yield 0.5 + 0.5 * count / len(text_indices)
    yield 1
    return values, is_missing
