"""The Data tab: what became of the rows and columns, and a grid with an empty last row."""

from collections.abc import Iterator

from explorer.features.table_editor.column_edits import (
    can_delete_column,
    find_typed_target,
    format_levels,
)
from explorer.state.prepared_scene import PreparedScene
from explorer.state.scene import Scene
from explorer.ui import widgets
from explorer.ui.widgets import render_checkbox, render_icon_button, render_text_input
from knn.formatting import format_count, truncate_text
from knn.parameters import TASKS
from knn.plot.markup import Child, Html, create_element, join_markup

COLUMNS_PER_PAGE = 16
MAX_ORDERABLE_LEVELS = 100


def render_data_tab(
    prepared: PreparedScene, row_count: int, page: int, column_page: int, can_reimport: bool
) -> Html:
    scene, column_count = prepared.scene, len(prepared.scene.table.columns)
    rows, pager = widgets.paginate_items(page, row_count + 1)
    columns, column_pager = widgets.paginate_items(
        column_page, column_count, COLUMNS_PER_PAGE, "columns", "columns-page"
    )
    remarks = widgets.render_remarks([*scene.notes, *(prepared.diagnostics or ())])
    summary = _render_summary(scene, can_reimport)
    add_column = widgets.render_button("Add column", "add-column")
    hint = widgets.render_hint("Edit any cell. The empty last row adds a new one.")
    body = create_element("tbody", _render_rows(scene, rows, columns), data_paste="cell")
    return join_markup(
        # One element, so that a remark that appears does not move the grid and take its focus.
        create_element("div.about", summary, remarks, _render_order_section(scene)),
        widgets.render_title_row(hint, widgets.render_button_row(add_column, column_pager, pager)),
        create_element("table.grid", _render_head(scene, columns), body, data_columns=column_count),
    )


def _render_summary(scene: Scene, can_reimport: bool) -> Html:
    table, roles = scene.table, scene.roles
    names = {str(j): column.name for j, column in enumerate(table.columns)}
    rows = f"{len(scene.data):,} of {format_count(len(table), 'row')}"
    label_menu = widgets.render_select("label", None, names, roles.label)
    impute = render_checkbox("Fill gaps", "fill", None, roles.impute_missing)
    reimport = widgets.render_button("Read differently…", "reimport", style_class="link")
    return create_element(
        "div.buttons.setup",
        create_element("b", f"{rows}, {format_count(len(roles.features), 'feature')}"),
        widgets.render_button_row(
            create_element("label", "Label ", label_menu), _render_task_control(scene)
        ),
        impute if table.last_imported_row else None,
        reimport if can_reimport else None,
    )


def _render_task_control(scene: Scene) -> Html | None:
    """Only a label of numbers can be read in two ways."""
    table, roles = scene.table, scene.roles
    if (target := find_typed_target(scene)) is not None:
        name = truncate_text(table.columns[target].name, 24)
        return widgets.render_button(f"Predict {name} as a number", "predict-last-column")
    label = table.columns[roles.label]
    if not (scene.is_regression or label.is_numeric or label.is_categorical):
        return None
    titles = {task: title.lower() for task, title in TASKS.items()}
    select = widgets.render_select("task", None, titles, roles.task, aria_label="Read the label as")
    return create_element("label", "as ", select)


def _render_order_section(scene: Scene) -> Child:
    """More than one control would push the grid out of view."""
    orders = list(_render_orders(scene))
    if len(orders) <= 1:
        return orders
    names = ", ".join(feature.name for feature in scene.data.features if feature.levels)
    title = create_element("b", "Order of words"), create_element("span", names)
    return create_element("details.remarks", create_element("summary", title), orders, id="orders")


def _render_orders(scene: Scene) -> Iterator[Html]:
    for j, feature in scene.features.items():
        if 0 < len(feature.levels) <= MAX_ORDERABLE_LEVELS:
            detail = create_element("span.muted", "Any two different words are 1 apart.")
            if feature.ordered:
                name = f"Order of {feature.name}"
                detail = render_text_input(
                    "order", j, format_levels(feature.levels), aria_label=name
                )
            box = render_checkbox(f"{feature.name} has an order", "ordered", j, feature.ordered)
            yield create_element("div.order", box, detail)


def _render_head(scene: Scene, columns: range) -> Html:
    role_cells, name_cells, empty_cell = [], [], create_element("td")
    for j in columns:
        name, role = scene.table.columns[j].name, "feature" if j in scene.features else "left out"
        title = create_element("b", "label") if j == scene.roles.label else role
        delete = render_icon_button("close", f"Delete column {name}", "delete-column", j)
        content = create_element("div", title, delete if can_delete_column(scene, j) else None)
        role_cells.append(create_element("td", content))
        attributes = {"aria_label": f"Name of column {j + 1}", "size": min(len(name), 24)}
        field = render_text_input("rename-column", j, name, **attributes)
        name_cells.append(create_element("th", field, scope="col"))
    return create_element(
        "thead",
        create_element("tr.roles", empty_cell, role_cells, empty_cell),
        create_element(
            "tr", create_element("th.number", "row", scope="col"), name_cells, empty_cell
        ),
    )


def _render_rows(scene: Scene, rows: range, columns: range) -> Iterator[Html]:
    table, used_rows = scene.table, scene.data.table_row_indices
    visible, padding = slice(rows.start, rows.stop), [""] * len(rows)
    column_texts = [
        table.columns[j].format_cells(visible, table.decimal) + padding for j in columns
    ]
    for row, *texts in zip(rows, *column_texts, strict=False):
        is_new = row >= len(table)
        number = table.next_row_number + row - len(table) if is_new else table.row_numbers[row]
        name = "new" if is_new else str(number)
        cells = [create_element("th.number", name, scope="row")]
        for j, text in zip(columns, texts, strict=True):
            attributes = {
                "id": f"cell-{row}-{j}",
                "aria_label": f"{table.columns[j].name}, row {name}",
            }
            field = render_text_input("cell", f"{number} {j}", text, **attributes)
            cells.append(create_element("td", field))
        delete = render_icon_button(
            "close", f"Delete row {name}", "delete-row", number, tabindex=-1
        )
        cells.append(create_element("td", None if is_new else delete))
        point_index = int(used_rows.searchsorted(row))
        if point_index < len(used_rows) and used_rows[point_index] == row:
            yield widgets.render_point_row(point_index, None, cells)
        else:
            yield create_element("tr" if is_new else "tr.unused", cells)
