"""Tell a table from a document: prose, Markdown, HTML or JSON."""

import re
from collections.abc import Sequence

from knn.errors import InputError
from knn.table.notation import is_quantity

SAMPLE_CHARACTER_COUNT = 1 << 14
MAX_LINE_LENGTH = 1000
MIN_PROSE_FRACTION = 0.25
MIN_REGULAR_FRACTION = 0.75
MIN_ROW_COUNT = 3

MARKUP_START = re.compile(r"<(?:!doctype\s|\?xml\s|!--|html[\s>])", re.IGNORECASE)
MARKUP_LINE = re.compile(r"</?[a-zA-Z][^<>]*>(?![,;|\t]).*>|</?[a-zA-Z][^<>]*>")
# An object or an array that fills its line, or is left open at its end.
JSON_LINE = re.compile(
    r"""[\[\s]*(?:\{\s*(?:(?:"[^"]*"|'[^']*')\s*:.*[]{}\[,])?|\[(?:\s*[-\d"][^][]*\],?)?)"""
)
MARKDOWN_LINE = re.compile(r"```.*|\|?\s*:?-{3,}:?\s*\|[-:|\s]*")
THREE_WORDS = re.compile(r"[^\W\d_],? [^\W\d_]+,? [^\W\d_]|。")
# Prose has a space after each punctuation mark, and does not align its words.
FIELD_BOUNDARY = re.compile(r"[\t|]|[,;]\S|[^.!?\s]  ")


def is_prose(line: str) -> bool:
    line = line[:MAX_LINE_LENGTH].strip()
    return not FIELD_BOUNDARY.search(line) and bool(THREE_WORDS.search(line))


def reject_markup(text: str) -> None:
    """Raise InputError if `text` is HTML, XML, JSON or JSON Lines."""
    if not (lines := _sample_lines(text, 0)):
        return
    tag_line_count = sum(bool(MARKUP_LINE.fullmatch(line[:MAX_LINE_LENGTH])) for line in lines)
    if MARKUP_START.match(lines[0]) or (lines[0][0] == "<" and 2 * tag_line_count > len(lines)):
        raise InputError(
            "This is HTML or XML, not a table. If it is a web page, download the raw data file "
            "from it, or copy its table and paste that."
        )
    is_truncated_json = len(lines) == 1 and lines[0].startswith(('{"', '[{"'))
    if JSON_LINE.fullmatch(lines[0]) or is_truncated_json:
        raise InputError("This is JSON or JSON Lines, not a table. Convert it to CSV.")


def reject_prose(text: str, rows: Sequence[Sequence[str]], separator: str) -> None:
    """Raise InputError if `text` is Markdown, or is sentences whose `rows` have no columns."""
    lines = _sample_lines(text, max(0, (len(text) - SAMPLE_CHARACTER_COUNT) // 2))
    is_mostly_prose = sum(map(is_prose, lines)) >= MIN_PROSE_FRACTION * len(lines)
    # One or two lines of a longer text can look like rows by chance.
    is_prose_only = is_mostly_prose and not (
        len(rows) >= min(MIN_ROW_COUNT, len(lines) // 2) and _has_columns(rows, separator)
    )
    if is_prose_only or _is_markdown(text, separator):
        raise InputError(
            "This is running text, not a table. A table has a row for each example, with the same "
            "columns in each, as in CSV."
        )


def _is_markdown(text: str, separator: str) -> bool:
    """Whether `text` has sentences around a table or a code block, other than in quoted cells."""
    lines = _sample_lines(text, 0)
    if separator != "pipe" and not text.lstrip("\ufeff").startswith("#"):
        return False
    has_sentences = any(is_prose(line) and not line.startswith("#") for line in lines)
    return has_sentences and any(map(MARKDOWN_LINE.fullmatch, lines))


def _sample_lines(text: str, start: int) -> list[str]:
    sample = text[start : start + SAMPLE_CHARACTER_COUNT].removeprefix("\ufeff")
    return list(filter(None, map(str.strip, sample.splitlines())))


def _has_columns(rows: Sequence[Sequence[str]], separator: str) -> bool:
    """Whether most rows are equally wide, with a column of numbers, categories or single words."""
    widths = list(map(len, rows))
    width = max(set(widths), key=widths.count)
    regular_rows = [row for row in rows if len(row) == width]
    if len(regular_rows) < MIN_REGULAR_FRACTION * len(rows):
        return False
    for column in zip(*regular_rows, strict=True):
        cells = [cell.strip() for cell in column if cell.strip()]
        if 2 * len(cells) <= len(column):
            continue
        has_words = separator != "space" and not any(" " in c or c[-1] in ".。" for c in cells)
        has_repeats = 3 * len(set(cells)) <= 2 * len(cells)
        has_words &= len(cells) > 1
        if has_words or has_repeats or 2 * sum(map(is_quantity, cells)) > len(cells):
            return True
    return False
