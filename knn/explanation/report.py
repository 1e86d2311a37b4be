"""A `QueryBreakdown` as plain text or Markdown."""

from collections.abc import Iterable, Iterator

from knn.explanation.breakdown import QueryBreakdown
from knn.formatting import (
    escape_markdown,
    format_float,
    format_markdown_table,
    format_rounded_percent,
    format_table,
    truncate_text,
)
from knn.progress import Steps

ROWS_PER_STEP = 50
MAX_NAME_LENGTH = 30


def format_report_in_steps(
    breakdown: QueryBreakdown,
    max_rows: int,
    markdown: bool = False,
    notes: Iterable[str] = (),
    names_rows: bool = True,
) -> Steps[str]:
    """List the `max_rows` nearest rows, or the neighbors if those are more, then `notes`."""
    data, explanation = breakdown.data, breakdown.explanation
    listed_count = min(max(max_rows, len(explanation.neighbors)), len(data))
    escape = escape_markdown if markdown else str
    name_titles = [escape(data.row_name_title)] if names_rows and data.row_name_title else []
    table = [["rank", "row", *name_titles, escape(data.label), "arithmetic", "distance", "weight"]]
    for start in range(0, listed_count, ROWS_PER_STEP):
        stop = min(start + ROWS_PER_STEP, listed_count)
        rows = _format_rows(breakdown, start, stop, bool(name_titles))
        table += [list(map(escape, row)) for row in rows]
        yield start / listed_count
    if (voter_count := explanation.voter_count) <= min(listed_count, len(data) - 1):
        padding = [""] * (3 + len(name_titles))
        table.insert(voter_count + 1, [*padding, f"cut at k = {breakdown.model.k}", "", ""])

    introduction = map(escape, breakdown.describe_settings())
    summary = map(escape, [*_describe_result(breakdown, listed_count), *notes])
    if markdown:
        alignments = ["--:", "--:", *["---"] * (len(table[0]) - 4), "--:", "--:"]
        return (
            "\n\n".join([*introduction, format_markdown_table(table, alignments), *summary]) + "\n"
        )
    return "\n".join([*introduction, "", format_table(table), "", *summary]) + "\n"


def _format_rows(
    breakdown: QueryBreakdown, start: int, stop: int, names_rows: bool
) -> Iterator[list[str]]:
    data = breakdown.data
    for rank, row, label, formula, distance, weight in breakdown.get_ranked_rows(start, stop):
        cells = [str(rank), str(data.row_numbers[row])]
        if names_rows:
            cells.append(truncate_text(data.get_row_name(row), MAX_NAME_LENGTH))
        weight_text = "" if weight is None else format_float(weight)
        yield [*cells, label, formula, format_float(distance), weight_text]


def _describe_result(breakdown: QueryBreakdown, listed_count: int) -> Iterator[str]:
    voter_count = breakdown.explanation.voter_count
    if voter_count > listed_count:
        yield f"{voter_count - listed_count:,} more tied rows vote, but are not listed."
    if unlisted_count := len(breakdown.data) - max(listed_count, voter_count):
        yield f"{unlisted_count:,} farther rows are not listed."
    yield breakdown.describe_tally()
    yield from breakdown.describe_ties()
    if shares := breakdown.feature_shares:
        entries = ", ".join(f"{name} {format_rounded_percent(share)}" for name, share in shares)
        count = breakdown.detailed_neighbor_count
        qualifier = f"{count} nearest " if count < breakdown.model.k else ""
        yield f"Share of the {qualifier}neighbors’ distance: {entries}."
