"""The child process of `BackgroundSync`. It speaks lines of JSON, and ends with its stdin."""

import json
import os
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from attrs import asdict

from chattrail._archive import chats, meta
from chattrail._core import processes
from chattrail._core.errors import ChattrailError, NoDataError
from chattrail._history.app import AppHistory
from chattrail._sources.toolkit.records import files_stamp
from chattrail._sync.sync import SyncResult
from chattrail._sync.watch import Watch

_TICK_SECONDS = 0.8


class Syncer(AppHistory):
    def __init__(self, setup: dict[str, Any]) -> None:
        super().__init__(setup["cursor_dirs"])
        for path in setup["editor_dirs"]:
            self.add_editor_dir(path)
        self._workspaces: list[str] = setup["workspaces"]
        self._watch: Watch | None = None
        self._settings_stamp: str | None = None
        self._archive_stamp = ""
        self._revision: meta.Revision | None = None
        self._count = 0
        self._was_replaced = False
        """A request that met damage has started a new archive, which lacks Cursor's chats."""

    def run(self, orders: SimpleQueue[dict[str, Any]]) -> None:
        order: dict[str, Any] = {}
        while True:
            self._workspaces = order.get("workspaces", self._workspaces)
            if self._is_due() or self._was_replaced or "request" in order:
                self._sync(order)
            self._tell_changes()
            try:
                order = orders.get(timeout=_TICK_SECONDS)
            except Empty:
                order = {}

    def _is_due(self) -> bool:
        if (stamp := files_stamp(self.settings_path)) == self._settings_stamp:
            return self._watch is not None and self._watch.is_due()
        if self._settings_stamp is not None:
            _tell(changed=[])
        self._settings_stamp, self._watch = stamp, None
        # The sync that follows reports what is wrong with the settings.
        with suppress(ChattrailError):
            self._watch = Watch(self._scope())
        return True

    def _sync(self, order: dict[str, Any]) -> None:
        self._was_replaced = False
        outcome: dict[str, Any] = {"request": order.get("request", -1)}
        try:
            result = self.sync(
                workspaces=self._workspaces,
                full=order.get("full", False),
                deep=order.get("deep", False),
                progress=self._tell_progress,
            )
        except NoDataError:
            # Not a failure here: the editor's empty state explains it, and data may yet appear.
            outcome["result"] = asdict(SyncResult())
        except ChattrailError as error:
            outcome["error"] = str(error)
        else:
            outcome["result"] = asdict(result)
        if self._watch and ("error" in outcome or outcome["result"]["warnings"]):
            self._watch.sweep_soon()
        self._tell_changes()
        _tell(**outcome)

    def _tell_progress(self, done: int, total: int) -> None:
        _tell(done=done, total=total)
        self._tell_changes()

    def _tell_changes(self) -> None:
        """Whoever made them: another window may be the one that syncs."""
        if (stamp := files_stamp(self._archive.path)) == self._archive_stamp:
            return
        self._archive_stamp = stamp
        with suppress(ChattrailError), self._archive.reading() as db:
            last, self._revision = self._revision, meta.revision(db)
            is_same = last is not None and last.identity == self._revision.identity
            self._was_replaced |= last is not None and not is_same
            since = last.number if last and is_same else 0
            changed, count = chats.changed_since(db, since), chats.count(db)
            if changed or count != self._count:
                _tell(changed=changed)
            self._count = count


def _tell(**event: object) -> None:
    sys.stdout.write(json.dumps(event) + "\n")
    sys.stdout.flush()


def _listen(orders: SimpleQueue[dict[str, Any]]) -> None:
    for line in sys.stdin.buffer:
        orders.put(json.loads(line))
    # The archive is safe at any point of a sync, so there is nothing to wait for.
    os._exit(0)


def main() -> None:
    processes.init_child()
    orders: SimpleQueue[dict[str, Any]] = SimpleQueue()
    Thread(target=_listen, args=(orders,), daemon=True).start()
    try:
        Syncer(orders.get()).run(orders)
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main()
