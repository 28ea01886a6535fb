"""What every command does around its query: it syncs first, and explains an empty answer."""

import logging
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from chattrail._cli import stderr
from chattrail._core.errors import ArchiveError, ChattrailError, NoDataError
from chattrail._history import History
from chattrail.types import Condition, Diagnosis, SyncResult

log = logging.getLogger(__name__)

NO_DATA_HINT = "If yours is elsewhere, name its folder with --cursor-dir PATH."


class _Busy(Exception):
    """Another process has held the archive's lock for too long."""


class Invocation:
    """One run of a command: the History that its options ask for, and what it says on stderr."""

    def __init__(self, cursor_dirs: Sequence[Path], *, sync_first: bool) -> None:
        self.history = History(cursor_dirs)
        self.history._on_lock_wait(_say_waiting)
        self._sync_first = sync_first

    def synced_history(
        self, workspaces: Sequence[str] = (), *, deep: bool = False, wait: bool = False
    ) -> History:
        """Return the History, synced unless --no-sync was given. Hint at folders that moved.

        Without `wait`, the sync is left out when another process keeps writing to the archive.
        """
        if self._sync_first:
            try:
                if wait or deep or not self._sync_unless_busy(workspaces):
                    self.sync(workspaces, deep=deep)
            except ArchiveError as error:
                # A full disk stops the writing, and need not stop the reading.
                if not self.history.chats(limit=0).total:
                    raise
                stderr.warn(f"The sync failed, so recent chats may be missing. {error}")
        for moved in self.history._moved_folders(workspaces) if workspaces else ():
            old, new = _shell_quoted(moved.old), _shell_quoted(moved.new)
            stderr.hint(
                f"{moved.old} is gone, and its chats seem to belong here: {moved.reason}."
                f" To bring them along: chattrail link {old} {new}"
            )
        return self.history

    def sync(
        self,
        workspaces: Sequence[str] = (),
        *,
        full: bool = False,
        deep: bool = False,
        ask_about_deleted: bool = True,
    ) -> SyncResult:
        """Sync with a progress bar, then print the warnings and any offer to read other agents."""
        try:
            with stderr.progress() as progress:
                result = self.history.sync(
                    workspaces=workspaces, full=full, deep=deep, progress=progress
                )
        except NoDataError as error:
            if offer := self.history._other_agents_offer():
                error.add_note(offer)
            raise
        log.info("Synced: %d added, %d updated", result.added, result.updated)
        self.print_notices()
        stderr.warn_about(result.warnings)
        if ask_about_deleted and (waiting := self.history.unanswered_deletions()):
            question = self.history._deletions_question(waiting)
            stderr.note(f"{question} Run `chattrail deleted --keep` or `--erase`.")
        offer = self.history._other_agents_offer()
        if offer and self.history._is_first_time("other agents"):
            stderr.hint(offer)
        return result

    def print_notices(self) -> None:
        """Print the notices that the user has not seen yet."""
        for notice in self.history._notices():
            stderr.note(notice)

    def explain_empty(
        self, workspaces: Sequence[str], otherwise: str = "No chat passes the filters."
    ) -> None:
        """Say why an answer is empty, or say `otherwise` if nothing is wrong with the archive.

        Raises ChattrailError when the archive has no chat because none could be read.
        """
        info = self.history.info(workspaces=workspaces)
        condition, message = info.diagnosis.condition, describe(info.diagnosis)
        if condition is Condition.OK:
            stderr.note(otherwise)
        elif condition is Condition.NO_CHATS:
            stderr.note(
                message if self._sync_first else "The archive is empty. Run `chattrail sync`."
            )
        elif condition is Condition.NO_PROJECT_CHATS:
            stderr.note(f"{message} Leave out --workspace to see all.")
        elif info.chats:
            stderr.note(f"{otherwise} {message}")
        else:
            raise ChattrailError(message)

    def _sync_unless_busy(self, workspaces: Sequence[str]) -> bool:
        """Sync, or warn that the archive is busy. Return False if it then has no chat to show."""
        self.history._on_lock_wait(_give_up)
        try:
            self.sync(workspaces)
            return True
        except _Busy:
            pass
        finally:
            self.history._on_lock_wait(_say_waiting)
        if has_chats := bool(self.history.chats(limit=0).total):
            stderr.warn("Another Chattrail process is syncing, so recent chats may be missing.")
        return has_chats


def describe(diagnosis: Diagnosis) -> str:
    """Return the diagnosis in words, followed by what to try on the command line."""
    hint = f"\n{NO_DATA_HINT}" if diagnosis.condition is Condition.NO_DATA else ""
    return diagnosis.message + hint


def _say_waiting() -> None:
    stderr.note("Waiting for another Chattrail process, which is writing to the archive.")


def _give_up() -> None:
    raise _Busy


def _shell_quoted(path: str) -> str:
    return f'"{path}"' if os.name == "nt" else shlex.quote(path)
