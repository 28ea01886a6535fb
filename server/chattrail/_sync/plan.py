"""The first half of a sync: list the changed stores, and work out which chats to read."""

from collections.abc import Iterable, Mapping
from functools import cache
from sqlite3 import Connection

from chattrail._archive import (
    blocklist,
    chat_metadata,
    chats,
    commits,
    folders,
    problems,
    source_copies,
    stores,
)
from chattrail._archive.connection import transaction
from chattrail._core.machine import Machine
from chattrail._core.model import Clue, ProblemKind
from chattrail._projects import clues as clue_sets
from chattrail._projects.project import Project
from chattrail._sources.registry import scan_store
from chattrail._sources.source import ChatMetadata, ScanResult, Store, StoreKind
from chattrail._sync import states
from chattrail._sync.jobs import Copy, Job

PASSING = (ProblemKind.BUSY, ProblemKind.FORBIDDEN)
"""Problems that can end without the store's files changing, so the store is tried every time."""


class Survey:
    def __init__(self, db: Connection, changed: Mapping[Store, str], machine: Machine) -> None:
        self._db = db
        self._now = machine.now()
        self._barred = blocklist.read(db)
        self._copies: dict[str, list[Copy]] = {}
        self._recency: dict[str, int] = {}
        self._clues: dict[str, tuple[Clue, ...]] = {}
        self.stamps: dict[int, str | None] = {}
        """By store number, to be saved once all the chats have been read."""
        self.restated: set[str] = set()
        """Chats that went missing, came back or were deleted."""

        ranks = list(StoreKind)
        ordered = sorted(changed, key=lambda store: (ranks.index(store.kind), store.path))
        scans = {
            store: ScanResult() if changed[store] == stores.GONE else scan_store(store, machine)
            for store in ordered
        }
        with transaction(db):
            affected = set[str]()
            for store, scan in scans.items():
                affected |= self._record(store, scan, changed[store])
            self.restated = {id_ for id_ in affected if states.refresh(db, id_, self._now)}

    def jobs(self, project: Project) -> list[Job]:
        """The project's chats first, and the newest first."""
        stale = set(chats.stale(self._db))

        @cache
        def is_here(clues: tuple[Clue, ...]) -> bool:
            return project.owns(project.assign(clue_sets.encode(clue_sets.deciding(clues))))

        def urgency(chat_id: str) -> tuple[bool, int, str]:
            here = bool(project.folders) and is_here(self._clues.get(chat_id, ()))
            return not here, -self._recency.get(chat_id, 0), chat_id

        deleted = chat_metadata.deleted(self._db)
        jobs = []
        for chat_id in sorted(stale | self._copies.keys(), key=urgency):
            copies = self._copies.get(chat_id, [])
            if chat_id in deleted:
                in_use = [copy for copy in copies if copy.store.kind is StoreKind.GLOBAL_DB]
                if not in_use and chats.number_of(self._db, chat_id) is None:
                    jobs.append(Job(chat_id, tuple(copies), deleted=True))
                    continue
                copies = in_use
            if copies or chat_id in stale:
                jobs.append(Job(chat_id, tuple(copies), chat_id in stale))
        return jobs

    def _record(self, store: Store, scan: ScanResult, stamp: str) -> set[str]:
        """Return the chats whose state may have changed."""
        db = self._db
        number = stores.number_of(db, store)
        # Until its chats are in, the store must not pass for read, whatever its files do.
        stores.set_stamp(db, number, None)
        self.stamps[number] = None if any(p.kind in PASSING for p in scan.problems) else stamp
        problems.replace(db, number, problems.WHOLE_STORE, scan.problems)
        folders.add(db, map(folders.Folder, scan.folders))
        commits.write(db, scan.commits)

        seen = source_copies.in_store(db, number)
        for chat_id, fingerprint, recency in scan.entries:
            last = seen.pop(chat_id, None)
            same = last is not None and f"{last.fingerprint}+".startswith(f"{fingerprint}+")
            if chat_id not in self._barred and not (last and same and not last.stale):
                whole = bool(last and last.whole)
                copy = Copy(store, number, fingerprint, whole, same and whole)
                self._copies.setdefault(chat_id, []).append(copy)
                self._recency.setdefault(chat_id, recency)
        if store.kind is StoreKind.GLOBAL_DB:
            # That another machine deleted a chat says nothing once this one is seen to use it.
            in_use = chat_metadata.deleted(db, chat_metadata.IMPORTED) & {
                entry.id for entry in scan.entries
            }
            chat_metadata.write(db, chat_metadata.IMPORTED, map(ChatMetadata, in_use))
        lost = set(seen) if scan.complete else set()
        source_copies.remove(db, number, lost)
        for chat_id in lost:
            problems.replace(db, number, chat_id, ())
        return lost | set(self._record_notes(number, scan))

    def _record_notes(self, store: int, scan: ScanResult) -> list[str]:
        db = self._db
        said = {note.chat_id: note for note in scan.metadata if note.chat_id not in self._barred}
        for chat_id in chat_metadata.deleted(db, store) & {entry.id for entry in scan.entries}:
            said.setdefault(chat_id, ChatMetadata(chat_id))
        deleted = chat_metadata.deleted(db) | {id_ for id_, note in said.items() if note.deleted}
        for chat_id in deleted & said.keys() - {entry.id for entry in scan.entries}:
            if chats.number_of(db, chat_id) is None:
                # An old list may still hold its title, which must not outlast the chat.
                said[chat_id] = ChatMetadata(chat_id, deleted=said[chat_id].deleted)

        news = chat_metadata.write(db, store, said.values())
        chats.mark_stale(db, news)
        for chat_id in news:
            self._clues[chat_id] = self._clues.get(chat_id, ()) + said[chat_id].clues
        folders.add(db, map(folders.Folder, _folders_in(said[chat_id] for chat_id in news)))
        return [chat_id for chat_id in news if chats.number_of(db, chat_id) is not None]


def _folders_in(said: Iterable[ChatMetadata]) -> set[str]:
    distinct = {note.clues for note in said}
    return {one for clues in distinct for one in clue_sets.folders(clue_sets.deciding(clues))}
