"""Access to pandas and polars objects through their attributes, so that neither is imported."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from knn.array_types import IntArray
from knn.errors import InputError

NUMERIC_DTYPE_NAME = re.compile(r"(u?int|float)(8|16|32|64)", re.IGNORECASE)


class Frame(Protocol):
    """A pandas or polars DataFrame."""

    @property
    def columns(self) -> Any: ...


class ColumnValues(NamedTuple):
    """One column as a 1-D array, with the parts of its dtype that NumPy cannot represent."""

    values: NDArray[Any]
    is_categorical: bool = False
    levels: tuple[Any, ...] = ()
    """The categories in their declared order, or () if they have none."""
    has_time_zone: bool = False
    """Whether `values` are datetime64 values that were converted to UTC."""


def is_frame(value: object) -> bool:
    # A polars LazyFrame has `columns` too, but no values. A pandas row may have a label "columns".
    return hasattr(type(value), "columns") and hasattr(type(value), "to_numpy")


def get_column_names(value: Any) -> tuple[Any, ...]:
    """Return the column names of a frame, or () for any other value."""
    return tuple(value.columns) if is_frame(value) else ()


def has_only_numeric_columns(frame: Any) -> bool:
    return all(NUMERIC_DTYPE_NAME.fullmatch(str(dtype)) for dtype in set(frame.dtypes))


def select_columns(frame: Any, indices: list[int]) -> Any:
    return frame.iloc[:, indices] if hasattr(frame, "iloc") else frame[:, indices]


def read_columns(frame: Any) -> list[ColumnValues]:
    if hasattr(frame, "iloc"):
        return [read_pandas_column(series) for _, series in frame.items()]
    return [_read_polars_column(series) for series in frame.get_columns()]


def read_pandas_column(series: Any) -> ColumnValues:
    """Convert a pandas Series or Index."""
    dtype = series.dtype
    if dtype.name == "category":
        levels = tuple(dtype.categories) if dtype.ordered else ()
        return ColumnValues(series.to_numpy(object), is_categorical=True, levels=levels)
    if getattr(dtype, "tz", None) is not None:
        return ColumnValues(series.to_numpy(dtype.base), has_time_zone=True)
    return ColumnValues(np.asarray(series))


def _read_polars_column(series: Any) -> ColumnValues:
    dtype_name = type(series.dtype).__name__
    has_time_zone = getattr(series.dtype, "time_zone", None) is not None
    is_convertible = has_time_zone or is_lossless_in_numpy(series.dtype)
    return ColumnValues(
        series.to_numpy() if is_convertible else create_object_array(series.to_list()),
        is_categorical=dtype_name in ("Categorical", "Enum"),
        levels=tuple(series.dtype.categories) if dtype_name == "Enum" else (),
        has_time_zone=has_time_zone,
    )


def is_polars_series(value: object) -> bool:
    return hasattr(getattr(value, "dtype", None), "is_nested")


def is_lossless_in_numpy(polars_dtype: Any) -> bool:
    """NumPy has no 128-bit integers or time zones, and gets a 2-D array for a nested dtype."""
    has_time_zone = getattr(polars_dtype, "time_zone", None) is not None
    return not (has_time_zone or str(polars_dtype).endswith("Int128") or polars_dtype.is_nested())


def create_object_array(values: Iterable[Any]) -> NDArray[np.object_]:
    """Return a 1-D array of `values`. `np.array` would convert them, and unpack nested ones."""
    return np.fromiter(values, object)


def convert_to_list(values: NDArray[Any]) -> list[Any]:
    """Like `tolist`, which would turn dates and durations in nanoseconds into integers."""
    items: list[Any] = list(values) if values.dtype.kind in "mM" else values.tolist()
    return items


def is_masked_array_type(value_type: type) -> bool:
    return hasattr(value_type, "recordmask")  # `np.ma` would import a large module.


def is_missing(value: Any) -> bool:
    """Whether `value` is None, NaN, NaT, pandas' NA or NumPy's masked constant."""
    is_unequal = value != value
    if isinstance(is_unequal, bool | np.bool_):
        return value is None or bool(is_unequal)
    return is_unequal is value  # NA and the masked constant propagate through comparisons.


def factorize_values(values: NDArray[Any], name: str) -> tuple[IntArray, list[Any]]:
    """Return each value's index among the distinct values, and those, with None for missing."""
    if values.dtype.kind == "b":  # A frame of indicators may have hundreds of such columns.
        return values.astype(np.intp), [False, True]
    items = convert_to_list(values)
    if any(map(is_masked_array_type, set(map(type, items)))):  # The constant is unhashable.
        items = [None if is_missing(item) else item for item in items]
    try:
        distinct_items = dict.fromkeys(items)
    except TypeError as error:
        raise InputError(f"{name} has a nested value; give one scalar for each row.") from error
    code_by_value: dict[Any, int] = {}
    code_by_item = {
        item: code_by_value.setdefault(None if is_missing(item) else item, len(code_by_value))
        for item in distinct_items
    }
    return np.fromiter(map(code_by_item.__getitem__, items), np.intp), list(code_by_value)
