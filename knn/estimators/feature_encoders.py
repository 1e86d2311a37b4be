"""The encoding of one column as a feature: a quantity, or ordered or unordered categories.

A `name` is the column's expression in error messages, such as X[:]['color'].
"""

import math
import re
from dataclasses import dataclass
from numbers import Number
from typing import Any, Self

import numpy as np

from knn.array_types import FloatArray, IntArray
from knn.distance.minkowski import MAX_MAGNITUDE
from knn.errors import InputError
from knn.estimators.quantities import (
    TIME_TYPES,
    Kind,
    convert_column,
    convert_scalar,
    format_cell_name,
)
from knn.formatting import format_list
from knn.frames import ColumnValues, factorize_values
from knn.spelling import MISSING_CATEGORY, MISSING_VALUE_TEXTS, normalize_category

type CategoryKey = str | None
"""What identifies a category, whatever its dtype. None is the missing category."""

EXACT_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
BOOLEAN_KEYS = {"false": "0", "true": "1"}
MAX_NUMERAL_CATEGORIES = 10


@dataclass(frozen=True)
class QuantityEncoder:
    """Encodes a number as itself, a duration in seconds, and a date in seconds from `origin`."""

    kind: Kind = Kind.NUMBER
    origin: float = 0.0

    @classmethod
    def from_column(cls, column: ColumnValues, name: str) -> Self:
        kind, base, _ = convert_column(column, name)
        return cls(kind, float(base.min()) if kind in (Kind.NAIVE_DATE, Kind.AWARE_DATE) else 0.0)

    def encode_column(self, column: ColumnValues, name: str) -> FloatArray:
        _, base, fraction = convert_column(column, name, self.kind)
        return base - self.origin + fraction


@dataclass(frozen=True)
class OrdinalEncoder:
    """Encodes a category as its rank, from 1, in the declared order."""

    levels: tuple[Any, ...]

    def encode_column(self, column: ColumnValues, name: str) -> FloatArray:
        ranks = {_get_category_key(level): rank for rank, level in enumerate(self.levels, start=1)}
        encoded = _encode_categories(column, name, ranks, default=np.nan)
        return _validate_ranks(encoded, column, name, self.levels)


@dataclass(frozen=True)
class NominalEncoder:
    """Encodes categories as distinct integers, which do not depend on the order of the rows."""

    codes: dict[CategoryKey, int]

    @classmethod
    def from_column(cls, column: ColumnValues, name: str) -> Self:
        _, keys = _factorize_categories(column, name)
        present_keys = sorted({key for key in keys if key is not None})
        # Integers are their own codes, as in a numeric array, so that a map's axis shows them.
        are_integers = all(map(EXACT_INTEGER.fullmatch, present_keys))
        codes: dict[CategoryKey, int] = {
            key: int(key) if are_integers else rank for rank, key in enumerate(present_keys, 1)
        }
        return cls(codes | {None: max(codes.values(), default=0) + 1})

    def encode_column(self, column: ColumnValues, name: str) -> FloatArray:
        """An unseen category gets a code that no training row has, so it mismatches them all."""
        return _encode_categories(column, name, self.codes, default=self.codes[None] + 1)


@dataclass(frozen=True)
class LevelEncoder:
    """Encodes a category of a table's column as its index, from 1, in `levels`.

    Spellings match as they do in a table. Unless a level is a numeral, a number is such an index.
    """

    levels: tuple[str, ...]
    is_ordered: bool

    def encode_column(self, column: ColumnValues, name: str) -> FloatArray:
        code_by_key = {normalize_category(text): i for i, text in enumerate(self.levels, start=1)}
        has_numerals = any(convert_scalar(level)[0] for level in self.levels)
        default = np.nan if self.is_ordered else len(self.levels) + 1

        def encode_value(value: Any) -> float:
            if isinstance(value, Number) and not isinstance(value, bool) and not has_numerals:
                return convert_scalar(value)[1]
            key = normalize_category("" if value is None else str(value))
            is_missing = key in MISSING_VALUE_TEXTS and key not in code_by_key
            return code_by_key.get(MISSING_CATEGORY if is_missing else key, default)

        indices, values = factorize_values(column.values, name)
        encoded = np.array(list(map(encode_value, values)), np.float64)[indices]
        return _validate_ranks(encoded, column, name, self.levels)


type FeatureEncoder = LevelEncoder | QuantityEncoder | OrdinalEncoder | NominalEncoder


def infer_feature_encoder(column: ColumnValues, name: str) -> FeatureEncoder:
    """Fit the encoder that suits a frame's column."""
    if column.levels:
        return OrdinalEncoder(column.levels)
    if column.is_categorical or _holds_categories(column, name):
        return NominalEncoder.from_column(column, name)
    return QuantityEncoder.from_column(column, name)


def _holds_categories(column: ColumnValues, name: str) -> bool:
    """Whether `column` has Booleans, or text that is not a measurement written as numerals."""
    if column.values.dtype.kind != "O":
        return column.values.dtype.kind == "b"
    values = [value for value in factorize_values(column.values, name)[1] if value is not None]
    if all(isinstance(value, bool | np.bool_) for value in values):
        return True
    if not any(isinstance(value, str) for value in values):
        return False
    numbers = [base for _, base, _ in map(convert_scalar, values) if math.isfinite(base)]
    # "2", "4", "more" are categories, but "5.1", "4.9", "?" is a measurement with a bad value.
    word_count = len(values) - len(numbers)
    is_continuous = len(numbers) > MAX_NUMERAL_CATEGORIES or any(number % 1 for number in numbers)
    return word_count > 0 and not (is_continuous and len(numbers) > word_count)


def _validate_ranks(
    ranks: FloatArray, column: ColumnValues, name: str, levels: tuple[Any, ...]
) -> FloatArray:
    if (rows := np.flatnonzero(~(np.abs(ranks) <= MAX_MAGNITUDE))).size:
        raise InputError(
            f"{format_cell_name(name, int(rows[0]))} is {column.values.item(rows[0])!r}, "
            f"which has no rank among {format_list(list(map(repr, levels)))}; "
            "put in one of those, or make the feature unordered."
        )
    return ranks


def _encode_categories(
    column: ColumnValues, name: str, codes: dict[CategoryKey, int], default: float
) -> FloatArray:
    indices, keys = _factorize_categories(column, name)
    return np.array([codes.get(key, default) for key in keys], np.float64)[indices]


def _factorize_categories(column: ColumnValues, name: str) -> tuple[IntArray, list[CategoryKey]]:
    indices, values = factorize_values(column.values, name)
    return indices, list(map(_get_category_key, values))


def _get_category_key(value: Any) -> CategoryKey:
    """2, 2.0 and "2" share a key, since a reader infers the dtype of each file separately."""
    if value is None:
        return None
    if isinstance(value, TIME_TYPES):
        _, seconds, fraction = convert_scalar(value)
        return f"{seconds} + {fraction} s"
    if isinstance(value, int | np.integer | np.bool_):
        return str(int(value))
    if isinstance(value, Number) and math.isfinite(number := convert_scalar(value)[1]):
        return str(int(number)) if number.is_integer() else str(number)
    return BOOLEAN_KEYS.get(str(value).lower(), str(value))
