"""The Working tab: every distance in rank order, written out."""

import numpy as np

from explorer.features.query_result.answer import LabelColors, create_result_view
from explorer.state.prepared_scene import PreparedScene
from explorer.ui.widgets import (
    paginate_items,
    render_button,
    render_button_row,
    render_hint,
    render_notes,
    render_number_cell,
    render_point_row,
    render_row_name_cell,
    render_table,
    render_title_row,
)
from knn.explanation.breakdown import QueryBreakdown
from knn.formatting import format_float, format_rounded_percent
from knn.plot.markup import Html, create_element, join_markup

MAX_LISTED_FEATURES = 8
VALUE_COLUMN_NAMES = ("#distance", "#weight", "arithmetic", "mostly from")


def render_working(
    prepared: PreparedScene, colors: LabelColors, highlighted_point: int | None, page: int
) -> Html:
    if (breakdown := prepared.breakdown) is None:
        return render_hint("Once there are points, every distance is worked out here.")
    data, view, rows = breakdown.data, create_result_view(breakdown, colors), []
    names = ["#rank", "#row", *filter(None, [data.row_name_title]), view.label_title]
    names += VALUE_COLUMN_NAMES
    ranks, pager = paginate_items(page, breakdown.ranked_row_count)
    ranked_rows = breakdown.get_ranked_rows(ranks.start, ranks.stop)
    contributions = breakdown.compute_feature_contributions(np.array([r.row for r in ranked_rows]))
    for ranked, shares in zip(ranked_rows, contributions.T.tolist(), strict=True):
        largest = max(shares)
        source = f"{data.features[shares.index(largest)].name} {largest:.0%}" if largest else ""
        cells = (
            render_number_cell(str(ranked.rank)),
            render_number_cell(str(data.row_numbers[ranked.row])),
            render_row_name_cell(data, ranked.row),
            view.render_label_cell(ranked.row),
            render_number_cell(format_float(ranked.distance)),
            render_number_cell("" if ranked.weight is None else format_float(ranked.weight)),
            create_element("td.arithmetic", ranked.formula),
            create_element("td", source),
        )
        selector = "tr.non-voting" if ranked.weight is None else "tr"
        point_index = prepared.split.get_point_index(ranked.row)
        rows.append(render_point_row(point_index, highlighted_point, *cells, selector=selector))
        if ranked.rank == breakdown.explanation.voter_count < breakdown.ranked_row_count:
            text = f"cut at k = {breakdown.model.k}: the rows below do not vote"
            rows.append(create_element("tr.cut", create_element("td", text, colspan=len(names))))
    copy_buttons = (
        render_button("Copy as text", "copy-working", "text"),
        render_button("Copy as Markdown", "copy-working", "markdown"),
    )
    tally = create_element("p", create_element("b", breakdown.describe_tally()))
    return join_markup(
        render_title_row(tally, render_button_row(copy_buttons, pager)),
        render_notes([*breakdown.describe_excluded_rows(), *breakdown.describe_ties()]),
        _render_feature_shares(breakdown),
        render_table(names, rows, "table.working"),
        render_hint(" ".join(breakdown.describe_settings())),
    )


def _render_feature_shares(breakdown: QueryBreakdown) -> Html | None:
    if not (shares := breakdown.feature_shares):
        return None
    if len(shares) > MAX_LISTED_FEATURES:
        shares, others = shares[: MAX_LISTED_FEATURES - 1], shares[MAX_LISTED_FEATURES - 1 :]
        shares.append((f"{len(others)} others", sum(share for _, share in others)))
    items = []
    for name, share in shares:
        value = create_element("b", format_rounded_percent(share))
        items.append(create_element("span.share", name, value, style=f"--share: {share:.0%}"))
    count = breakdown.detailed_neighbor_count
    title = "Share of distance" + f" to the {count} nearest" * (count < breakdown.model.k)
    return create_element("p.shares", create_element("span.muted", title), items)
