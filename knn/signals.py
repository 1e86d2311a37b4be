"""Termination signals for the command line and the server: unwind on them, or defer them."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

# Windows has no SIGHUP.
TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Raise SystemExit(128 + signal number) on SIGTERM or SIGHUP, so that `finally` blocks run."""
    is_exiting = False

    def raise_exit(signal_number: int, frame: FrameType | None) -> None:
        nonlocal is_exiting
        if not is_exiting:  # A second signal would interrupt the cleanup after the first.
            is_exiting = True
            raise SystemExit(128 + signal_number)

    with _install_handler(TERMINATION_SIGNALS, raise_exit):
        yield


@contextmanager
def defer_signals(on_signal: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Deliver the first SIGINT, SIGTERM or SIGHUP after the block. `on_signal` runs on arrival."""
    pending_signals: list[int] = []

    def record_signal(signal_number: int, frame: FrameType | None) -> None:
        pending_signals.append(signal_number)
        on_signal()

    try:
        with _install_handler([signal.SIGINT, *TERMINATION_SIGNALS], record_signal):
            yield
    finally:
        if pending_signals:
            signal.raise_signal(pending_signals[0])


@contextmanager
def _install_handler(
    signal_numbers: Iterable[int], handler: Callable[[int, FrameType | None], None]
) -> Iterator[None]:
    """Use `handler` within the block. Does nothing outside the main thread, which owns signals."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    previous_handlers = {
        number: previous
        for number in signal_numbers
        # An ignored signal (as under nohup) stays ignored. None is a handler installed from C.
        if is_main_thread and (previous := signal.getsignal(number)) not in (signal.SIG_IGN, None)
    }
    try:
        for number in previous_handlers:
            signal.signal(number, handler)
        yield
    finally:
        for number, previous in previous_handlers.items():
            signal.signal(number, previous)
