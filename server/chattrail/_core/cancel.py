"""Stopping a query that runs in another thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from chattrail._core.errors import Cancelled

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


@contextmanager
def cancellable() -> Iterator[None]:
    """Leaving this block interrupts any query that `asyncio.to_thread` started inside it."""
    stop = Event()
    token = _stop.set(stop)
    try:
        yield
    finally:
        stop.set()
        _stop.reset(token)


def is_cancelled() -> bool:
    stop = _stop.get()
    return stop is not None and stop.is_set()


def check_cancelled() -> None:
    """Call it in a long Python loop. SQL on the archive is interrupted without it."""
    if is_cancelled():
        raise Cancelled
