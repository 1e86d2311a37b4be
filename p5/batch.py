"""The batch format: drawing commands that Python records and `web/p5/canvas.js` replays.

A command is the floats `name_index, text_index, number_count, *numbers`, where both indices refer
to the batch's `strings`. Each batch carries its command names, so no opcode table is shared.
"""

from array import array
from collections.abc import Iterator
from numbers import Real
from typing import NamedTuple, TypedDict

NO_TEXT = -1


class Batch(TypedDict):
    commands: array[float]
    strings: list[str]
    pixels: list[bytes]  # pixel and palette buffers of the images first used in this batch
    drawn: bool  # whether draw() ran during this tick


class Call(NamedTuple):
    """A decoded command. Its text, if any, is the first element of `args`."""

    name: str
    args: tuple[str | float, ...]


class Recorder:
    """Accumulates the commands of one batch."""

    def __init__(self) -> None:
        self.commands = array("d")
        self.string_indices: dict[str, int] = {}
        self.pixels: list[bytes] = []

    def add_command(self, name: str, numbers: tuple[float, ...], text: str | None = None) -> None:
        indices = self.string_indices
        name_index = indices.setdefault(name, len(indices))
        text_index = NO_TEXT if text is None else indices.setdefault(text, len(indices))
        try:
            # Unlike extend(), fromlist() is atomic, so an error leaves no partial command.
            self.commands.fromlist([name_index, text_index, len(numbers), *numbers])
        except TypeError:
            invalid_value = next(value for value in numbers if not isinstance(value, Real))
            raise TypeError(f"{name}() got {invalid_value!r}; pass a number") from None

    def build_batch(self, drawn: bool) -> Batch:
        strings = list(self.string_indices)
        return Batch(commands=self.commands, strings=strings, pixels=self.pixels, drawn=drawn)


def decode_batch(batch: Batch) -> Iterator[Call]:
    strings = batch["strings"]
    floats = iter(batch["commands"])
    for name_index in floats:
        text_index, number_count = int(next(floats)), int(next(floats))
        text_args = [] if text_index == NO_TEXT else [strings[text_index]]
        numbers = [next(floats) for _ in range(number_count)]
        yield Call(strings[int(name_index)], (*text_args, *numbers))
