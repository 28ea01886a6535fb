"""Every chat's row and project, worked out once for a revision of the archive."""

from collections.abc import Sequence
from sqlite3 import Connection

from chattrail._archive import chats, files, folders, meta
from chattrail._archive.chats import ChatRow
from chattrail._core.machine import Machine
from chattrail._core.model import ChatState, FileAction
from chattrail._core.paths import Location
from chattrail._core.settings import Settings
from chattrail._projects.assign import Assignment
from chattrail._projects.clues import FOLDER_EVIDENCE
from chattrail._projects.project import Project
from chattrail._sources.source import StoreKind

_PASSING = (FileAction.READ, FileAction.MENTIONED)
_OTHER_AGENTS = {kind.value for kind in StoreKind if kind.is_other_agent}


def load_chat_index(
    db: Connection,
    asked: Sequence[Location],
    settings: Settings,
    machine: Machine,
    last: "ChatIndex | None",
) -> "ChatIndex":
    """Reuse as much of the last census of the same folders as still holds."""
    project = last.project if last and last.project.settings == settings else None
    if last and project and last.revision == meta.revision(db):
        return last
    known = folders.read(db)
    if project is None or project.known != known:
        project = Project(asked, known, settings, machine)
    return ChatIndex(db, project)


class ChatIndex:
    """Nothing in it changes once it is built, so requests on any thread may share it."""

    def __init__(self, db: Connection, project: Project) -> None:
        self.revision = meta.revision(db)
        self.project = project
        self.everything = _without_cycles(chats.rows(db))
        """Newest first, the chats of excluded folders included."""
        verdicts = {row.clues: project.assign(row.clues) for row in self.everything.values()}
        self._excluded = {clues for clues, verdict in verdicts.items() if project.excludes(verdict)}
        owned = {clues for clues, verdict in verdicts.items() if project.owns(verdict)}
        around = {clues for clues, verdict in verdicts.items() if project.is_part_of(verdict)}
        turned_off = () if project.settings.other_agents else _OTHER_AGENTS

        self.rows: dict[int, ChatRow] = {}
        self.undeleted: dict[int, ChatRow] = {}
        self.here: dict[int, None] = {}
        """The project's top-level chats, as an ordered set."""
        for number, row in self.everything.items():
            if row.source in turned_off or (self._excluded and self.is_excluded(row)):
                continue
            self.rows[number] = row
            if all(member.state != ChatState.DELETED for member in self.lineage(row)):
                self.undeleted[number] = row
            if row.parent is None and (
                row.clues in owned or (row.clues in around and self._worked_here(db, number))
            ):
                self.here[number] = None
        self.numbers = {row.id: number for number, row in self.rows.items()}

    def is_excluded(self, row: ChatRow) -> bool:
        return any(member.clues in self._excluded for member in self.lineage(row))

    def lineage(self, row: ChatRow) -> list[ChatRow]:
        """The chat, then its parent, and so on up."""
        line = [row]
        while (parent := line[-1].parent) is not None:
            line.append(self.everything[parent])
        return line

    def top(self, number: int) -> int:
        row = self.everything[number]
        return number if row.parent is None else self.lineage(row)[-1].number

    def assignment(self, number: int) -> Assignment:
        """A subagent that names no folder of its own is in its parent's."""
        own = self.project.assign(self.everything[number].clues)
        if own.evidence in FOLDER_EVIDENCE:
            return own
        inherited = self.project.assign(self.everything[self.top(number)].clues)
        return inherited if inherited.folders else own

    def _worked_here(self, db: Connection, number: int) -> bool:
        assignment = self.assignment(number)
        places = (
            self.project.current_path(assignment, path)
            for path, action in files.of_chat(db, number)
            if action not in _PASSING
        )
        return any(place and self.project.holds(place) for place in places)


def _without_cycles(rows: dict[int, ChatRow]) -> dict[int, ChatRow]:
    """Chats that name each other as parents would all be hidden: the first becomes top-level."""
    for number, row in rows.items():
        seen = set()
        parent = row.parent
        while parent is not None and parent != number and parent not in seen:
            seen.add(parent)
            parent = rows[parent].parent
        if parent == number:
            rows[number] = row._replace(parent=None)
    return rows
