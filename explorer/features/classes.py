"""The list of classes: adding, renaming and removing them, and choosing one to paint with."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from explorer.actions import ActionEvent, Scope, action, edit, parse_class_name
from explorer.feature import AnyPanel, PageFeature, Panel
from explorer.state.presets import BLANK_PRESET, create_preset_document
from explorer.state.renames import rename_test_class
from explorer.state.scene import Scene, invert_threshold
from explorer.state.table_edits import check_class_count, set_table
from explorer.ui.widgets import (
    MarkerStyles,
    render_button,
    render_button_row,
    render_icon_button,
    render_swatch,
    render_text_input,
)
from knn import InputError
from knn.dataset import Dataset
from knn.plot.markup import Html, create_element, join_markup
from knn.progress import Steps
from knn.table.model import normalize_text
from knn.table.numerals import UNIVERSAL_MISSING_TOKENS


class ClassesFeature(PageFeature):
    def get_panels(self) -> Iterable[AnyPanel]:
        yield Panel("classes", self._select_props, render_classes)

    def _select_props(self) -> tuple[Dataset | None, MarkerStyles, str | None]:
        store = self.store
        pressed_class = store.active_class if store.ui.tool in ("add", "relabel") else None
        data = None if store.scene.image_format else store.before_drag.scene.data
        return data, store.view.marker_styles, pressed_class

    @action("select-class", Scope.DOCUMENT)
    def select_class(self, event: ActionEvent) -> None:
        """A button sends the class index as its argument, and the toolbar's menu as its value."""
        ui = self.store.ui
        ui.selected_class = parse_class_name(self.store.scene, event.argument or event.value)
        ui.tool = "relabel" if ui.tool == "relabel" else "add"
        self.store.update_hover(None, ui.highlighted_point)

    @edit("add-class")
    def add_class(self, scene: Scene, _: ActionEvent) -> Scene:
        check_class_count(len(scene.classes) + 1)
        used_names = set(map(normalize_text, scene.classes))
        names = (chr(ord("A") + n) if n < 26 else f"class {n + 1}" for n in count())
        name = next(name for name in names if normalize_text(name) not in used_names)
        self.store.ui.selected_class, self.store.ui.tool = name, "add"
        return replace(scene, classes=(*scene.classes, name))

    @edit("remove-class")
    def remove_empty_class(self, scene: Scene, event: ActionEvent) -> Scene:
        removed = {event.argument} - {*scene.data.classes}
        return replace(scene, classes=tuple(name for name in scene.classes if name not in removed))

    @edit("rename-class")
    def rename_class(self, scene: Scene, event: ActionEvent) -> Steps[Scene]:
        """The name of another class merges the two."""
        old_name, key = parse_class_name(scene, event.argument), normalize_text(event.value)
        if key in UNIVERSAL_MISSING_TOKENS:
            raise InputError("A class needs a name.")
        other_names = {normalize_text(name): name for name in scene.classes if name != old_name}
        new_name = other_names.get(key, event.value.strip())
        if self.store.active_class == old_name:
            self.store.ui.selected_class = new_name

        column = scene.table.columns[scene.roles.label]
        column = replace(column, missing_tokens=tuple(t for t in column.missing_tokens if t != key))
        yield from column.categorize_in_steps()
        codes, names = column.categories
        if old_name in names:
            rows = np.flatnonzero(codes == names.index(old_name))
            column = yield from column.replace_cells(rows, [new_name], scene.table.decimal)
        classes = [new_name if name == old_name else name for name in scene.classes]
        if key in other_names:
            del classes[scene.classes.index(old_name)]
        table = scene.table.replace_column(scene.roles.label, column)
        scene = yield from rename_test_class(scene, old_name, new_name)
        renamed = yield from set_table(replace(scene, classes=tuple(classes)), table)
        previous_order = [new_name if name == old_name else name for name in scene.data.classes]
        if len(previous_order) == 2 and renamed.data.classes == tuple(reversed(previous_order)):
            # The threshold is that of the class that sorts second, which is now the other one.
            return replace(renamed, chosen_threshold=invert_threshold(scene.chosen_threshold))
        return renamed

    @action("clear")
    def open_blank_sheet(self, _: ActionEvent) -> None:
        self.store.open_document(create_preset_document(BLANK_PRESET))


def render_classes(data: Dataset | None, styles: MarkerStyles, pressed_class: str | None) -> Html:
    if data is None:  # The image view has no tool that uses a class.
        return Html()
    clear = render_button("Clear all", "clear", title="Start a blank sheet")
    if data.is_regression:
        return render_button_row(clear)
    sizes, rows = dict(zip(data.classes, data.class_sizes.tolist(), strict=True)), []
    for index, (name, style) in enumerate(styles.items()):
        hint, is_pressed = f"Add points of {name}", str(name == pressed_class).lower()
        labels = {"aria_label": hint, "title": hint, "aria_pressed": is_pressed}
        marker = render_button(render_swatch(style), "select-class", index, "icon", **labels)
        field = render_text_input(
            "rename-class", index, name, aria_label=f"Name of class {index + 1}"
        )
        if name in sizes:
            size = create_element("span.muted", f"{sizes[name]:,}")
        else:
            size = render_icon_button("close", f"Remove {name}", "remove-class", name)
        rows.append(create_element("div.class", marker, field, size))
    buttons = render_button_row(render_button("Add class", "add-class"), clear)
    return join_markup(create_element("h2", "Classes"), rows, buttons)
