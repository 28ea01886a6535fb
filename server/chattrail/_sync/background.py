"""Syncing in a child process, because parsing in a thread stalls an event loop for seconds."""

import asyncio
import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from chattrail._core import codec, processes
from chattrail._core.errors import ChattrailError
from chattrail._history.history import History
from chattrail._sync.sync import SyncResult

log = logging.getLogger(__name__)

_LONGEST_LINE = 1 << 26
_LONGEST_PAUSE = 60


def _ignore(*_: object) -> None:
    pass


class BackgroundSync:
    """Keeps the archive current for as long as it runs. The callbacks run on the event loop."""

    def __init__(
        self,
        history: History,
        workspaces: Sequence[str] = (),
        *,
        on_progress: Callable[[int, int], object] = _ignore,
        on_change: Callable[[list[str]], object] = _ignore,
        on_synced: Callable[[SyncResult], object] = _ignore,
        on_error: Callable[[str], object] = _ignore,
    ) -> None:
        """Every sync ends in `on_synced` or `on_error`.

        `on_change` gets the ids of the chats that were written, by whichever process. It gets none
        when chats were only erased, or the settings changed.
        """
        self.complete = False
        """Whether the first sync has ended."""
        self._history = history
        self._workspaces = list(workspaces)
        self._on_progress, self._on_change = on_progress, on_change
        self._on_synced, self._on_error = on_synced, on_error
        self._numbers = count()
        self._asked: dict[int, asyncio.Future[SyncResult]] = {}
        self._outbox: list[object] = []
        self._process: asyncio.subprocess.Process | None = None
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = asyncio.create_task(self._keep_running())

    async def stop(self) -> None:
        if self._task is not None:
            self._task.cancel()
            with suppress(asyncio.CancelledError):
                await self._task

    def set_workspaces(self, workspaces: Sequence[str]) -> None:
        self._workspaces = list(workspaces)
        self._send({"workspaces": self._workspaces})

    async def sync(self, *, full: bool = False, deep: bool = False) -> SyncResult:
        """Answer when a sync that began after this call has finished."""
        number = next(self._numbers)
        self._asked[number] = asyncio.get_running_loop().create_future()
        self._send({"request": number, "full": full, "deep": deep})
        try:
            return await self._asked[number]
        finally:
            del self._asked[number]

    async def _keep_running(self) -> None:
        for failures in count():
            try:
                reason = f"The sync process ended with code {await self._run_child()}"
            except OSError as error:
                reason = f"The sync process cannot start: {error}"
            log.warning("%s", reason)
            if failures == 1:
                self.complete = True
                self._on_error(reason)
            for number in self._asked:
                self._answer({"request": number, "error": reason})
            await asyncio.sleep(min(2**failures, _LONGEST_PAUSE))

    async def _run_child(self) -> int:
        history = self._history
        process = await asyncio.create_subprocess_exec(
            *processes.command("chattrail._sync.background_process"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=dict(history._machine.env),
            limit=_LONGEST_LINE,
            creationflags=processes.NO_WINDOW,
        )
        assert process.stdout is not None
        setup = {
            "cursor_dirs": list(map(str, history._cursor_dirs)),
            "editor_dirs": list(map(str, history._editor_dirs)),
            "workspaces": self._workspaces,
        }
        self._process, queued, self._outbox = process, self._outbox, []
        try:
            for message in (setup, *queued):
                self._send(message)
            async for line in process.stdout:
                self._receive(json.loads(line))
            return await process.wait()
        finally:
            self._process = None
            if process.returncode is None:
                process.kill()
                await process.wait()

    def _send(self, message: object) -> None:
        if self._process is None or self._process.stdin is None:
            self._outbox.append(message)
        else:
            self._process.stdin.write(json.dumps(message).encode() + b"\n")

    def _receive(self, event: dict[str, Any]) -> None:
        match event:
            case {"done": done, "total": total}:
                self._on_progress(done, total)
            case {"changed": ids}:
                self._on_change(ids)
            case {"result": result}:
                self.complete = True
                self._on_synced(codec.restore(result, SyncResult))
            case {"error": reason}:
                self.complete = True
                self._on_error(reason)
        self._answer(event)

    def _answer(self, event: dict[str, Any]) -> None:
        asked = self._asked.get(event.get("request", -1))
        if asked is None or asked.done():
            return
        if "error" in event:
            asked.set_exception(ChattrailError(event["error"]))
        else:
            asked.set_result(codec.restore(event["result"], SyncResult))
