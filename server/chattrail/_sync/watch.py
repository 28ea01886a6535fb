"""Noticing, for next to nothing, that a sync would find something."""

import time
from collections.abc import Iterable
from contextlib import closing

from chattrail._sources.discover import SourceConfig, stamp
from chattrail._sources.registry import open_source
from chattrail._sources.source import Store, StoreKind, StoreUnavailable

_SWEEP_SECONDS = 120
_ROUND_SECONDS = 1.5
_SHARE_OF_A_CORE = 0.002
"""What looking at all the stores may cost. With thousands of them, the rounds come more seldom."""


class Watch:
    """Follows the stores from one sync to the next. Make it just before the first."""

    def __init__(self, scope: SourceConfig) -> None:
        self._scope = scope
        self._stamps: dict[Store, str] = {}
        self._pulses: dict[Store, str] = {}
        self._busiest: Store | None = None
        self._next_round = 0.0
        self._sweep_at: float | None = None
        self._round(baseline=True)

    def is_due(self) -> bool:
        """Ask about once a second, and sync whenever it says so."""
        now = time.monotonic()
        if now >= self._next_round:
            due = self._round()
        else:
            # Cursor's own database, and the store last written to, are looked at every time.
            close = (s for s in self._stamps if s.kind is StoreKind.GLOBAL_DB or s == self._busiest)
            due = self._has_news(list(close))
        if due or (self._sweep_at is not None and now >= self._sweep_at):
            self._sweep_at = None
            return True
        return False

    def sweep_soon(self) -> None:
        """Have a sync in a while whatever the stores show: for what a pulse misses, or a retry."""
        if self._sweep_at is None:
            self._sweep_at = time.monotonic() + _SWEEP_SECONDS

    def _round(self, *, baseline: bool = False) -> bool:
        started = time.process_time()
        present = self._scope.readable().stores
        gone = self._stamps.keys() - set(present)
        for store in gone:
            del self._stamps[store]
        if baseline:
            self._stamps = {store: stamp(store) for store in present}
            self._pulses = {s: self._pulse(s) for s in present if s.kind is StoreKind.GLOBAL_DB}
        news = not baseline and self._has_news(present)
        pause = max(_ROUND_SECONDS, (time.process_time() - started) / _SHARE_OF_A_CORE)
        self._next_round = time.monotonic() + min(pause, _SWEEP_SECONDS)
        return news or bool(gone)

    def _has_news(self, stores: Iterable[Store]) -> bool:
        news = False
        for store in stores:
            if (now := stamp(store)) == self._stamps.get(store):
                continue
            self._stamps[store] = now
            self.sweep_soon()
            if (pulse := self._pulse(store)) != self._pulses.get(store):
                self._pulses[store] = pulse
                self._busiest = self._busiest if store.kind is StoreKind.GLOBAL_DB else store
                news = True
        return news

    def _pulse(self, store: Store) -> str:
        try:
            with closing(open_source(store, self._scope.machine)) as source:
                return source.pulse()
        except StoreUnavailable as error:
            return error.problem.reason
