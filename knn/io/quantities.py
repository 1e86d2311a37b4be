"""Recognize a column of numbers that share a unit, such as 39.1 mm."""

from collections import Counter
from collections.abc import Collection
from itertools import batched, islice

from knn.io.number_parsing import STRINGS_PER_STEP
from knn.progress import Steps
from knn.table.model import normalize_text
from knn.table.notation import is_measurement_unit, split_unit
from knn.table.numerals import MISSING_TOKENS, is_number

SAMPLE_SIZE = 32
MAX_CLASS_COUNT = 12
"""With more distinct values than this, any word after the numbers is a unit."""


def find_units(spellings: Collection[str]) -> Steps[list[str]]:
    """Return the units in a column's distinct `spellings`, or [] if they are not quantities.

    Few distinct values with a word that is no unit of measurement, as in 1st, 2a or 3 stars, are
    categories.
    """
    if not any(split_unit(text)[1] for text in islice(spellings, SAMPLE_SIZE)):
        return []
    counts, spaced_count = Counter[str](), 0
    for batch in batched(spellings, STRINGS_PER_STEP // 2, strict=False):
        for text in batch:
            numeral, unit = split_unit(text)
            if unit or not (normalize_text(text) in MISSING_TOKENS or is_number(text)):
                counts[unit] += 1
            spaced_count += bool(unit) and text.strip()[len(numeral)].isspace()
        yield 0
    word_count = counts.pop("", 0)
    if word_count > counts.total():
        return []
    is_continuous = len(counts) == 1 and spaced_count > MAX_CLASS_COUNT
    return list(counts) if is_continuous or any(map(is_measurement_unit, counts)) else []
