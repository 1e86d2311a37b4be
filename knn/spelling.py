"""Decide which spellings name the same category."""

import re
from unicodedata import normalize

MISSING_CATEGORY = "(missing)"
"""The level of a nominal feature that stands for a missing value."""
MISSING_VALUE_TEXTS = {"", "?", "na", "n/a"}
"""What means a missing value in a query, unless it is a level of the feature."""

# NFKC on other characters would merge distinct categories, such as x² and x2.
WIDTH_VARIANTS = re.compile("[\uff00-\uffef]+")
# Exactly three zeros may be a thousands group, and a leading zero marks a code such as 01.
INTEGER_VARIANT = re.compile(r"\+?(-?(?:0|[1-9]\d*))(?:[.,](?:00?|0{4,})(?:e\+00)?)?")


def normalize_category(text: str) -> str:
    """Return a key that ignores case, padding, character width, a final dot and the .0 of 1.0."""
    if not text.isascii():
        text = normalize("NFC", WIDTH_VARIANTS.sub(lambda run: normalize("NFKC", run[0]), text))
    key = " ".join(text.split()).casefold()
    if key.endswith((".", "。")) and (stem := key[:-1].rstrip()) and not stem.endswith("."):
        key = stem
    return match[1] if (match := INTEGER_VARIANT.fullmatch(key)) else key
