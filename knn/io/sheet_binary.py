"""Survey the sheets of an xls file: BIFF records in a stream of a compound file.

The formats are Microsoft's [MS-XLS] and [MS-CFB]. Corrupt content raises ValueError, LookupError
or `struct.error`.
"""

from collections.abc import Sequence
from struct import Struct, iter_unpack, unpack_from

from knn.errors import InputError
from knn.io.sheet_survey import PASSWORD_MESSAGE, SheetSurvey

RECORD_START = Struct("<4H")
"""A record's type and size, and for a cell its row and column."""
BEGIN_RECORD, END_RECORD, PASSWORD_RECORD, FORMULA_RECORD = 0x0809, 0x000A, 0x002F, 0x0006
NUMBER_RUN_RECORD = 0x00BD
"""MulRk, which has 6 bytes for each of several adjacent cells."""
CELL_RECORDS = {FORMULA_RECORD, NUMBER_RUN_RECORD, 0x00D6, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E}
"""The others are RString, LabelSst, Number, Label, BoolErr and RK."""
EMPTY_RESULT, FORMULA_RESULT_OFFSET = b"\x03\0\0\0\0\0\xff\xff", 10
"""What a writer that cannot calculate stores for every formula."""

MAX_SECTOR_INDEX = 0xFFFFFFFA
"""Higher values mark the end of a chain, or a free sector."""
MINI_SECTOR_SIZE, MINI_STREAM_CUTOFF = 64, 4096
DIRECTORY_ENTRY = "<64sH50xIL4x"
"""A stream's UTF-16 name, the name's size, the first sector and the stream's size."""


def survey_xls_sheets(content: bytes) -> list[SheetSurvey]:
    stream, surveys, offset = _read_workbook_stream(content) + bytes(4), [], 0
    while offset + RECORD_START.size <= len(stream):
        survey, offset = _survey_substream(stream, offset)
        surveys.append(survey)
    return surveys[1:]  # The first substream has the workbook's global settings.


def _survey_substream(stream: bytes, offset: int) -> tuple[SheetSurvey, int]:
    """Return the survey of the records from `offset` to their END_RECORD, and the next offset."""
    survey, depth, last_offset = SheetSurvey(), 0, len(stream) - RECORD_START.size
    rows, columns, has_results = survey.row_heights, survey.column_widths, False
    while offset <= last_offset:
        record_type, size, row, column = RECORD_START.unpack_from(stream, offset)
        start, offset = offset, offset + 4 + size
        if record_type in CELL_RECORDS:
            rows[row + 1] = columns[column + 1] = 1
            survey.record_count += 1
            if record_type == NUMBER_RUN_RECORD:
                columns |= dict.fromkeys(range(column + 1, column + size // 6), 1)
            elif record_type == FORMULA_RECORD:
                has_results |= not stream.startswith(EMPTY_RESULT, start + FORMULA_RESULT_OFFSET)
                survey.unevaluated_counts[column + 1] += 1
        elif record_type == PASSWORD_RECORD:
            raise InputError(PASSWORD_MESSAGE)
        elif record_type in (BEGIN_RECORD, END_RECORD):
            depth += 1 if record_type == BEGIN_RECORD else -1  # A sheet's charts are nested in it.
            if not depth:
                break
    if has_results:
        survey.unevaluated_counts.clear()
    return survey, offset


def _read_workbook_stream(content: bytes) -> bytes:
    """Return the BIFF records, or b"" if the compound file is not a workbook."""
    (sector_shift,) = unpack_from("<H", content, 30)
    directory_start, _, _, mini_table_start, _, index_sector = unpack_from("<6I", content, 48)
    size = 1 << sector_shift
    sectors = _split_sectors(memoryview(content)[size:], size)

    # The header lists the first sectors of the allocation table, and a chain lists the rest.
    table_sectors = _unpack_indices(content[76:512])
    while index_sector < len(sectors) and len(table_sectors) < len(sectors):
        *indices, index_sector = _unpack_indices(sectors[index_sector])
        table_sectors += indices
    used_sectors = (index for index in table_sectors[: len(sectors)] if index < len(sectors))
    table = _unpack_indices(b"".join(sectors[index] for index in used_sectors))

    directory = iter_unpack(DIRECTORY_ENTRY, _read_chain(sectors, table, directory_start))
    entries = [
        (name[: name_size - 2].decode("utf-16-le", "replace").lower(), start, stream_size)
        for name, name_size, start, stream_size in directory
    ]
    streams = {name: (start, stream_size) for name, start, stream_size in reversed(entries)}
    if "encryptedpackage" in streams:  # This is how an xlsx file with a password is stored.
        raise InputError(PASSWORD_MESSAGE)
    if not (stream := streams.get("workbook") or streams.get("book")):
        return b""
    start, stream_size = stream
    if stream_size < MINI_STREAM_CUTOFF:  # Short streams are packed into the root entry's stream.
        mini_stream = _read_chain(sectors, table, entries[0][1])
        table = _unpack_indices(_read_chain(sectors, table, mini_table_start))
        sectors = _split_sectors(memoryview(mini_stream), MINI_SECTOR_SIZE)
    return _read_chain(sectors, table, start)[:stream_size]


def _split_sectors(content: memoryview, size: int) -> list[memoryview]:
    return [content[start : start + size] for start in range(0, len(content), size)]


def _unpack_indices(content: bytes | memoryview) -> list[int]:
    return list(unpack_from(f"<{len(content) // 4}I", content))


def _read_chain(sectors: Sequence[memoryview], table: Sequence[int], index: int) -> bytes:
    """Join the sectors from `index` on, where `table` has the successor of each."""
    chain: list[memoryview] = []
    while index <= MAX_SECTOR_INDEX:
        if len(chain) == len(sectors):
            raise ValueError("a chain of sectors is cyclic")
        chain.append(sectors[index])
        index = table[index]
    return b"".join(chain)
