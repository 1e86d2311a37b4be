"""What the Evaluate tab shows, and the table row that its views share."""

from collections.abc import Iterable
from typing import NamedTuple

from explorer.features.evaluation.result import EvaluationResult
from explorer.state.row_split import RowSplit
from explorer.ui import widgets
from explorer.ui.image_widgets import render_image
from explorer.ui.widgets import MarkerStyles
from knn.images.detection import ImageFormat
from knn.plot.markup import Html

type ConfusionCell = tuple[int, int]
"""The actual class and the predicted class."""


class TabProps(NamedTuple):
    split: RowSplit
    result: EvaluationResult | None
    """It may be that of earlier settings, so that a slider stays in place while it is dragged."""
    is_current: bool
    problem: str
    k: int
    threshold: float | None
    styles: MarkerStyles
    selected_cell: ConfusionCell | None
    highlighted_point: int | None
    page: int
    image_format: ImageFormat | None


def render_scored_row(props: TabProps, row: int, cells: Iterable[Html]) -> Html:
    """Put the number and the name of `row`, one of the scores' `rows`, before `cells`."""
    points, point_index = props.split.points, props.split.first_scored_point + row
    number, title = str(points.row_numbers[point_index]), "Put the query here"
    link = widgets.render_button(number, "query-point", point_index, "link", title=title)
    name_cell = widgets.render_row_name_cell(points, point_index)
    image = props.image_format and render_image(points.X[point_index], props.image_format)
    row_cells = widgets.render_number_cell((link, image)), name_cell, cells
    return widgets.render_point_row(point_index, props.highlighted_point, row_cells)
