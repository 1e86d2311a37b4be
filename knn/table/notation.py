"""How a numeric column spells its numbers: 39.1 mm, or 12%."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from knn.table.numerals import analyze_numeral, is_number, parse_numeral

QUANTITY = re.compile(r"(.*\d)\s?((?:[^\W\d_]|°)(?:[^\W\d_]|[°/²³]|(?<=m)[23]){0,15})\.?")
PLURAL_SUFFIX = re.compile(r"(?<=ch)es$|(?<=\w\w)s$")
MEASUREMENT_UNITS = frozenset(
    """
    nm µm μm um mm cm dm m km in inch ft feet yd mi mile mm² cm² m² km² m2 sqft ha cm³ m³ m3
    µg μg mg g kg t oz lb ml cl dl l L cc gal ms s sec min h hr hour day week month yr year
    ° °c °f deg K hz khz mhz ghz rpm bpm m/s km/h mph kmpl km/l mpg V mv W kw kwh mah hp bhp
    J kj cal kcal N pa hpa kpa bar psi mmhg db ppm mg/l mg/dl g/dl mmol/l kb mb gb tb px usd eur
    """.split()  # noqa: SIM905
)
"""Lowercase and singular, except that the case of a single letter matters: 4G is no mass."""


def split_unit(text: str) -> tuple[str, str]:
    """Split "39.1 mm" into its numeral and its singular unit. Any other `text` has the unit ""."""
    match = QUANTITY.fullmatch(text.strip())
    if not match or not is_number(match[1]):
        return text, ""
    return match[1], PLURAL_SUFFIX.sub("", match[2])


def is_measurement_unit(unit: str) -> bool:
    key = unit.lower() if len(unit) > 1 else unit
    return key in MEASUREMENT_UNITS


def is_quantity(text: str) -> bool:
    """Whether `text` is a numeral, alone or with one of MEASUREMENT_UNITS."""
    return is_number(text) or is_measurement_unit(split_unit(text)[1])


class Notation(NamedTuple):
    unit: str = ""
    has_percent_sign: bool = False
    is_percent_unscaled: bool = False
    """Whether 12% has the number 12 instead of 0.12, as in a scene of format version 1."""

    @classmethod
    def from_cells(cls, cells: Iterable[tuple[str, float]]) -> Self:
        """Infer the notation from the text and the number of some numeric cells."""
        notation = cls()
        for text, number in cells:
            if is_percentage(text):
                notation = cls("", True, number != analyze_numeral(text)[0])
                if number:
                    break
            elif unit := split_unit(text)[1]:
                return cls(unit)
        return notation

    def strip_suffix(self, text: str) -> str:
        """Return `text` without a suffix that does not affect its number in this notation."""
        if self.is_percent_unscaled and is_percentage(text):
            return text.strip()[:-1]
        numeral, unit = split_unit(text) if self.unit else (text, "")
        return numeral if unit == self.unit else text

    def format_prediction(self, value: float, decimal: str = ".") -> str:
        """Return a predicted `value` as a cell that a spreadsheet reads as a number.

        That keeps a percent sign, but not a unit. 15 digits hide the binary rounding error.
        """
        factor = 100 if self.has_percent_sign and not self.is_percent_unscaled else 1
        numeral = f"{value * factor + 0.0:.15g}".replace(".", decimal)
        return numeral + "%" * self.has_percent_sign

    def parse_text(self, text: str, decimal: str) -> float | None:
        """Like `parse_numeral`, for a cell of a column with this notation."""
        if self.is_percent_unscaled and is_percentage(text):
            decimal = ".,"  # The mark in 1,234% never groups thousands.
        return parse_numeral(self.strip_suffix(text), decimal)


def is_percentage(text: str) -> bool:
    return text.rstrip().endswith(("%", "\uff05")) and is_number(text)
