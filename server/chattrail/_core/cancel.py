"""Stop a query that runs in another thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from chattrail._core.errors import Cancelled

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


@contextmanager
def cancellable() -> Iterator[None]:
    """On leaving the block, interrupt any query that `asyncio.to_thread` started inside it."""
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
    """Raise `Cancelled` if the query was stopped. Long Python loops need this; SQL does not."""
    if is_cancelled():
        raise Cancelled
