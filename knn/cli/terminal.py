"""Print results, diagnostics and progress. Text from files is untrusted, so it is escaped."""

import codecs
import re
import select
import sys
from io import RawIOBase
from typing import BinaryIO

from knn.progress import Steps, run_to_completion

# Characters that move the cursor, start an escape sequence or change the text direction.
CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
PROGRESS_BAR_DELAY_SECONDS = 0.5
PROGRESS_BAR_FORMAT = "{l_bar}{bar}| {remaining} left"


def escape_control_characters(text: str) -> str:
    return CONTROL_CHARACTER_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def print_diagnostic(*lines: str) -> None:
    for line in lines:
        print(escape_control_characters(line), file=sys.stderr)


def print_result(*lines: str) -> None:
    """Print `lines` to standard output, escaping the characters that its encoding lacks."""
    text = "".join(f"{escape_control_characters(line)}\n" for line in lines)
    _write_stdout(text.encode(sys.stdout.encoding, "backslashreplace"))


def print_csv(content: bytes) -> None:
    """Print `content` as escaped text if standard output is a terminal, and otherwise unchanged."""
    if sys.stdout.isatty():
        print_result(*content.removeprefix(codecs.BOM_UTF8).decode().split("\r\n")[:-1])
    else:
        _write_stdout(content)


def write_all(stream: RawIOBase | BinaryIO, content: bytes) -> None:
    """Write all of `content` to an unbuffered `stream`, which may accept only a part per call."""
    remaining = memoryview(content)
    while remaining:
        byte_count = stream.write(remaining)
        if byte_count is None:  # The inherited descriptor is non-blocking, and its buffer is full.
            select.select([], [stream], [])
        else:
            remaining = remaining[byte_count:]


def _write_stdout(content: bytes) -> None:
    sys.stdout.flush()
    # Unbuffered: after a signal, flushing at exit would block again on a full pipe.
    write_all(getattr(sys.stdout.buffer, "raw", sys.stdout.buffer), content)


def run_with_progress_bar[T](steps: Steps[T], description: str) -> T:
    """Return the result of `steps`. Show a bar if they are slow and stderr is a terminal."""
    if not sys.stderr.isatty():
        return run_to_completion(steps)
    from tqdm import tqdm  # Imported lazily, to keep the startup of scripted runs fast.

    layout, delay = PROGRESS_BAR_FORMAT, PROGRESS_BAR_DELAY_SECONDS
    with tqdm(desc=description, total=100, bar_format=layout, delay=delay, leave=False) as bar:
        while True:
            try:
                bar.update(int(100 * next(steps)) - bar.n)
            except StopIteration as stop:
                result: T = stop.value
                return result
