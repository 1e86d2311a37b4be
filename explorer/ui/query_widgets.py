"""The control for one of the query's values, beside an axis or in the Features list."""

from explorer.state.scene import Scene
from explorer.ui.widgets import render_select, render_text_input
from knn.plot.markup import Html

MAX_SELECTABLE_LEVELS = 200


def render_query_value(scene: Scene, column: int) -> Html:
    feature = scene.data.features[scene.roles.features.index(column)]
    text, name = feature.format_value(scene.query[column]), f"Query {feature.name}"
    if not feature.ordered and len(feature.levels) <= MAX_SELECTABLE_LEVELS:
        titles = {level: level for level in feature.levels}
        return render_select("query", column, titles, text, aria_label=name)
    return render_text_input("query", column, text, aria_label=name, data_resend=True)
