"""The View menu, which holds the rows that the features offer for the current scene."""

from collections.abc import Iterable

from explorer.feature import AnyPanel, PageFeature, Panel
from explorer.state.store import Store
from knn.plot.markup import Html, create_element, join_markup


class ViewMenu(PageFeature):
    def __init__(self, store: Store, rows: Iterable[AnyPanel]) -> None:
        super().__init__(store)
        self.rows = list(rows)

    def get_panels(self) -> Iterable[AnyPanel]:
        yield Panel("view-menu", self._select_props, render_view_menu)

    def _select_props(self) -> tuple[list[tuple[AnyPanel, tuple[object, ...]]]]:
        has_plot = not self.store.scene.image_format  # All other rows are options of the plot.
        rows = (row for row in self.rows if has_plot or row.name == "images")
        return ([(row, row.select_props()) for row in rows],)


def render_view_menu(rows: list[tuple[AnyPanel, tuple[object, ...]]]) -> Html:
    return join_markup(
        create_element("div", content, id=f"view-{row.name}")
        for row, props in rows
        if (content := row.render(*props))
    )
