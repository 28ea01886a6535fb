"""The archive as seen from one project. Every query starts here."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection

from attrs import evolve

from chattrail._archive import chat_metadata, contents, files
from chattrail._archive.chats import ChatRow
from chattrail._core import paths
from chattrail._core.errors import UnknownChatError, UsageError
from chattrail._core.model import Chat, ChatState, FileAction, Message
from chattrail._core.paths import Location
from chattrail._core.text import is_well_formed
from chattrail._projects import clues
from chattrail._projects.assign import Assignment
from chattrail._query.chat_index import ChatIndex
from chattrail._query.results import ChatSummary, Filter


class Catalog:
    """Lives for one request. Inside it a chat is a number; ids are for the outside."""

    def __init__(self, db: Connection, census: ChatIndex, *, deleted: bool = False) -> None:
        self.db = db
        self.settings = census.project.settings
        self.machine = census.project.machine
        self.revision = census.revision
        self.project = census.project
        self.folders = census.project.folders
        self.rows: dict[int, ChatRow] = census.rows if deleted else census.undeleted
        """Every chat that may be shown, subagents included, newest first."""
        self._census = census

    def number(self, id_or_prefix: str) -> int:
        if (exact := self._census.numbers.get(id_or_prefix)) in self.rows and exact is not None:
            return exact
        found = [row for row in self.rows.values() if row.id.startswith(id_or_prefix)]
        if len(found) == 1 and id_or_prefix and exact is None:
            return found[0].number
        if exact is not None:
            raise UnknownChatError(f"Chat {id_or_prefix} was deleted in Cursor (see --deleted)")
        if not found or not id_or_prefix:
            raise UnknownChatError(f"No chat has the id {id_or_prefix!r}")
        some = ", ".join(row.id for row in found[:3]) + (", ..." if len(found) > 3 else "")
        raise UnknownChatError(
            f"{id_or_prefix!r} is ambiguous: it begins {len(found)} ids ({some})"
        )

    def any_id(self, id_or_prefix: str) -> str:
        """Its whole id also reaches a chat that the settings hide, which can thus be forgotten."""
        if any(row.id == id_or_prefix for row in self._census.everything.values()):
            return id_or_prefix
        return self.rows[self.number(id_or_prefix)].id

    def select(self, chosen: Filter) -> list[int]:
        """Top-level chats, newest first. `contains` is left to the search."""
        scoped = self.folders and not chosen.everywhere
        numbers = self._census.here if scoped else self.rows
        rows = [self.rows[n] for n in numbers if n in self.rows and self.rows[n].parent is None]
        if (since := chosen.since) is not None:
            rows = [r for r in rows if (at := r.updated_at or r.created_at) and at >= since]
        if (until := chosen.until) is not None:
            rows = [r for r in rows if (at := r.created_at or r.updated_at) and at <= until]
        if chosen.file is not None:
            about = {self.top(number) for number in self._about(chosen.file)}
            rows = [row for row in rows if row.number in about]
        return [row.number for row in rows]

    def summary(self, number: int) -> ChatSummary:
        row = self.rows[number]
        assignment = self.assignment(number)
        return ChatSummary(
            id=row.id,
            title=row.title,
            created_at=row.created_at,
            updated_at=row.updated_at,
            message_count=row.message_count,
            workspaces=tuple(map(str, self.roots(number))),
            source=row.source,
            archived=bool(row.archived),
            state=ChatState(row.state),
            agent=row.agent,
            model=row.model,
            mode=row.mode,
            status=row.status,
            branch=row.branch,
            parent_id=row.parent_id,
            prompts_only=bool(row.prompts_only),
            length=row.length,
            here=self.is_here(number),
            reason=assignment.reason,
            worktree=assignment.worktree,
        )

    def is_here(self, number: int) -> bool:
        return self.top(number) in self._census.here

    def top(self, number: int) -> int:
        """The chat that a subagent is shown in; any other chat itself."""
        return self._census.top(number)

    def children(self, number: int) -> list[int]:
        """Its subagents, oldest first."""
        return self._children.get(number, [])

    def family(self, number: int) -> list[int]:
        """The chat, then its subagents and theirs."""
        family = [number]
        for member in family:
            family += self.children(member)
        return family

    def chat(self, number: int) -> Chat:
        return evolve(self.head(number), messages=tuple(contents.messages(self.db, number)))

    def head(self, number: int) -> Chat:
        """The chat without its messages."""
        row = self.rows[number]
        head = clues.with_metadata(
            contents.head(self.db, number), chat_metadata.about(self.db, row.id)
        )
        return evolve(head, title=row.title)

    def messages(
        self, number: int, start: int = 0, stop: int | None = None, *, lean: bool = False
    ) -> list[Message]:
        """`lean` leaves out tool output, thinking, and the whole files that edits left."""
        return contents.messages(self.db, number, start, stop, lean=lean)

    def assignment(self, number: int) -> Assignment:
        return self._census.assignment(number)

    def roots(self, number: int) -> list[Location]:
        """Its folders, where they are today."""
        return [self.project.as_opened(folder) for folder in self.assignment(number).folders]

    def current_path(self, number: int, path: str) -> Location | None:
        """Where one of its paths leads in today's folders. Git's renames are not followed."""
        return self.project.current_path(self.assignment(number), path)

    def local_path(self, file: Location) -> Path | None:
        """The path by which to read a file that a chat names, or None if we cannot or must not."""
        # On Windows, merely looking for `\\host\share` signs in to that host.
        is_foreign_share = file.path.startswith("//") and not self.project.holds(file)
        return None if is_foreign_share else file.local

    def exists(self, file: Location) -> bool | None:
        """Whether the file is there, or None when this process cannot tell."""
        if (path := self.local_path(file)) is not None:
            return os.path.exists(path)
        return None if file.authority or file.local else False

    def touching(self, file: Location) -> list[tuple[int, str, FileAction]]:
        """The chats that know this file, each with the path it used and the most it did."""
        wanted = self.project.as_opened(self.project.aliases.canonical(file))
        return [
            (number, path, action)
            for number, path, action in files.named(self.db, file.name)
            if number in self.rows and self.current_path(number, path) == wanted
        ]

    def _about(self, file: str) -> Iterable[int]:
        """A relative path is taken from the working directory, or else as a path's end."""
        if not is_well_formed(file):
            raise UsageError(f"The file name {file!r} is not valid UTF-8")
        if found := self.touching(paths.resolve(file)):
            return (number for number, _, _ in found)
        if paths.parse(file) is not None:
            return ()
        tail = "/" + file.replace("\\", "/").removeprefix("./")
        return (
            number
            for number, path, _ in files.named(self.db, file)
            if number in self.rows and ("/" + path.replace("\\", "/")).endswith(tail)
        )

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        subagents = [row for row in self.rows.values() if row.parent is not None]
        for row in sorted(subagents, key=lambda row: (row.created_at or 0, row.id)):
            children.setdefault(row.parent or 0, []).append(row.number)
        return children
