"""Survey the sheets of the zipped XML formats, xlsx and ods."""

import re
from collections import Counter
from functools import lru_cache
from typing import TYPE_CHECKING

from knn.errors import InputError
from knn.io.limits import Limits
from knn.io.sheet_survey import PASSWORD_MESSAGE, SheetSurvey

if TYPE_CHECKING:
    from zipfile import ZipFile

MAX_UNCOMPRESSED_BYTES = 2_000_000_000

# The groups: the tag's name, its optional address such as AB12, and the first child's name.
XLSX_TAG = re.compile(
    rb"""<(?:\w+:)?(row|c)(?=[\s/>]) (?:[^<>]*?\sr=["']([A-Z]{0,7})(\d{1,10}))? [^<>]*+>
    (?:\s*<(?:\w+:)?(v|f|is)\b)?""",
    re.VERBOSE,
)
# Matched after "<f". The group is the formula's stored value.
XLSX_FORMULA_END = re.compile(rb"[^<>]*+>[^<>]*+(?:</[\w:]+>\s*)?(?:<(?:\w+:)?v\b[^<>]*>([^<>]*))?")
XLSX_SHEET_ID = re.compile(rb"""<(?:\w+:)?sheet\s[^<]*?:id=["']([^"']*)""")
XLSX_RELATIONSHIP = re.compile(
    rb"""<(?:\w+:)?Relationship(?=[^<>]*\sId=["']([^"']*))(?=[^<>]*\sTarget=["']([^"']*))"""
)
XLSX_RECALCULATES = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*)>")
ODS_COUNT = re.compile(rb"""-(repeated|rows-spanned|columns-spanned)=["'](\d{1,18})""")


def check_archive_size(archive: ZipFile, limits: Limits | None) -> None:
    byte_count = sum(member.file_size for member in archive.infolist())
    if limits:
        limits.check_byte_count(byte_count, "This workbook unpacks to")
    if byte_count > MAX_UNCOMPRESSED_BYTES:
        raise InputError(
            f"This workbook unpacks to {byte_count / 1e9:.1f} GB, over the limit of "
            f"{MAX_UNCOMPRESSED_BYTES / 1e9:g} GB. Save it as CSV."
        )


def survey_xlsx_sheet(archive: ZipFile, sheet_index: int) -> SheetSurvey:
    workbook = _read_member(archive, b"/workbook.xml")
    targets = dict(XLSX_RELATIONSHIP.findall(_read_member(archive, b"/workbook.xml.rels")))
    if not (ids := XLSX_SHEET_ID.findall(workbook)[sheet_index:]):
        return SheetSurvey()
    xml = _read_member(archive, b"/" + targets.get(ids[0], b"").lstrip(b"./"))

    survey, row, column = SheetSurvey(), 0, 0
    zero_counts, has_results = Counter[int](), False
    for tag in XLSX_TAG.finditer(xml):
        name, letters, digits, child = tag.groups()
        if name == b"row":
            row, column = int(digits) if digits else row + 1, 0
            continue
        column = _parse_column_letters(letters) if letters else column + 1
        if child:
            survey.row_heights[int(digits) if digits else row] = survey.column_widths[column] = 1
            survey.record_count += 1
        if child == b"f" and (formula := XLSX_FORMULA_END.match(xml, tag.end())):
            is_empty_string = formula[1] is not None and b'"str"' in tag[0]
            if formula[1] == b"0":
                zero_counts[column] += 1
            elif formula[1] or is_empty_string:
                has_results = True
            else:
                survey.unevaluated_counts[column] += 1
    # XlsxWriter, which pandas uses, stores 0 for every formula and asks for a recalculation.
    if not has_results and XLSX_RECALCULATES.search(workbook):
        survey.unevaluated_counts += zero_counts
    return survey


def _read_member(archive: ZipFile, path_suffix: bytes) -> bytes:
    """Return the first member whose path has this suffix, or b"". Writers differ in case."""
    for name in archive.namelist():
        if f"/{name}".replace("\\", "/").encode().lower().endswith(path_suffix.lower()):
            return archive.read(name)
    return b""


@lru_cache(maxsize=1 << 14)
def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))


def survey_ods_sheets(archive: ZipFile) -> list[SheetSurvey]:
    """Return [] for another format. Rows and cells have repeat counts, not addresses."""
    if b"encryption-data" in _read_member(archive, b"/META-INF/manifest.xml"):
        raise InputError(PASSWORD_MESSAGE)
    surveys: list[SheetSurvey] = []
    survey, row, column, height = SheetSurvey(), 0, 0, 1
    for tag in ODS_TAG.finditer(_read_member(archive, b"/content.xml")):
        name, attributes = tag.groups()
        counts = {key: int(count) for key, count in ODS_COUNT.findall(attributes)}
        repeat_count = counts.pop(b"repeated", 1)
        if name == b"table":
            survey, row = SheetSurvey(), 0
            surveys.append(survey)
        elif name == b"table-row":
            row, column, height = row + repeat_count, 0, repeat_count
        else:
            if counts:
                last_row = row - height + counts.get(b"rows-spanned", 1) - 1
                last_column = column + counts.get(b"columns-spanned", 1) - 1
                survey.merged_ranges.append(((row - height, column), (last_row, last_column)))
            column += repeat_count
            if b"value" in attributes:
                survey.row_heights[row], survey.column_widths[column] = height, repeat_count
                survey.record_count += 1
            elif b"table:formula" in attributes:
                survey.unevaluated_counts[column] += height
    return surveys
