"""Load one sheet of a workbook with python-calamine, once its survey shows that it is safe."""

import io
import struct
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from knn.errors import InputError, ParseError
from knn.io.limits import Limits
from knn.io.sheet_binary import survey_xls_sheets
from knn.io.sheet_survey import CellRange, SheetSurvey
from knn.io.sheet_xml import check_archive_size, survey_ods_sheets, survey_xlsx_sheet

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

ZIP_SIGNATURE, COMPOUND_FILE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class LoadedSheet(NamedTuple):
    cells: CalamineSheet
    survey: SheetSurvey
    merged_ranges: list[CellRange]
    sheet_names: tuple[str, ...]


def load_sheet(content: bytes, name: str, sheet: str | None, limits: Limits | None) -> LoadedSheet:
    """Load `sheet` of the file `name`, or else its first visible sheet of at least 2 × 2 cells."""
    # Imported late because the page downloads python-calamine on first use.
    from zipfile import BadZipFile
    from zlib import error as ZlibError

    from python_calamine import CalamineError, CalamineWorkbook

    try:
        survey_sheet = _create_surveyor(content, limits)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            return _select_sheet(workbook, sheet, survey_sheet, limits)
    except BaseException as error:
        types = (
            *(CalamineError, BadZipFile, ZlibError, struct.error),
            *(EOFError, LookupError, OSError, OverflowError, RuntimeError, ValueError),
        )
        is_rust_panic = type(error).__name__ == "PanicException"  # The class cannot be imported.
        if isinstance(error, InputError) or not (is_rust_panic or isinstance(error, types)):
            raise
        problem = f"cannot be opened as a workbook ({error!s:.80}). Save it again as xlsx or CSV."
        raise ParseError(f"{name} {problem}", f"It {problem}") from error


def _create_surveyor(content: bytes, limits: Limits | None) -> Callable[[int], SheetSurvey]:
    """Return a function from a sheet's index to its survey.

    Opening an xls or ods file loads all of its sheets, so those are checked here.
    """
    from zipfile import ZipFile

    if content.startswith(COMPOUND_FILE_SIGNATURE):
        surveys = survey_xls_sheets(content)
    else:
        archive = ZipFile(io.BytesIO(content))
        check_archive_size(archive, limits)
        if not (surveys := survey_ods_sheets(archive)):
            return partial(survey_xlsx_sheet, archive)
    for survey in surveys:
        survey.check_size(limits)
    return lambda index: surveys[index] if index < len(surveys) else SheetSurvey()


def _select_sheet(
    workbook: CalamineWorkbook,
    sheet_name: str | None,
    survey_sheet: Callable[[int], SheetSurvey],
    limits: Limits | None,
) -> LoadedSheet:
    from python_calamine import MergedCellsNotSupported, SheetVisibleEnum

    names = tuple(workbook.sheet_names)

    def load_named_sheet(name: str) -> LoadedSheet:
        survey = survey_sheet(names.index(name))
        try:
            survey.check_size(limits)
        except InputError as error:
            raise ParseError(str(error), sheet_names=names, sheet=name) from error
        try:
            cells = workbook.get_sheet_by_name(name, load_merged_cells=True)
            return LoadedSheet(cells, survey, cells.merged_cell_ranges, names)
        except MergedCellsNotSupported:
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
            return LoadedSheet(cells, survey, survey.merged_ranges, names)

    def has_table(sheet: LoadedSheet) -> bool:
        return min(sheet.cells.height, sheet.cells.width) > 1

    if sheet_name is not None:
        if sheet_name not in names:
            raise InputError(f"There is no sheet {sheet_name!r}; choose from {', '.join(names)}.")
        return load_named_sheet(sheet_name)
    if not names:
        raise InputError("This workbook has no sheets.")
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    tables = filter(has_table, map(load_named_sheet, visible))
    return next(tables, None) or load_named_sheet((visible or names)[0])
