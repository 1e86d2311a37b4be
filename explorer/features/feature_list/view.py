"""Renders the Features list."""

from collections.abc import Mapping
from typing import NamedTuple

from explorer.state.scene import Scene
from explorer.ui.query_widgets import render_query_value
from explorer.ui.widgets import (
    paginate_items,
    render_button,
    render_button_row,
    render_checkbox,
    render_hint,
    render_title_row,
)
from knn.evaluation.score_names import ERROR_SCORES, SCORE_TITLES
from knn.plot.markup import Html, create_element, join_markup

FEATURES_PER_PAGE = 50
MIN_EMPHASIZED_GAIN = 0.01


class Effects(NamedTuple):
    score_name: str = ""
    scored_count: int = 0
    changes: Mapping[int, float | None] = {}
    """By column, the change of the score if it is switched. None if that leaves no score."""


def list_columns(scene: Scene, page: int) -> tuple[list[int], Html]:
    """Return the columns on `page`, and the pager. A table of two used features has no list."""
    if scene.image_format:
        return [], Html()
    candidates = [j for j in range(len(scene.table.columns)) if j != scene.roles.label]
    if len(scene.features) == len(candidates) <= 2 and not scene.has_only_incomplete_rows:
        return [], Html()
    indices, pager = paginate_items(
        page, len(candidates), FEATURES_PER_PAGE, "features", "features-page"
    )
    return candidates[indices.start : indices.stop], pager


def render_features(
    scene: Scene, page: int, is_cleared: bool, effects: Effects, is_sampled: bool
) -> Html:
    columns, pager = list_columns(scene, page)
    if not columns:
        return Html()
    if is_cleared:  # A tick then replaces the selection, which the effects do not describe.
        effects = Effects()
    rows = []
    for j in columns:
        name, is_ticked = scene.table.columns[j].name, j in scene.features and not is_cleared
        if is_ticked and j in scene.axes:
            value = create_element("span.muted", f"{'xy'[scene.axes.index(j)]} axis")
        else:
            value = render_query_value(scene, j) if is_ticked else Html()
        box, effect = (
            render_checkbox(name, "feature", j, is_ticked),
            _render_effect(effects, j, is_ticked),
        )
        rows.append(create_element("div.value", box, value, effect, title=name))
    buttons = render_button_row(
        render_button("All", "all-features", None, "link", aria_label="All features"),
        render_button("None", "no-features", None, "link", aria_label="None of the features"),
    )
    title = render_title_row(create_element("h2", "Features"), buttons)
    hint = render_hint("Tick the features to use.") if is_cleared else None
    return join_markup(title, hint or _render_caption(effects, is_sampled), rows, pager)


def _render_caption(effects: Effects, is_sampled: bool) -> Html:
    """It has the same number of lines before and after the effects arrive."""
    lines = [f"{SCORE_TITLES.get(effects.score_name, 'Score')} if switched"]
    lines[0] += ", in %" * (effects.score_name in ERROR_SCORES)
    if is_sampled:
        lines.append("on a sample" + f" of {effects.scored_count:,} rows" * bool(effects.changes))
    return create_element("p.effect-caption", (create_element("span", line) for line in lines))


def _render_effect(effects: Effects, column: int, is_ticked: bool) -> Html:
    if (change := effects.changes.get(column)) is None:
        return create_element("span.effect", "–" * (column in effects.changes), aria_hidden="true")
    name = effects.score_name
    text, unit = (
        _format_change(name, change),
        "%" if name in ERROR_SCORES else " points" * (name != "r2"),
    )
    description = f"{SCORE_TITLES[name]}: {text}{unit} if switched {'off' if is_ticked else 'on'}"
    gain = -change if name in ERROR_SCORES else change
    selector = "span.effect.gain" if gain >= MIN_EMPHASIZED_GAIN else "span.effect"
    return create_element(selector, text, role="img", aria_label=description, title=description)


def _format_change(score_name: str, change: float) -> str:
    """Return a signed number that fits the column: in percent or points, except for R²."""
    if score_name == "r2":
        text = f"{change:+.2f}"
    elif change >= 10:
        return ">999"
    else:
        text = f"{100 * change:+.{int(change < 1)}f}"
    return text.replace("-", "−") if text.strip("+-0.") else text[1:]
