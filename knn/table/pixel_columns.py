"""Find the columns of a table that are the pixels of images."""

from itertools import groupby
from math import isqrt

import numpy as np

from knn.images.detection import detect_image_format, get_image_side, select_sample_rows
from knn.progress import Steps
from knn.table.model import Column, Table

MIN_CONSTANT_FRACTION = 0.8
MAX_EXTRA_COLUMNS = 3
"""Numeric columns beside the pixels, such as an identifier or a fold number."""


def find_pixel_columns(table: Table, label: int) -> Steps[tuple[int, ...]]:
    """Return the consecutive numeric columns that form images, or () if there are none."""
    columns = table.columns
    others = [j for j in range(len(columns)) if j != label]
    for is_numeric, group in groupby(others, lambda j: columns[j].is_numeric):
        run = tuple(group)
        pixel_count = isqrt(len(run)) ** 2
        extra_count = len(run) - pixel_count
        if not (is_numeric and get_image_side(pixel_count) and extra_count <= MAX_EXTRA_COLUMNS):
            continue
        rows = select_sample_rows(len(table), pixel_count)
        sample = np.column_stack([columns[j].numbers[rows] for j in run])
        names = [columns[j].name for j in run]
        # A window that is off by one column also looks like images, so names and ranges decide.
        stems = [name.rstrip("0123456789 _-x") for name in names]
        highs = np.fmax.reduce(sample, axis=0)
        is_unlike = (np.array(stems) != stems[len(run) // 2]) | (
            highs > highs[MAX_EXTRA_COLUMNS:-MAX_EXTRA_COLUMNS].max()
        )
        starts = range(extra_count, -1, -1)
        start = min(starts, key=lambda j: int(is_unlike[j : j + pixel_count].sum()))
        yield 0
        window = slice(start, start + pixel_count)
        if detect_image_format(sample[:, window], names[window]):
            return run[window]
    return ()


def find_image_label(table: Table) -> Steps[int | None]:
    """Return the first or the last column, if all the others are pixels and that one cannot be.

    The column at the other end is a corner of the image, which nearly always has one value.
    """
    ends = 0, len(table.columns) - 1
    if not get_image_side(len(table.columns) - 1):
        return None
    labels = [j for j in ends if not _is_nearly_constant(table.columns[j])]
    if len(labels) == 1 and (yield from find_pixel_columns(table, labels[0])):
        return labels[0]
    return None


def _is_nearly_constant(column: Column) -> bool:
    values = np.sort(column.numbers[:: 1 + len(column.numbers) // 1000])
    return bool(np.mean(values == values[len(values) // 2]) >= MIN_CONSTANT_FRACTION)
