"""The roles of a table's columns, and the conversion between Table and Dataset."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from knn.array_types import BoolArray, FloatArray, IntArray
from knn.dataset import Dataset, Feature
from knn.estimators.imputation import compute_fill_value
from knn.parameters import CLASSIFICATION, REGRESSION
from knn.progress import Steps, report_constant_progress, run_to_completion, scale_progress
from knn.spelling import MISSING_CATEGORY
from knn.table.identifiers import find_name_column
from knn.table.model import Column, Table


@dataclass(frozen=True)
class ColumnRoles:
    """Columns are identified by their index in the table."""

    label: int
    features: tuple[int, ...]
    ordinal_levels: tuple[tuple[int, tuple[str, ...]], ...] = ()
    """Each ordinal column with its levels in order. Other text columns are nominal."""
    impute_missing: bool = False
    """Whether missing values are imputed. Otherwise their rows are excluded."""
    has_missing_category: bool = True
    """Whether a nominal feature's missing value is a category, and a row with no feature value at
    all is excluded. Otherwise `impute_missing` decides on both, and imputes the mode.
    """
    task: str = CLASSIFICATION
    """A key of TASKS. For regression, a label cell that is not a number counts as missing."""

    @property
    def is_regression(self) -> bool:
        return self.task == REGRESSION

    def is_missing_a_category(self, feature: Feature) -> bool:
        return self.has_missing_category and not feature.ordered

    def can_replace_missing(self, feature: Feature) -> bool:
        return self.impute_missing or self.is_missing_a_category(feature)


class EncodedTable(NamedTuple):
    """Each feature with its values in all rows, NaN where missing; and the rows that can vote."""

    features: list[tuple[Feature, FloatArray]]
    is_labeled: BoolArray
    """Which rows are valid and have a label."""
    is_usable: BoolArray


def find_fillable_rows(table: Table, roles: ColumnRoles) -> BoolArray:
    """Return which rows may have missing values replaced. A typed row may be unfinished."""
    return (table.row_numbers <= table.last_imported_row) | (not roles.has_missing_category)


def encode_feature(table: Table, roles: ColumnRoles, index: int) -> tuple[Feature, FloatArray]:
    """Return column `index` as a feature, and its values, with NaN where they are missing."""
    column, levels = table.columns[index], dict(roles.ordinal_levels).get(index)
    if levels is None and column.is_numeric:
        return Feature(column.name), column.numbers
    codes, names = column.categories
    if levels is None:
        return Feature(column.name, names, ordered=False), np.where(codes < 0, np.nan, codes + 1.0)
    get_key = column.get_category_key
    ranks = {get_key(level): rank for rank, level in enumerate(levels, start=1)}
    values = np.array([*(ranks.get(get_key(name), np.nan) for name in names), np.nan])
    return Feature(column.name, levels), values[codes]


def compute_imputation_value(feature: Feature, values: FloatArray) -> float:
    """Return the median of the non-missing `values`, or the mode for a nominal feature."""
    present_values = values[~np.isnan(values)]
    if not len(present_values):
        return 1.0 if feature.levels else 0.0
    return compute_fill_value(present_values, feature.ordered)


def find_labeled_rows(table: Table, roles: ColumnRoles) -> BoolArray:
    """Return which rows have a class or, for regression, a number."""
    label = table.columns[roles.label]
    return ~np.isnan(label.numbers) if roles.is_regression else label.categories[0] >= 0


def encode_table(table: Table, roles: ColumnRoles) -> Steps[EncodedTable]:
    label, levels = table.columns[roles.label], dict(roles.ordinal_levels)
    if not roles.is_regression:
        yield from label.categorize_in_steps()
    is_labeled = find_labeled_rows(table, roles) & table.valid_row_mask
    is_usable, is_fillable, features = is_labeled.copy(), find_fillable_rows(table, roles), []
    has_no_value = np.full(len(table), roles.has_missing_category)
    for index in roles.features:
        if index in levels or not table.columns[index].is_numeric:
            yield from table.columns[index].categorize_in_steps()
        feature, values = encode_feature(table, roles, index)
        has_no_value &= (is_missing := np.isnan(values))
        if is_missing.any():
            is_usable &= ~is_missing | (is_fillable & roles.can_replace_missing(feature))
        features.append((feature, values))
        yield len(features) / len(roles.features)
    return EncodedTable(features, is_labeled, is_usable & ~has_no_value)


def build_dataset(table: Table, roles: ColumnRoles) -> Dataset:
    """Return the valid rows that have a label, and whose missing values can be replaced."""
    return run_to_completion(build_dataset_in_steps(table, roles))


def build_dataset_in_steps(table: Table, roles: ColumnRoles) -> Steps[Dataset]:
    encoded, _, is_usable = yield from scale_progress(encode_table(table, roles), 0, 0.5)
    row_indices = np.flatnonzero(is_usable)
    rows = is_usable if len(row_indices) < len(table) else slice(None)
    columns, features = np.empty((len(encoded), len(row_indices))), []
    is_imputed = np.zeros(columns.shape, dtype=bool)
    for j, (feature, values) in enumerate(encoded):
        columns[j] = values[rows]
        if (is_missing := np.isnan(columns[j])).any():
            if roles.is_missing_a_category(feature):
                feature = feature.add_missing_level()
                columns[j, is_missing] = feature.levels.index(MISSING_CATEGORY) + 1
            else:
                columns[j, is_missing] = compute_imputation_value(feature, columns[j])
                is_imputed[j] = is_missing
        features.append(feature)
        yield 0.5 + 0.5 * j / len(encoded)

    label = table.columns[roles.label]
    codes: IntArray
    names: tuple[str, ...]
    if roles.is_regression:
        codes, names = np.zeros(len(row_indices), np.intp), (label.name,)
    else:
        codes, names = _encode_classes(label, rows)
    steps = find_name_column(table, {roles.label, *roles.features})
    return Dataset(
        tuple(features),
        columns.T,
        codes,
        names,
        label.name,
        row_indices,
        table.row_numbers,
        name_column=(yield from report_constant_progress(steps, 1)),
        fills_missing=roles.impute_missing,
        is_imputed=is_imputed.T if is_imputed.any() else None,
        targets=label.numbers[rows] if roles.is_regression else None,
    )


def _encode_classes(label: Column, rows: BoolArray | slice) -> tuple[IntArray, tuple[str, ...]]:
    """Return the class code of each of `rows`, and the names of the classes among them."""
    codes, names = label.categories
    present = np.bincount(codes[rows], minlength=len(names)) > 0
    return (present.cumsum() - 1)[codes[rows]], tuple(compress(names, present))


def convert_to_table(data: Dataset) -> tuple[Table, ColumnRoles]:
    """Invert `build_dataset`. The label is the last column."""
    columns = [
        Column.from_strings(feature.name, feature.levels, values.astype(np.intp) - 1)
        if feature.levels
        else Column.from_numbers(feature.name, values)
        for feature, values in zip(data.features, data.X.T, strict=True)
    ]
    levels = tuple((j, f.levels) for j, f in enumerate(data.features) if f.levels and f.ordered)
    if data.targets is None:
        task, label = CLASSIFICATION, Column.from_strings(data.label, data.classes, data.codes)
    else:
        task, label = REGRESSION, Column.from_numbers(data.label, data.targets)
    roles = ColumnRoles(len(columns), tuple(range(len(columns))), levels, task=task)
    return Table((*columns, label), data.row_numbers), roles
