"""The options of the readers, and their result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from knn.errors import InputError
from knn.table.model import Table

PARSE_OPTIONS = {
    "separator": {
        "comma": "Commas",
        "semicolon": "Semicolons",
        "tab": "Tabs",
        "pipe": "Vertical bars",
        "space": "Any run of spaces or tabs",
        "aligned": "Runs of tabs, or two or more spaces",
    },
    "decimal": {"point": "Decimal point: 1,234.5", "comma": "Decimal comma: 1.234,5"},
    "header": {"yes": "The first row names the columns", "no": "The first row is data"},
}
SEPARATORS = {
    "tab": "\t",
    "semicolon": ";",
    "pipe": "|",
    "comma": ",",
    "aligned": "\t",
    "space": " ",
}
"""The delimiter character of each separator. If two fit a file equally well, the first is used."""
DECIMALS = {"point": ".", "comma": ","}


class ParseAmbiguity(NamedTuple):
    """A `question` that the user resolves by setting `option` to one of `values`."""

    option: str
    question: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class ParseResult:
    """A table and how it was read. The table is provisional while there are `ambiguities`."""

    table: Table
    notes: tuple[str, ...]
    parse_options: dict[str, str]
    """The value that was used for each of PARSE_OPTIONS and, for a workbook, for "sheet".

    "encoding" is present if it was given, or if the text is not Unicode.
    """
    ambiguities: tuple[ParseAmbiguity, ...]
    sheet_names: tuple[str, ...] = ()


def create_decimal_ambiguity(evidence: str) -> ParseAmbiguity:
    question = f"{evidence} Is the decimal mark a point or a comma?"
    return ParseAmbiguity("decimal", question, tuple(DECIMALS))


def get_option_value(name_or_character: str, characters: Mapping[str, str]) -> str:
    """Convert a character such as ";" to its key in `characters`. Other text is unchanged."""
    matches = (name for name, character in characters.items() if character == name_or_character)
    return next(matches, name_or_character)


def validate_options(options: Mapping[str, str]) -> None:
    for option, value in options.items():
        if (values := PARSE_OPTIONS.get(option)) is None:
            names = ", ".join(PARSE_OPTIONS)
            raise InputError(f"There is no option {option!r}; choose from {names}.")
        if value not in values:
            raise InputError(f"{option} is {value!r}; choose from {', '.join(values)}.")
