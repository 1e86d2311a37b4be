"""Split delimited text into rows, a block at a time. A stray quote affects only its own line."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from knn.io.options import SEPARATORS
from knn.progress import IN_BROWSER, Steps
from knn.table.numerals import is_number

BLOCK_SIZE = 1 << 17 if IN_BROWSER else 1 << 19
FIRST_BLOCK_SIZE = 1 << 12
"""The first block is short because it has the header, which rules out the fast path."""
MAX_LINES_PER_ROW = 100
WHITESPACE_DELIMITERS = {"aligned": re.compile(r"\s{2,}|\t"), "space": re.compile(r"\t")}
# A CR followed by CR, LF or NUL may be part of a longer line ending, which must not be split.
BLOCK_END = re.compile(r"\n|\r(?![\r\n\0])")
QUOTED_LINE = re.compile(r'^"((?:[^"\n]++|"")*+)"$', re.MULTILINE)


class RowBatch(NamedTuple):
    rows: list[list[str]]
    line_numbers: Sequence[int]
    """The line on which each row starts."""
    unclosed_quote_lines: set[int]


def iter_blocks(
    text: str, separator: str, block_size: int = BLOCK_SIZE
) -> Iterator[tuple[bytes, float]]:
    """Yield whole LF-terminated lines in UTF-8, and the fraction of `text` consumed so far."""
    start, size = int(text.startswith("\ufeff")), min(block_size, FIRST_BLOCK_SIZE)
    while start < len(text):
        end = match.end() if (match := BLOCK_END.search(text, start + size)) else len(text)
        # NumPy cannot store a lone surrogate, NUL is padding, and DOS ends a file with 0x1A.
        block = text[start:end].encode(errors="replace").replace(b"\0", b"").removesuffix(b"\x1a")
        block = _normalize_line_endings(block)
        if pattern := WHITESPACE_DELIMITERS.get(separator):
            lines = map(str.strip, block.decode().split("\n"))
            block = "\n".join(pattern.sub(SEPARATORS[separator], line) for line in lines).encode()
        yield block, end / len(text)
        start, size = end, block_size


def _normalize_line_endings(block: bytes) -> bytes:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n")
    if b"\r" in block:  # Either CR CR LF, from a second conversion to CR LF, or a lone CR.
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return block if block.endswith(b"\n") else block + b"\n"


def unquote_lines(text: str) -> Steps[str]:
    """Undo what a spreadsheet does when it saves CSV that it had loaded into a single column.

    It quotes each line that has its own delimiter or a quote. Other `text` is returned as it is.
    """
    sample = text[:FIRST_BLOCK_SIZE].removeprefix("\ufeff").splitlines()
    lines = list(filter(None, sample[:-1] if len(text) > FIRST_BLOCK_SIZE else sample))
    matches = [QUOTED_LINE.fullmatch(line) for line in lines if '"' in line]
    has_delimiters = any(all(delimiter in line for line in lines) for delimiter in ",;\t")
    if not (matches and has_delimiters and all(m and not is_number(m[1]) for m in matches)):
        return text
    blocks = []
    for block, _ in iter_blocks(text, "comma"):
        blocks.append(QUOTED_LINE.sub(lambda match: match[1].replace('""', '"'), block.decode()))
        yield 0
    return "".join(blocks)


def iter_row_batches(
    text: str, separator: str, block_size: int = BLOCK_SIZE
) -> Iterator[tuple[RowBatch, float]]:
    """Yield all rows of `text`, blank ones included, and the fraction consumed so far."""
    splitter = RowSplitter(SEPARATORS[separator])
    for block, progress in iter_blocks(text, separator, block_size):
        yield splitter.split_block(block, is_last=progress == 1), progress


class RowSplitter:
    """Applies `csv.reader` to consecutive blocks, across which a quoted cell may continue."""

    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        self.line_number = 1
        """The line on which the next row starts."""
        self.pending_lines: list[str] = []

    def split_block(self, block: bytes, is_last: bool) -> RowBatch:
        lines, first_line = self.pending_lines + block.decode().split("\n")[:-1], self.line_number
        with suppress(csv.Error):
            rows = list(
                csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            )
            if len(rows) == len(lines):
                self.line_number, self.pending_lines = first_line + len(rows), []
                return RowBatch(rows, range(first_line, self.line_number), set())
        return self._split_row_by_row(lines, is_last)

    def _split_row_by_row(self, lines: list[str], is_last: bool) -> RowBatch:
        """Split `lines` in which quotes span lines or are malformed."""
        rows, line_numbers, unclosed_quote_lines, index = [], [], set(), 0
        while index < len(lines):
            row, line_count = self._parse_strict_row(lines[index : index + MAX_LINES_PER_ROW])
            if row is None:
                may_continue = index + line_count == len(lines) and line_count < MAX_LINES_PER_ROW
                if may_continue and not is_last:
                    break
                row, line_count = self._parse_malformed_line(lines[index]), 1
                if lines[index].count('"') % 2:
                    unclosed_quote_lines.add(self.line_number + index)
            rows.append(row)
            line_numbers.append(self.line_number + index)
            index += line_count
        self.line_number, self.pending_lines = self.line_number + index, lines[index:]
        return RowBatch(rows, line_numbers, unclosed_quote_lines)

    def _parse_strict_row(self, lines: list[str]) -> tuple[list[str] | None, int]:
        """Return the first row, or None if its quotes are malformed, and the lines consumed."""
        source = (f"{line}\n" for line in lines)
        reader = csv.reader(source, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            row = next(reader)
        except csv.Error:
            return None, reader.line_num
        # Two stray quotes would merge the lines between them, each of which is a complete row.
        if reader.line_num > 1 and len(row) > 2:
            shapes = set(map(self._get_line_shape, lines[: reader.line_num]))
            if len(shapes) == 1 and len(shapes.pop()) == len(row):
                return None, reader.line_num
        return row, reader.line_num

    def _get_line_shape(self, line: str) -> tuple[tuple[bool, bool], ...]:
        """For each cell of `line`, with quotes ignored: whether it is a number, and is padded."""
        cells = line.replace('"', "").split(self.delimiter)
        return tuple((is_number(cell), cell.startswith(" ")) for cell in cells)

    def _parse_malformed_line(self, line: str) -> list[str]:
        if line.count('"') % 2 or len(line) >= csv.field_size_limit():
            return line.split(self.delimiter)
        return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
