"""The controls for k and the model's other parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from explorer.actions import ActionEvent, Scope, edit, parse_decimal, parse_integer
from explorer.feature import AnyPanel, PageFeature, Panel
from explorer.state.defaults import equalize_units
from explorer.state.scene import (
    MAX_K,
    MAX_P,
    MAX_SLIDER_K,
    MAX_THRESHOLD,
    MIN_THRESHOLD,
    NEUTRAL_THRESHOLD,
    Document,
    Scene,
)
from explorer.state.view_edits import snap_query
from explorer.ui.widgets import (
    render_field,
    render_select,
    render_slider,
    render_text_input,
)
from knn import InputError
from knn.dataset import format_number
from knn.distance.base import METRICS
from knn.evaluation.classification.metrics import has_dominant_class
from knn.parameters import DISTANCE_TIES, SCALES, TIES, WEIGHTS, ModelParameters
from knn.plot.markup import Html, create_element, join_markup
from knn.validation import validate_choice

CLASS_WEIGHT_TITLES = {"none": "Equal", "balanced": "Balanced"}


class ModelSettingsFeature(PageFeature):
    _slider_max_during_drag = 0
    """The end of the k slider while it sets k. A larger, typed k must not shrink it in mid-drag."""

    def get_panels(self) -> Iterable[AnyPanel]:
        yield Panel("k-control", self._select_k_props, render_k)
        yield Panel("settings", self._select_settings_props, render_settings)

    def _select_k_props(self) -> tuple[int, int]:
        k, row_count = self.store.scene.parameters.k, len(self.store.scene.data)
        return k, max(min(row_count, MAX_SLIDER_K), k, self._slider_max_during_drag, 2)

    def handle_commit(self, previous: Document) -> None:
        current = self.store.document
        if (
            current.storage_id != previous.storage_id
            or current.scene.table is not previous.scene.table
        ):
            self._slider_max_during_drag = 0

    def _select_settings_props(self) -> tuple[ModelParameters, str, bool, bool]:
        scene = self.store.scene
        class_weight = scene.class_weight or "none"
        choice = class_weight if isinstance(class_weight, str) else "threshold"
        data = self.store.before_drag.scene.data
        is_imbalanced = len(data.classes) > 1 and has_dominant_class(data.class_sizes)
        return scene.parameters, choice, is_imbalanced, scene.is_regression

    @edit("set", Scope.PAGE)
    def set_parameter(self, scene: Scene, event: ActionEvent) -> Scene:
        name, value = event
        if name == "k":
            value = parse_integer(value, 1, MAX_K, f"k must be a whole number from 1 to {MAX_K:,}.")
            self._slider_max_during_drag = 0
        elif name == "p":
            value = parse_decimal(value, 1, MAX_P, f"p must be a number from 1 to {MAX_P}.")
        parameters = scene.parameters._replace(**{name: value})
        parameters.validate()
        scene = replace(scene, parameters=parameters)
        if name == "metric":
            return snap_query(scene, self.store.view.data, scene.roles.features)
        return equalize_units(scene) if name == "scale" else scene

    @edit("set-k", Scope.PAGE)
    def set_k(self, scene: Scene, event: ActionEvent) -> Scene:
        return self.set_parameter(scene, ActionEvent("k", event.argument))

    @edit("slide-k", Scope.PAGE)
    def slide_k(self, scene: Scene, event: ActionEvent) -> Scene:
        _, slider_max = self._select_k_props()
        scene = self.set_parameter(scene, ActionEvent("k", event.value))
        self._slider_max_during_drag = slider_max
        return scene

    @edit("set-class-weight", Scope.PAGE)
    def set_class_weight(self, scene: Scene, event: ActionEvent) -> Scene:
        """A button sends the choice as its argument, and the menu as its value."""
        if (choice := event.argument or event.value) == "threshold":
            return scene
        is_balanced = validate_choice("class_weight", choice, CLASS_WEIGHT_TITLES) == "balanced"
        return replace(scene, has_balanced_votes=is_balanced, chosen_threshold=NEUTRAL_THRESHOLD)

    @edit("set-threshold")
    def set_threshold(self, scene: Scene, event: ActionEvent) -> Scene:
        if scene.threshold is None:
            raise InputError("A threshold needs exactly two classes.")
        message = f"The threshold must be a number from {MIN_THRESHOLD} to {MAX_THRESHOLD}."
        threshold = parse_decimal(event.value, MIN_THRESHOLD, MAX_THRESHOLD, message)
        return replace(scene, has_balanced_votes=False, chosen_threshold=threshold)


def render_k(k: int, slider_max: int) -> Html:
    return create_element(
        "div.k",
        create_element("label", "k", for_="k"),
        render_slider("slide-k", None, k, id="k", min=1, max=slider_max),
        render_text_input("set", "k", k, aria_label="k, typed", inputmode="numeric"),
    )


def render_settings(
    parameters: ModelParameters, class_weight: str, is_imbalanced: bool, is_regression: bool
) -> Html:
    def render_choice(title: str, name: str, titles: Mapping[str, str]) -> Html:
        return render_field(title, render_select("set", name, titles, getattr(parameters, name)))

    metric = METRICS[parameters.metric]
    p_input = render_text_input("set", "p", format_number(parameters.p), inputmode="decimal")
    titles = CLASS_WEIGHT_TITLES
    if class_weight == "threshold":  # Only the threshold's slider selects this.
        titles = titles | {"threshold": "By threshold"}
    votes = render_field("Votes", render_select("set-class-weight", None, titles, class_weight))
    class_fields = None if is_imbalanced else votes, render_choice("Tied vote", "ties", TIES)
    return join_markup(
        render_choice("Distance", "metric", {name: each.title for name, each in METRICS.items()}),
        render_field("p", p_input) if metric.uses_p else None,
        render_choice("Weights", "weights", WEIGHTS),
        None if metric.is_discrete else render_choice("Scaling", "scale", SCALES),
        votes if is_imbalanced else None,
        create_element(
            "details",
            create_element("summary", "More"),
            None if is_regression else class_fields,
            render_choice("Tied rows", "distance_ties", DISTANCE_TIES),
            create_element("a.muted", "Licenses and credits", href="licenses.txt", target="_blank"),
            id="more",
        ),
    )
