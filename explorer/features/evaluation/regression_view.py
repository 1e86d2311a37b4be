"""The Evaluate tab's columns for a regressor: scores, predicted against actual, largest errors."""

from collections.abc import Iterator

from explorer.features.evaluation.tab_props import TabProps, render_scored_row
from explorer.ui import widgets
from explorer.ui.score_widgets import render_error_table, render_prediction_chart
from knn import RegressionScores
from knn.evaluation.score_names import format_measurement
from knn.formatting import truncate_text
from knn.plot.markup import Html, create_element

LISTED_ROW_COUNT = 10
SCORES_HINT = (
    "RMSE and MAE are typical errors, in the units of {}. R² is the share of its variance that "
    "the answers explain."
)


def render_regression_columns(
    props: TabProps, scores: RegressionScores, k: int, row_description: str
) -> Iterator[Html]:
    label = truncate_text(props.split.points.label, 30)
    yield create_element(
        "div.overview",
        create_element("p", create_element("b", f"Errors on {row_description}")),
        render_error_table(scores, k),
        create_element("p.muted.definitions", SCORES_HINT.format(label)),
    )
    point = props.highlighted_point
    highlighted_row = -1 if point is None else point - props.split.first_scored_point
    yield render_prediction_chart(scores, k, highlighted_row)
    yield _render_largest_errors(props, scores, k)


def _render_largest_errors(props: TabProps, scores: RegressionScores, k: int) -> Html:
    def render_row(index: int) -> Html:
        actual, predicted = scores.actual[index], scores.get_predictions(k)[index]
        texts = [format_measurement(actual, 5), format_measurement(predicted, 5)]
        texts.append("+" * int(predicted > actual) + format_measurement(predicted - actual))
        cells = (widgets.render_number_cell(text.replace("-", "−")) for text in texts)
        return render_scored_row(props, int(scores.rows[index]), cells)

    titles = ["#row", props.split.points.row_name_title, "#actual", "#predicted", "#error"]
    rows = map(render_row, scores.rank_errors(k, LISTED_ROW_COUNT).tolist())
    heading = create_element("p", create_element("b", "Largest errors"))
    return create_element("div", heading, widgets.render_table(titles, rows))
