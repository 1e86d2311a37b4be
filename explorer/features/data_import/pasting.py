"""Decides what a paste means, and fills the grid's cells with one."""

from typing import NamedTuple

from explorer.platform.base import Upload
from explorer.state.scene import Scene
from explorer.state.store import Store
from explorer.state.table_edits import enter_cells
from knn import InputError
from knn.io.csv_reader import split_rows
from knn.io.limits import PAGE_LIMITS
from knn.progress import Steps, scale_progress
from knn.table.model import Table, normalize_text
from knn.table.numerals import is_number

SAMPLE_LINE_COUNT = 20


class Paste(NamedTuple):
    text: str
    upload: Upload | None = None
    target: str = ""
    """The focused element's `data-paste`, "field" for another text field, or ""."""
    argument: str = ""
    """The focused element's `data-arg`."""
    is_open_menu_visible: bool = False


def route_paste(store: Store, paste: Paste) -> tuple[str, str, object] | None:
    """The action, argument and value for `paste`, or None to leave it to the browser."""
    text, upload, target, argument, is_open_menu_visible = paste
    # A copied spreadsheet comes as text and as a picture. A copied file has no rows of text.
    has_rows = len(_get_sample_lines(text)) > 1
    if target == "cell" and (has_rows or "\t" in text):
        is_new_table = not len(store.scene.table) and _is_whole_table(store.scene.table, text)
        return ("open-text", "cell", text) if is_new_table else ("paste-cells", argument, text)
    if target in ("", "cell") and (has_rows or upload):
        is_for_prediction = store.ui.active_tab == "predict" and not is_open_menu_visible
        target = "predict" if is_for_prediction else "open"
    if target not in ("open", "predict"):
        return None
    return ("open-file", target, upload) if upload and not has_rows else ("open-text", target, text)


def paste_cells(scene: Scene, row: int, column: int, text: str) -> Steps[Scene]:
    """Fill cells from (`row`, `column`). A first line of column names selects those columns."""
    table = scene.table
    PAGE_LIMITS.check_size(byte_count=len(text), row_count=text.count("\n") - 1)
    splitting = split_rows(text.rstrip("\r\n"), _choose_delimiter(table, text))
    rows = yield from scale_progress(splitting, 0, 0.2)
    if not (width := max(map(len, rows), default=0)):
        return scene
    columns = list(range(column, len(table.columns)))
    if len(rows) > 1 and (named_columns := _match_header(table, rows[0])):
        columns, rows = named_columns, rows[1:]
    PAGE_LIMITS.check_size(row_count=row + len(rows), column_count=len(table.columns))
    if width > len(columns):
        raise InputError(
            f"That is {width} columns, and there is room for {len(columns)} here. "
            "To open it as a new table, paste it under Open data."
        )
    block = {}
    for offset, j in enumerate(columns[:width]):
        block[j] = [cells[offset] if offset < len(cells) else "" for cells in rows]
        yield 0.2
    return (yield from scale_progress(enter_cells(scene, row, block), 0.2, 1))


def _is_whole_table(table: Table, text: str) -> bool:
    """Whether `text` has several rows and columns, and some text that can be a header or label."""
    delimiter = _choose_delimiter(table, text)
    rows = [line.split(delimiter) for line in _get_sample_lines(text)]
    has_text = any(cell.strip() and not is_number(cell) for row in rows for cell in row)
    return len(rows) > 1 and max(map(len, rows)) > 1 and has_text


def _get_sample_lines(text: str) -> list[str]:
    return text[:100_000].strip("\r\n").splitlines()[:SAMPLE_LINE_COUNT]


def _choose_delimiter(table: Table, text: str) -> str:
    """A tab, as spreadsheets copy, unless the lines are clearly CSV. "Smith, Ann" is one cell."""
    lines = [line for line in _get_sample_lines(text) if line]
    if "\t" not in text and not all(map(is_number, lines)):
        for delimiter in ";|,":
            rows = [line.split(delimiter) for line in lines]
            has_only_numbers = len(rows) > 1 and all(all(map(is_number, row)) for row in rows[1:])
            if min(map(len, rows)) >= (2 if has_only_numbers else min(3, len(table.columns))):
                return delimiter
    return "\t"


def _match_header(table: Table, cells: list[str]) -> list[int]:
    """The indices of the columns that `cells` names, or [] if it is not a header."""
    indices = {normalize_text(column.name): j for j, column in enumerate(table.columns)}
    names = list(map(normalize_text, cells))
    is_header = indices.keys() >= set(names) and len(set(names)) == len(names)
    return [indices[name] for name in names] if is_header and not all(map(is_number, cells)) else []
