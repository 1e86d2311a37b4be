"""The dispatch from a file's content to the reader for its format."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from knn.errors import AmbiguousParseError, InputError, ParseError
from knn.io.arff import is_arff, parse_arff
from knn.io.compression import GZIP_SIGNATURE, decompress_gzip
from knn.io.csv_reader import parse_delimited_text
from knn.io.encoding import ENCODING_TITLES, decode_text, get_locale_language
from knn.io.limits import Limits
from knn.io.options import ParseResult, validate_options
from knn.io.workbook import is_workbook, parse_workbook
from knn.progress import Steps


def parse_content(
    content: bytes,
    name: str,
    options: Mapping[str, str] = {},
    limits: Limits | None = None,
    language: str = "",
    preferred_encoding: str = "",
) -> Steps[ParseResult]:
    """Read the `content` of the file `name` with the reader for its format, or raise ParseError.

    `options` may have "sheet", "encoding" and the keys of PARSE_OPTIONS. Absent options are
    inferred. `language` and `preferred_encoding` guide `decode_text`.
    """
    options = dict(options)
    sheet, encoding = options.pop("sheet", None), options.pop("encoding", "")
    try:
        if limits:
            limits.check_size(byte_count=len(content))
        if is_workbook(content):
            return (yield from parse_workbook(content, name, sheet, options, limits))
        if content.startswith(GZIP_SIGNATURE):
            content = decompress_gzip(content, limits)
            if is_workbook(content):
                raise InputError("This is a gzipped workbook. Unpack it, and open the workbook.")
        text, encoding = decode_text(content, name, encoding, language, preferred_encoding)
        result = yield from parse_text(text, options, limits)
    except ParseError:
        raise
    except InputError as error:
        raise ParseError(str(error)) from error
    if encoding:
        result = replace(result, parse_options=result.parse_options | {"encoding": encoding})
    return result


def parse_text(
    text: str, options: Mapping[str, str] = {}, limits: Limits | None = None
) -> Steps[ParseResult]:
    """Read decoded `text`. ARFF defines its own syntax, so `options` do not affect it."""
    validate_options(options)
    return (
        parse_arff(text, limits) if is_arff(text) else parse_delimited_text(text, options, limits)
    )


def parse_file_in_steps(
    path: str | PathLike[str],
    sheet: str | None = None,
    options: Mapping[str, str] = {},
    preferred_encoding: str = "",
    encoding_flag: str = "--encoding",
) -> Steps[ParseResult]:
    """Read a file non-interactively: an ambiguity raises AmbiguousParseError.

    A guessed encoding gets a note, which names `encoding_flag` as the way to correct it.
    """
    try:
        content, name = Path(path).read_bytes(), Path(path).name
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    options = options if sheet is None else {**options, "sheet": sheet}
    language = get_locale_language()
    result = yield from parse_content(content, name, options, None, language, preferred_encoding)
    for option, question, values in result.ambiguities:
        raise AmbiguousParseError(name, question, option, values)
    if (encoding := result.parse_options.get("encoding")) and not options.get("encoding"):
        note = (
            f"The text is not Unicode, and is read as {ENCODING_TITLES.get(encoding, encoding)}. "
            f"If letters are wrong, set the option {encoding_flag}."
        )
        result = replace(result, notes=(note, *result.notes))
    return result
