"""The Evaluate tab: the method and the score, above the columns of the scene's task."""

from explorer.features.evaluation.classification_view import render_classification_columns
from explorer.features.evaluation.method import render_method_controls
from explorer.features.evaluation.regression_view import render_regression_columns
from explorer.features.evaluation.tab_props import TabProps
from explorer.ui import widgets
from knn import Scores
from knn.evaluation.score_names import get_score_titles
from knn.plot.markup import Html, create_element, join_markup


def render_evaluate_tab(props: TabProps) -> Html:
    controls, result = render_method_controls(props.split), props.result
    if props.problem or result is None:
        return join_markup(
            widgets.render_title_row(controls), widgets.render_hint(props.problem or "Scoring…")
        )
    scores, k = result.scores, result.clamp_k(props.k)
    titles = get_score_titles(result.request.data.is_regression)
    options = widgets.render_button_row(
        widgets.render_select("set-score", None, titles, scores.score_name, aria_label="Score"),
        widgets.render_button("Copy report", "copy-report"),
    )
    if isinstance(scores, Scores):
        columns = render_classification_columns(props, scores, k, result.describe_rows())
    else:
        columns = render_regression_columns(props, scores, k, result.describe_rows())
    return join_markup(
        widgets.render_title_row(controls, options),
        create_element("div.columns" if props.is_current else "div.columns.stale", columns),
    )
