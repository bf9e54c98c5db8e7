"""Status messages from a long fit, for whoever is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

PATIENCE = 0.7  # seconds before the first message, so that quick work stays silent
INTERVAL = 0.25

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def report(stage: str) -> None:
    if listener := _listener.get():
        listener(stage)


@contextmanager
def part(name: str) -> Iterator[None]:
    """Say which part of a larger job the reports come from."""
    outer = _listener.get()
    token = _listener.set(outer and (lambda stage: outer(f"{name} {stage}")))
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def watching(show: Callable[[str], None]) -> Iterator[None]:
    """Pass reports to `show` once the work proves slow, then "" when it ends.

    The outermost watcher wins, so a lab shows the progress of the fits that it starts.
    """
    due, shown = monotonic() + PATIENCE, False

    def throttled(stage: str) -> None:
        nonlocal due, shown
        if monotonic() >= due:
            due, shown = monotonic() + INTERVAL, True
            show(stage)

    token = _listener.set(_listener.get() or throttled)
    try:
        yield
    finally:
        _listener.reset(token)
        if shown:
            show("")
