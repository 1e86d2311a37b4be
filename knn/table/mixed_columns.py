"""Tell categories such as 2, 4, more from a numeric column with typos."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from knn.progress import Steps
from knn.table.model import Column, normalize_text

MAX_CATEGORIES, MAX_CATEGORIES_WITH_RANGES = 10, 20
MIN_WORD_FRACTION = 0.05
RANGE = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|(or |and )?(more|less|over|under))|\d+ ?[-–] ?\d+")


def mark_categorical_columns(columns: list[Column]) -> Steps[list[Column]]:
    """Return `columns` with `is_categorical` set on each mix of a few numbers and words."""
    marked = []
    for column in columns:
        marked.append(replace(column, is_categorical=True) if _is_mixed(column) else column)
        yield len(marked) / len(columns)
    return marked


def _is_mixed(column: Column) -> bool:
    """A typo is rare and unique. A category repeats in many rows, or is a range such as 3+."""
    if not len(column.strings) or not column.is_numeric:
        return False
    if not len(word_rows := column.non_numeric_row_indices):
        return False
    numbers = column.numbers[~np.isnan(column.numbers)]
    codes, counts = np.unique(column.codes[word_rows], return_counts=True)
    if max(len(codes), len(set(numbers[:1000].tolist()))) > MAX_CATEGORIES_WITH_RANGES:
        return False
    word_counts = Counter[str]()
    for text, count in zip(column.strings[codes].tolist(), counts.tolist(), strict=True):
        word_counts[normalize_text(text)] += count
    category_count = len(word_counts) + len(np.unique(numbers, return_counts=True)[0])
    present_count = len(numbers) + len(word_rows)
    if 2 * category_count > present_count:
        return False
    if all(map(RANGE.fullmatch, word_counts)) and category_count <= MAX_CATEGORIES_WITH_RANGES:
        return len(word_rows) > 1 or "-" not in next(iter(word_counts))
    repeated_count = sum(count for count in word_counts.values() if count > 1)
    return category_count <= MAX_CATEGORIES and repeated_count >= MIN_WORD_FRACTION * present_count
