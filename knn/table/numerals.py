"""Parse numerals in any common locale: 1234.5, 1.234,5, 1 234,5, $1,234.50, 12%.

Only a single mark before three digits, as in 1,234, is ambiguous. It is parsed as a decimal mark
and flagged, so that the other numerals of its column can resolve it.
"""

import math
import re
from enum import IntEnum

from knn.distance.minkowski import MAX_MAGNITUDE


class DecimalMark(IntEnum):
    """The decimal separator that a numeral implies. MAYBE means that it could group thousands."""

    NONE = 0
    POINT = 1
    COMMA = 2
    MAYBE_POINT = 3
    MAYBE_COMMA = 4


CERTAIN_MARKS = {".": DecimalMark.POINT, ",": DecimalMark.COMMA}
AMBIGUOUS_MARKS = {".": DecimalMark.MAYBE_POINT, ",": DecimalMark.MAYBE_COMMA}
OTHER_SEPARATOR = {".": ",", ",": "."}

SPREADSHEET_ERRORS = frozenset(
    {"#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!", "#spill!", "#calc!"}
)
MISSING_TOKENS = SPREADSHEET_ERRORS.union(
    {"?", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "missing", "-", "–", "—", "."}
)
"""Normalized strings that mean a missing value in a numeric column."""
UNIVERSAL_MISSING_TOKENS = SPREADSHEET_ERRORS | {"", "?", "<na>"}
"""Those that mean a missing value in a text column too."""

NUMERAL = re.compile(
    r"""'? (?P<sign>[-+−–]?) (?:[$€£¥]\s?(?P<late_sign>-?))? (?=[.,]?\d)
    (?P<integer> \d* | [1-9]\d{0,2} (?P<group>[.,'’\s]) (?:\d{2,3}(?P=group))* \d{3} )
    (?: (?P<mark>[.,]) (?P<fraction>\d+) | \. )?
    (?P<exponent>[eE][-+]?\d{1,3})? (?:\s?(?P<unit>[%$€£¥]))?""",
    re.VERBOSE,
)
FULL_WIDTH_TO_ASCII = {ord(sign) + 0xFEE0: sign for sign in "0123456789.,+-%"}
"""Translation table for the characters that East Asian keyboards type."""
NOT_A_NUMERAL = math.nan, DecimalMark.NONE


def analyze_numeral(text: str) -> tuple[float, DecimalMark]:
    """Return the value of `text`, or NaN, and the decimal separator that it implies."""
    text = text if text.isascii() else text.translate(FULL_WIDTH_TO_ASCII)
    if not (match := NUMERAL.fullmatch(text.strip())):
        return NOT_A_NUMERAL
    sign, late_sign, integer, group, mark, fraction, exponent, unit = match.groups("")
    if group and group == mark:
        return NOT_A_NUMERAL
    minus = "-" * bool(sign.strip("+") or late_sign)
    # As in a workbook, 12% is 0.12. Shifting the exponent rounds once, and division would twice.
    suffix = f"e{int(exponent[1:] or 0) - 2}" if unit == "%" else exponent
    value = float(f"{minus}{integer.replace(group, '')}.{fraction}{suffix}")
    if abs(value) > MAX_MAGNITUDE:
        return NOT_A_NUMERAL
    may_be_grouped = len(fraction) == 3 and 1 <= len(integer) <= 3 and integer[0] != "0"
    if may_be_grouped and not exponent and unit != "%":
        return value, AMBIGUOUS_MARKS[mark]
    return value, CERTAIN_MARKS.get(mark or OTHER_SEPARATOR.get(group, ""), DecimalMark.NONE)


def parse_numeral(text: str, decimal: str = ".") -> float | None:
    """Return the value of `text`, or None if it is not a numeral.

    The mark in 1,234 or 1.234 is decimal if it is among the characters of `decimal`, and
    separates thousands otherwise.
    """
    value, mark = analyze_numeral(text)
    if mark >= DecimalMark.MAYBE_POINT and mark not in map(AMBIGUOUS_MARKS.get, decimal):
        return float(round(value * 1000))
    return None if math.isnan(value) else value


def find_decimal_separator(text: str, known_value: float | None = None) -> str:
    """The decimal separator that `text` implies, or "". `known_value` resolves one like 1,234."""
    value, mark = analyze_numeral(text)
    for separator in ".,":
        if mark == CERTAIN_MARKS[separator]:
            return separator
        if mark == AMBIGUOUS_MARKS[separator] and known_value is not None:
            return separator if value == known_value else OTHER_SEPARATOR[separator]
    return ""


def is_number(text: str) -> bool:
    return parse_numeral(text) is not None
