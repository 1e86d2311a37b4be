"""The dialog that asks how to read a table, when that is ambiguous or the user wants to say."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from explorer.features.data_import.reader import ImportRequest, ImportResult
from explorer.platform.base import Upload
from explorer.state.scene import Document
from explorer.ui import widgets
from knn.formatting import format_count, truncate_text
from knn.io.encoding import ENCODING_TITLES
from knn.io.options import PARSE_OPTIONS
from knn.parameters import ModelParameters
from knn.plot.markup import Html, create_element, join_markup
from knn.table.model import Table

PREVIEW_ROW_COUNT, PREVIEW_COLUMN_COUNT = 5, 30
MAX_TEXT_SAMPLES, SEARCHED_STRING_COUNT = 8, 20_000
OPTION_TITLES = {"separator": "Separator", "decimal": "Decimals", "header": "Header"}


@dataclass(frozen=True, eq=False)
class ImportState:
    source: Upload | str
    """A file, or pasted text."""
    request: ImportRequest
    result: ImportResult | None = None
    chosen_label: int | None = None
    """The user's choice. Its roles are inferred only once the dialog is accepted."""
    parameters: ModelParameters | None = None
    """For the new scene, in place of the defaults."""
    original: Document | None = None
    """If the table is being read differently, the document that it first became."""
    needs_confirmation: bool = False
    """Whether the dialog is asking to go on without the changes made since `original`."""

    @property
    def label(self) -> int | None:
        roles = self.result and self.result.roles
        return roles.label if roles and self.chosen_label is None else self.chosen_label


def render_dialog(state: ImportState | None) -> Html:
    if state is None or state.result is None:
        return Html()
    name, result, parsed = truncate_text(state.request.name, 50), state.result, state.result.parsed
    if state.needs_confirmation:
        text = (
            f"You have changed “{name}” since you opened it. Reading it again makes a new copy "
            "without those changes. The changed one stays under Your work."
        )
        heading = create_element("h2", "Open it again without your changes?")
        buttons = _render_buttons("Open a new copy", True)
        return join_markup(heading, create_element("p", text), buttons)
    questions = [ambiguity.question for ambiguity in parsed.ambiguities] if parsed else []
    notes = widgets.render_notes(filter(None, questions or [result.error_message]))
    encoding = result.encoding or state.request.parse_options.get("encoding", "")
    table = parsed.table if parsed else None
    asks_label = bool(result.label_candidates) and not questions
    options = create_element("div.choices", _render_options(state, result))
    # The other options are folded away unless one of them may be the answer.
    if (asks_label or encoding) and not (questions or state.original or result.sheet_names):
        options = create_element("details", create_element("summary", "More options"), options)
    title = f"Which column of “{name}” is the label?" if asks_label else f"How to read “{name}”"
    return join_markup(
        create_element("h2", title),
        create_element("div.notes", notes, role="status"),
        _render_label_candidates(result, state.label) if asks_label else None,
        _render_encoding(encoding, table, state.label) if encoding else None,
        options,
        _render_preview(parsed.table) if parsed else None,
        _render_buttons("Open", result.can_complete),
    )


def _render_buttons(accept_text: str, is_enabled: bool) -> Html:
    accept = widgets.render_button(
        accept_text, "accept-import", None, "primary", disabled=not is_enabled
    )
    return widgets.render_button_row(widgets.render_button("Cancel", "cancel-import"), accept)


def _render_label_candidates(result: ImportResult, label: int | None) -> Html:
    rows = []
    for index, name, description in result.label_candidates:
        attributes = {"value": index, "checked": index == label, "autofocus": index == label}
        radio = create_element(
            "input", type="radio", name="label", data_change="import-label", **attributes
        )
        texts = create_element("b", name), create_element("span.muted", description)
        rows.append(create_element("label.check", radio, texts))
    legend = create_element("legend.muted", "The label is what the other columns will predict.")
    return create_element("fieldset.candidates", legend, rows)


def _render_encoding(encoding: str, table: Table | None, label: int | None) -> Html:
    field = widgets.render_field(
        "Encoding", widgets.render_select("read-as", "encoding", ENCODING_TITLES, encoding)
    )
    hint = widgets.render_hint("This file is not Unicode. If letters look wrong, pick another.")
    samples = None if table is None else _render_text_samples(table, label)
    return create_element("div.encoding", field, hint, samples)


def _render_text_samples(table: Table, label: int | None) -> Html:
    """The text by which to judge the encoding: first whatever is not ASCII."""
    limit = SEARCHED_STRING_COUNT // len(table.columns)
    strings = [column.strings[:limit].tolist() for column in table.columns]
    samples = {
        "Names": [column.name for column in table.columns],
        "Labels": [] if label is None else strings.pop(label),
        "Other text": [text for texts in strings for text in texts if not text.isascii()],
    }
    rows = []
    for title, texts in samples.items():
        listed_texts = sorted(dict.fromkeys(texts), key=str.isascii)[:MAX_TEXT_SAMPLES]
        text = ", ".join(truncate_text(each, 30) for each in listed_texts)
        rows += [create_element("dt", title), create_element("dd", text)] * bool(listed_texts)
    return create_element("dl", rows)


def _render_options(state: ImportState, result: ImportResult) -> Iterator[Html]:
    def render_option(
        title: str, action: str, option: str | None, titles: Mapping[str, str], selected: object
    ) -> Html:
        if selected is None:
            titles = {"": "Choose…", **titles}
        select = widgets.render_select(action, option, titles, selected, autofocus=selected is None)
        return widgets.render_field(title, select)

    parsed = result.parsed
    if len(result.sheet_names) > 1:
        sheets = {name: name for name in result.sheet_names}
        yield render_option("Sheet", "read-as", "sheet", sheets, result.sheet)
    ambiguous = {ambiguity.option for ambiguity in parsed.ambiguities} if parsed else set()
    used = state.request.parse_options | (parsed.parse_options if parsed else {})
    for option, title in OPTION_TITLES.items():
        if option != "separator" or not result.sheet_names:
            selected = None if option in ambiguous else used.get(option)
            yield render_option(title, "read-as", option, PARSE_OPTIONS[option], selected)
    if parsed and state.request.purpose == "open" and not ambiguous:
        names = {str(j): column.name for j, column in enumerate(parsed.table.columns)}
        yield render_option("Label", "import-label", None, names, state.label)


def _render_preview(table: Table) -> Html:
    def render_row(number: object, texts: list[str], tag: str) -> Html:
        cells = (create_element(tag, truncate_text(text, 24)) for text in texts)
        return create_element("tr", create_element("th.number", str(number)), cells)

    columns, visible = table.columns[:PREVIEW_COLUMN_COUNT], slice(PREVIEW_ROW_COUNT)
    rows = zip(table.row_numbers[visible], *(c.format_cells(visible) for c in columns), strict=True)
    head = create_element("thead", render_row("row", [column.name for column in columns], "th"))
    body = create_element("tbody", (render_row(number, texts, "td") for number, *texts in rows))
    attributes = {"tabindex": 0, "role": "group", "aria_label": "First rows"}
    preview = create_element("div.preview", create_element("table", head, body), **attributes)
    size = f"{format_count(len(table), 'row')}, {format_count(len(table.columns), 'column')}"
    return join_markup(preview, widgets.render_hint(size))
