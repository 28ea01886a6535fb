"""What every command does around its question: sync first, and explain an empty answer."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from chattrail._cli import stderr
from chattrail._core.errors import ChattrailError, NoDataError
from chattrail._history import History
from chattrail.types import SyncResult


class Call:
    def __init__(self, cursor_dirs: Sequence[Path], *, syncs: bool) -> None:
        self.history = History(cursor_dirs)
        self._syncs = syncs

    def synced(self, workspaces: Sequence[str] = (), *, deep: bool = False) -> History:
        """The history, up to date unless the user asked otherwise."""
        if self._syncs:
            self.sync(workspaces, deep=deep)
        for moved in self.history._moved_folders(workspaces) if workspaces else ():
            stderr.hint(
                f"{moved.old} is gone, and its chats seem to belong here: {moved.reason}."
                f" To bring them along: chattrail link {_quoted(moved.old)} {_quoted(moved.new)}"
            )
        return self.history

    def sync(
        self, workspaces: Sequence[str] = (), *, full: bool = False, deep: bool = False
    ) -> SyncResult:
        try:
            with stderr.progress() as progress:
                result = self.history.sync(
                    workspaces=workspaces, full=full, deep=deep, progress=progress
                )
        except NoDataError as error:
            if offer := self._other_agents_offer():
                error.add_note(offer)
            raise
        stderr.log(f"Synced: {result.added} added, {result.updated} updated")
        self.report(result)
        if (offer := self._other_agents_offer()) and self.history._is_first_time("other agents"):
            stderr.hint(offer)
        return result

    def report(self, result: SyncResult) -> None:
        for notice in self.history._notices():
            stderr.note(notice)
        stderr.warn_of(result.warnings)

    def explain_empty(self, workspaces: Sequence[str], otherwise: str) -> None:
        """An empty answer is a failure when there is no chat at all, and none could be read."""
        from chattrail.types import Condition

        info = self.history.info(workspaces=workspaces)
        condition, message = info.diagnosis.condition, info.diagnosis.message
        if condition is Condition.OK:
            stderr.note(otherwise)
        elif condition is Condition.NO_CHATS:
            stderr.note(message if self._syncs else "The archive is empty. Run `chattrail sync`.")
        elif condition is Condition.NO_PROJECT_CHATS:
            stderr.note(f"{message} Leave out --workspace to see all.")
        elif info.chats:
            stderr.note(f"{otherwise} {message}")
        else:
            raise ChattrailError(message)

    def _other_agents_offer(self) -> str | None:
        agents = self.history._unread_agents()
        if not agents:
            return None
        return (
            f"There are chats of other agents here ({', '.join(agents)}). To read them too,"
            f" put `other_agents = true` at the top of {self.history._machine.settings_path}"
        )


def _quoted(path: str) -> str:
    return f'"{path}"' if os.name == "nt" else shlex.quote(path)
