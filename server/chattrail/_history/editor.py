"""What only an editor asks of the history."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from chattrail._blame.explain import explain
from chattrail._blame.file_edits import file_history
from chattrail._blame.results import EditRef, Explanation
from chattrail._core import paths
from chattrail._core.atomic_write import explain_write_errors
from chattrail._core.model import EditStatus
from chattrail._core.paths import Paths
from chattrail._history.viewer import ViewerHistory
from chattrail._navigation.jumps import locate
from chattrail._navigation.results import Target, Versions
from chattrail._navigation.versions import edit_versions
from chattrail._query.catalog import Catalog
from chattrail._query.results import ChatList, ChatSummary, Filter
from chattrail._render.conversation import as_message
from chattrail._render.detail import Detail
from chattrail._render.digest import digest
from chattrail._render.markdown import Document, markdown
from chattrail._render.transcript import Transcript, TranscriptEntry
from chattrail._search.results import SearchResult
from chattrail._search.search import search

_SETTINGS_GUIDE = """\
# Chattrail's settings, shared by the command line and every editor.
#
# other_agents = false        # also read Copilot Chat, Claude Code and Codex
# keep_deleted_days = 30      # how long to keep a chat that you deleted in Cursor
# exclude = ['~/private']     # folders whose chats are not archived
"""


@frozen
class Origin:
    """An edit, with its chat and what led to it."""

    edit: EditRef
    chat: ChatSummary
    cause: Explanation

    @property
    def time(self) -> int | None:
        return self.cause.timestamp or self.chat.updated_at or self.chat.created_at


class EditorHistory(ViewerHistory):
    @property
    def is_separate(self) -> bool:
        """It reads chosen folders into an archive of their own."""
        return bool(self._cursor_dirs)

    def now(self) -> int:
        return self._machine.now()

    def chats_about(self, where: Filter, file: str | None, limit: int | None) -> ChatList:
        """As `chats`; with a file, those that knew it by any of its names."""
        with self._open(where.workspaces) as catalog:
            numbers = _about(catalog, where, file)
            return ChatList(tuple(map(catalog.summary, numbers[:limit])), len(numbers))

    def search_about(
        self, query: str, where: Filter, file: str | None, limit: int | None
    ) -> SearchResult:
        if file is None:
            return self.search(query, where, limit=limit)
        with self._open(where.workspaces) as catalog:
            return search(catalog, query, _about(catalog, where, file), limit)

    def page(
        self, id: str, workspaces: Paths, offset: int, limit: int
    ) -> tuple[ChatSummary, list[dict[str, Any]]]:
        """Messages as in the JSON export, at full detail and unmasked."""
        with self._open(workspaces) as catalog:
            transcript = Transcript(catalog, catalog.number(id), Detail.FULL, in_parts=True)
            entries = [
                e for e in transcript.part(offset, offset + limit) if isinstance(e, TranscriptEntry)
            ]
            return transcript.summary, [as_message(e, transcript.label) for e in entries]

    def document(self, id: str, workspaces: Paths) -> Document:
        with self._open(workspaces) as catalog:
            return markdown(catalog, catalog.number(id))

    def digest(self, id: str, workspaces: Paths) -> str:
        with self._open(workspaces) as catalog:
            return digest(catalog, catalog.number(id))

    def locate(
        self,
        id: str,
        workspaces: Paths,
        path: str,
        *,
        message: int | None = None,
        line: int | None = None,
        text: str | None = None,
    ) -> Target:
        with self._open(workspaces) as catalog:
            return locate(catalog, catalog.number(id), path, message=message, line=line, text=text)

    def versions(self, edit: EditRef, workspaces: Paths) -> Versions:
        with self._open(workspaces) as catalog:
            return edit_versions(catalog, catalog.number(edit.id), edit.message, edit.edit)

    def last_changes(self, file: str, workspaces: Paths) -> list[EditRef]:
        """Each chat's last applied edit of the file, newest first. The file is not read."""
        with self._open(workspaces) as catalog:
            last: dict[int, EditRef] = {}
            for edit in file_history(catalog, paths.resolve(file)):
                if edit.status is EditStatus.APPLIED:
                    chat = catalog.top(catalog.number(edit.id))
                    last.setdefault(chat, EditRef(edit.id, edit.message, edit.edit))
            return list(last.values())

    def origins(self, edits: Sequence[EditRef], workspaces: Paths) -> list[Origin]:
        with self._open(workspaces) as catalog:
            found = {}
            for edit in set(edits):
                number = catalog.number(edit.id)
                cause = explain(catalog, number, edit.message)
                found[edit] = Origin(edit, catalog.summary(number), cause)
            return [found[edit] for edit in edits]

    def is_excluded(self, workspaces: Sequence[str]) -> bool:
        excluded = [paths.resolve(folder) for folder in self.settings.exclude]
        return any(e.contains(paths.resolve(folder)) for e in excluded for folder in workspaces)

    def settings_file(self) -> Path:
        """Made if there is none, with a guide in its comments."""
        path = self.settings_path
        with explain_write_errors(path):
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(_SETTINGS_GUIDE)
        return path


def _about(catalog: Catalog, where: Filter, file: str | None) -> list[int]:
    numbers = catalog.select(where)
    if file is None:
        return numbers
    place = paths.resolve(file)
    knowing = [number for number, _, _ in catalog.touching(place)]
    editing = [catalog.number(edit.id) for edit in file_history(catalog, place)]
    about = set(map(catalog.top, knowing + editing))
    return [number for number in numbers if number in about]
