"""Parses a table and infers its roles. For a file, this runs in web/workers/import-worker.js."""

import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from explorer.state.table_edits import infer_usable_roles
from knn import InputError
from knn.errors import AmbiguousLabelError, LabelCandidate, ParseError
from knn.io.formats import parse_content
from knn.io.limits import PAGE_LIMITS
from knn.io.options import ParseResult
from knn.progress import Steps, report_constant_progress, run_to_completion
from knn.table.roles import ColumnRoles

type Purpose = Literal["open", "predict", "test"]
"""Whether a table becomes a new scene, rows to predict, or the scene's test file."""

SECOND_TABLE_PURPOSES: dict[str, Purpose] = {"predict": "predict", "test": "test"}


class ImportRequest(NamedTuple):
    purpose: Purpose
    name: str
    parse_options: dict[str, str]
    language: str = ""
    preferred_encoding: str = ""
    """With `language`, the evidence for the encoding of a file that is not Unicode."""


@dataclass(frozen=True, eq=False)
class ImportResult:
    parsed: ParseResult | None
    sheet_names: tuple[str, ...]
    sheet: str
    roles: ColumnRoles | None = None
    error_message: str = ""
    label_candidates: tuple[LabelCandidate, ...] = ()
    """If the label is uncertain, the columns that it could be. `roles` then has the likeliest."""

    @property
    def can_complete(self) -> bool:
        return self.parsed is not None and not self.parsed.ambiguities and not self.error_message

    @property
    def encoding(self) -> str:
        """Empty for Unicode, and for a workbook."""
        return self.parsed.parse_options.get("encoding", "") if self.parsed else ""

    @property
    def needs_review(self) -> bool:
        return bool(self.label_candidates or self.encoding) or len(self.sheet_names) > 1


def import_table(request: ImportRequest, parsing: Steps[ParseResult]) -> Steps[ImportResult]:
    """Run `parsing`, then infer the roles for a new scene. An error becomes part of the result."""
    try:
        parsed = yield from parsing
    except ParseError as error:
        return ImportResult(None, error.sheet_names, error.sheet, error_message=error.reason)
    except InputError as error:
        return ImportResult(None, (), "", error_message=str(error))
    result = ImportResult(parsed, parsed.sheet_names, parsed.parse_options.get("sheet", ""))
    return (yield from assign_roles(result)) if request.purpose == "open" else result


def assign_roles(result: ImportResult, label: int | None = None) -> Steps[ImportResult]:
    """Return `result` with the default roles for `label`, or for the inferred label."""
    assert result.parsed
    try:
        inference = infer_usable_roles(result.parsed.table, label)
        return replace(result, roles=(yield from report_constant_progress(inference, 1)))
    except AmbiguousLabelError as error:
        result = replace(result, label_candidates=error.candidates)
        return (yield from assign_roles(result, error.candidates[0].column_index))
    except InputError as error:
        return replace(result, roles=None, error_message=str(error))


def import_file(content: bytes, pickled_request: bytes) -> list[bytes]:
    """The worker's entry point. Columns are pickled one by one, so the page loads them in steps."""
    request: ImportRequest = pickle.loads(pickled_request)
    _, name, options, language, encoding = request
    parsing = parse_content(bytes(content), name, options, PAGE_LIMITS, language, encoding)
    result = run_to_completion(import_table(request, parsing))
    if result.parsed is None:
        return [pickle.dumps(result)]
    table = result.parsed.table
    result = replace(result, parsed=replace(result.parsed, table=replace(table, columns=())))
    return list(map(pickle.dumps, [result, *table.columns]))


def load_import_result[Chunk](
    chunks: Iterable[Chunk], read_chunk: Callable[[Chunk], bytes]
) -> Steps[ImportResult]:
    """Reassemble what `import_file` returned."""
    objects = []
    for chunk in chunks:
        objects.append(pickle.loads(read_chunk(chunk)))
        yield 1
    result: ImportResult = objects[0]
    if result.parsed is None:
        return result
    table = replace(result.parsed.table, columns=tuple(objects[1:]))
    return replace(result, parsed=replace(result.parsed, table=table))
