"""The reader for pandas and polars frames. Text cells are parsed as they are in a file."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn import frames
from knn.distance.minkowski import MAX_MAGNITUDE
from knn.errors import AmbiguousParseError, InputError
from knn.estimators.quantities import convert_scalar
from knn.io.layout import Layout
from knn.io.options import ParseResult, validate_options
from knn.io.table_builder import TableBuilder
from knn.progress import run_to_completion
from knn.table.model import Cell, format_cell, iter_slices
from knn.table.roles import ColumnRoles

CELLS_PER_BATCH = 1 << 16
MAX_EXACT_INTEGER = 2**53


def parse_frame(frame: Any, options: Mapping[str, str]) -> ParseResult:
    """Read `frame`, whose rows are numbered from 1. The only option that applies is "decimal".

    A pandas index that names the rows follows the columns, so that they keep their positions.
    """
    if inapplicable := [option for option in options if option != "decimal"]:
        raise InputError(f"The option {inapplicable[0]} applies to files; omit it for a frame.")
    validate_options(options)
    if 0 in frame.shape:
        raise InputError(f"The frame has shape {frame.shape}; it needs rows and columns.")
    index_levels = _read_index_levels(frame)
    names = [*_format_column_names(frames.get_column_names(frame)), *index_levels]
    sources = [*frames.read_columns(frame), *index_levels.values()]
    result = _build_result(names, sources, options)
    for option, question, values in result.ambiguities:
        raise AmbiguousParseError("The frame", question, option, values)
    columns = tuple(
        replace(
            column,
            is_categorical=column.is_categorical or sources[j].is_categorical,
            declared_role="metadata" if j >= frame.shape[1] else "",
        )
        for j, column in enumerate(result.table.columns)
    )
    return replace(result, table=replace(result.table, columns=columns))


def resolve_column_key(frame: Any, key: Any) -> Any:
    """Turn a column name that is not a string, such as pandas' default 0, into a position."""
    names = frames.get_column_names(frame)
    return names.index(key) + 1 if not isinstance(key, str) and key in names else key


def add_category_orders(frame: Any, roles: ColumnRoles) -> ColumnRoles:
    """Make each feature that is an ordered category ordinal, unless `roles` already orders it."""
    frame_columns = frames.read_columns(frame)
    levels = {
        j: tuple(format_cell(_convert_value(level)).strip() for level in frame_columns[j].levels)
        for j in roles.features
        if j < len(frame_columns) and frame_columns[j].levels
    }
    return replace(roles, ordinal_levels=tuple((levels | dict(roles.ordinal_levels)).items()))


def _read_index_levels(frame: Any) -> dict[str, frames.ColumnValues]:
    """Return a pandas index's levels by name. Unnamed integers are only former positions."""
    levels: dict[str, frames.ColumnValues] = {}
    for position in range(frame.index.nlevels if hasattr(frame, "iloc") else 0):
        level = frame.index.get_level_values(position)
        if level.name in frame.columns or (level.name is None and level.dtype.kind in "iu"):
            continue
        default_name = f"index {position + 1}" if levels else "index"
        name = default_name if level.name is None else str(level.name)
        levels[name] = frames.read_pandas_column(level)
    return levels


def _format_column_names(names: tuple[Any, ...]) -> list[str]:
    """The default names of either library stand for a table with no header."""
    positions = range(len(names))
    if list(names) in ([*positions], [f"column_{j + 1}" for j in positions]):
        return [""] * len(names)
    parts = (name if isinstance(name, tuple) else [name] for name in names)
    return [" ".join(" ".join(map(str, each)).split()) for each in parts]


def _build_result(
    names: list[str], sources: list[frames.ColumnValues], options: Mapping[str, str]
) -> ParseResult:
    line_numbers = range(1, len(sources[0].values) + 1)
    layout = Layout("comma", names if any(names) else [], names, len(names), 1, [], [])
    builder = TableBuilder(layout, len(line_numbers), None)
    for rows in iter_slices(len(line_numbers), max(1, CELLS_PER_BATCH // len(names))):
        cells = [
            _convert_values(source.values[rows], f"The column {name or j + 1!r}")
            for j, (name, source) in enumerate(zip(names, sources, strict=True))
        ]
        builder.append_typed_cells([*chain(*zip(*cells, strict=True))], line_numbers[rows])
    return run_to_completion(builder.build_result(options))


def _convert_values(values: NDArray[Any], name: str) -> list[Cell]:
    if values.dtype.kind == "M":
        values = np.where(np.isnat(values), "", np.datetime_as_string(values, unit="auto"))
    elif values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    if values.dtype.kind in "iuf":
        numbers = values.astype(np.float64)
        if not (np.abs(numbers) >= MAX_EXACT_INTEGER).any():
            cells: list[Cell] = numbers.tolist()  # The builder takes NaN as an empty cell.
            return cells
    codes, distinct_values = frames.factorize_values(values, name)
    if any(isinstance(value, complex | np.complexfloating) for value in distinct_values):
        raise InputError(f"{name} has complex numbers; use their real parts, or drop it.")
    distinct_cells = list(map(_convert_value, distinct_values))
    return [distinct_cells[code] for code in codes.tolist()]


def _convert_value(value: Any) -> Cell:
    """Return a duration in seconds, a usable number as a float, and other values as text."""
    if isinstance(value, dt.timedelta | np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, Number) and not isinstance(value, bool):
        # A longer integer, such as an identifier, keeps its digits as text.
        limit = MAX_EXACT_INTEGER if isinstance(value, int | np.integer) else MAX_MAGNITUDE
        if abs(number := convert_scalar(value)[1]) < limit:
            return number
    text = "" if value is None else str(value).encode(errors="replace").decode()  # No surrogates.
    return " ".join(text.splitlines()).replace("\0", "").lstrip(" ")
