"""Finds the panels whose props have changed, and renders them within a time budget."""

import math
from collections.abc import Iterable, Iterator

from explorer.feature import AnyPanel
from explorer.state.store import Store
from knn.plot.markup import Html


class PanelRenderer:
    def __init__(self, store: Store, panels: Iterable[AnyPanel]) -> None:
        self.store = store
        self.panels = sorted(panels, key=lambda panel: not panel.is_urgent)
        self.has_dirty_panels = False
        """Whether the last call of `render_changes` ran out of time."""
        self._rendered: dict[str, tuple[object, Html]] = {}
        """By name, each panel's last props and HTML."""
        self._storage_id = ""

    def render_changes(self, budget_seconds: float = math.inf) -> Iterator[tuple[str, Html]]:
        """Yield the name and HTML of each panel that differs from what was last yielded."""
        clock, storage_id = self.store.scheduler.clock, self.store.document.storage_id
        deadline = clock() + budget_seconds
        if storage_id != self._storage_id:  # The page tags each panel with its document.
            self._storage_id, self._rendered = storage_id, {}
        self.has_dirty_panels = False
        for panel in self.panels:
            props = panel.select_props()
            previous_props, previous_html = self._rendered.get(panel.name, (None, None))
            if props == previous_props:
                continue
            if not panel.is_urgent and clock() > deadline:
                self.has_dirty_panels = True
                return
            html = panel.render(*props)
            self._rendered[panel.name] = props, html
            if html != previous_html:
                yield panel.name, html
