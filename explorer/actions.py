"""Dispatches the page's events to features, and parses their arguments.

An element names its action in a `data-` attribute. It can be a moment behind the scene, and so
refer to a row, a column or a whole table that an earlier event has removed.
"""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

from explorer.feature import PageFeature
from explorer.state.scene import Scene
from explorer.state.store import SceneEdit, Store
from knn import InputError
from knn.array_types import IntArray
from knn.table.numerals import parse_numeral


class ActionEvent(NamedTuple):
    argument: str = ""
    """The element's `data-arg`."""
    value: Any = ""
    """The element's value or, for a file or a paste, what the platform supplies."""


class Scope(Enum):
    """What an action's arguments refer to, which decides what happens if that has changed."""

    PAGE = auto()
    """Nothing in the scene, so it applies to whichever is open when it runs."""
    PASSIVE = auto()
    """As PAGE, and it does not interrupt a drag."""
    DOCUMENT = auto()
    """The displayed document. If another has opened, an edit amends it and an action is refused."""
    COLUMN = auto()
    """As DOCUMENT, and a column index, which is refused if columns were added or deleted."""


class ActionSpec(NamedTuple):
    name: str
    scope: Scope
    is_edit: bool


def action[F: Callable[[Any, ActionEvent], object]](
    name: str, scope: Scope = Scope.PAGE
) -> Callable[[F], F]:
    """Register a feature's method `(event)` as the handler of the action `name`."""
    return _attach_spec(ActionSpec(name, scope, is_edit=False))


def edit[F: Callable[[Any, Scene, ActionEvent], SceneEdit]](
    name: str, scope: Scope = Scope.DOCUMENT
) -> Callable[[F], F]:
    """As `action`, for a method `(scene, event)` whose result the store commits."""
    return _attach_spec(ActionSpec(name, scope, is_edit=True))


def _attach_spec[F](spec: ActionSpec) -> Callable[[F], F]:
    def mark_handler(handler: F) -> F:
        vars(handler)["action_spec"] = spec
        return handler

    return mark_handler


class Dispatcher:
    def __init__(self, store: Store, features: Iterable[PageFeature]) -> None:
        self.store = store
        self.handlers: dict[str, tuple[ActionSpec, Callable[..., Any]]] = {}
        for feature in features:
            for attribute, member in vars(type(feature)).items():
                if spec := getattr(member, "action_spec", None):
                    assert spec.name not in self.handlers, f"two features handle {spec.name!r}"
                    self.handlers[spec.name] = spec, getattr(feature, attribute)

    def dispatch_action(
        self,
        name: str,
        argument: str = "",
        value: Any = "",
        is_final: bool = True,
        storage_id: str = "",
    ) -> None:
        """Run the handler of `name`. A slider's moves undo as one, up to the one that `is_final`.

        `storage_id` identifies the document for which the element was rendered.
        """
        store, event = self.store, ActionEvent(argument, value)
        spec, handler = self.handlers[name]
        storage_id = storage_id or store.document.storage_id
        column_count = len(store.scene.table.columns)

        def run_handler() -> None:
            if spec.scope is not Scope.PASSIVE:
                store.end_drag()
                store.scheduler.record_input()
            is_bound = spec.scope in (Scope.DOCUMENT, Scope.COLUMN)
            if is_bound and storage_id != store.document.storage_id:
                if not spec.is_edit:
                    raise InputError("That table is no longer open.")
                store.amend_document(storage_id, lambda scene: handler(scene, event))
            elif spec.scope is Scope.COLUMN and len(store.scene.table.columns) != column_count:
                raise InputError("The columns have changed in the meantime. Enter that again.")
            elif spec.is_edit:
                store.apply_edit(handler(store.scene, event), gesture=f"{name} {argument}")
            else:
                handler(event)
            if spec.scope is not Scope.PASSIVE:
                store.notify_listeners()

        store.run_or_defer_event(run_handler, coalesce_key="" if is_final else name)
        if is_final and (spec.is_edit or spec.scope is not Scope.PASSIVE):
            store.run_or_defer_event(store.history.end_gesture)


def parse_integer(text: str, low: int, high: int, error_message: str) -> int:
    """Parse a count, in which 1,000 is a thousand."""
    value = parse_numeral(text)
    if value is None or not value.is_integer() or not low <= value <= high:
        raise InputError(error_message)
    return int(value)


def parse_decimal(text: str, low: float, high: float, error_message: str) -> float:
    """Parse a small number, in which both a point and a comma are decimal separators."""
    value = parse_numeral(text, ".,")
    if value is None or not low <= value <= high:
        raise InputError(error_message)
    return int(value) if value.is_integer() else value


def parse_page_index(event: ActionEvent) -> int:
    """A pager's buttons send the page number as the argument, and its field as the value."""
    return parse_integer(event.argument or event.value, 0, 10**9, "Type the number of a page.") - 1


def find_row_index(row_numbers: IntArray, row_number: str) -> int:
    """Elements refer to a row by its number, which no other edit changes."""
    index = int(row_numbers.searchsorted(row_numbers.dtype.type(row_number)))
    _require_existing(index < len(row_numbers) and row_numbers[index] == int(row_number), "row")
    return index


def parse_column_index(scene: Scene, text: str) -> int:
    _require_existing(int(text) < len(scene.table.columns), "column")
    return int(text)


def parse_feature_column(scene: Scene, text: str) -> int:
    _require_existing(int(text) in scene.features, "feature")
    return int(text)


def parse_class_name(scene: Scene, index: str) -> str:
    _require_existing(int(index) < len(scene.classes), "class")
    return scene.classes[int(index)]


def parse_cell_address(scene: Scene, address: str) -> tuple[int, int]:
    """Convert "<row number> <column index>" to indices. The row may be the one after the last."""
    table, (row_number, column) = scene.table, address.split()
    is_new_row = int(row_number) == table.next_row_number
    row = len(table) if is_new_row else find_row_index(table.row_numbers, row_number)
    return row, parse_column_index(scene, column)


def _require_existing(exists: bool, noun: str) -> None:
    if not exists:
        raise InputError(f"That {noun} is no longer there.")
