"""Erasing chats: those forgotten, those deleted long enough ago, those of excluded folders."""

from collections.abc import Collection, Iterable
from sqlite3 import Connection

from chattrail._archive import blocklist, chat_metadata, chats, folders, source_copies
from chattrail._archive.blocklist import BlockReason
from chattrail._archive.connection import transaction, truncate_log
from chattrail._core.errors import ArchiveError
from chattrail._core.model import ChatState
from chattrail._projects.project import Project
from chattrail._query.chat_index import ChatIndex
from chattrail._sync import record
from chattrail._sync.indexes import INDEXES
from chattrail._sync.request import SyncRequest, expiry_time


def forget(db: Connection, chat_ids: Collection[str]) -> None:
    """Erase the chats with their subagents, and keep them out for good."""
    if not _erase(db, {BlockReason.FORGOTTEN: _with_subagents(db, chat_ids)}):
        raise ArchiveError(
            "The chats are erased, but their text stays in the archive's log while another"
            " Chattrail process is reading it. It goes when that process has finished"
        )


def apply(db: Connection, request: SyncRequest) -> None:
    """Erase whatever the settings, or a parent's fate, no longer let us keep."""
    bars = blocklist.read(db)
    deleted = chat_metadata.deleted(db)
    if not (bars or deleted or request.config.settings.exclude):
        return
    doomed: dict[BlockReason | None, set[str]] = {
        None: set(chats.deleted_before(db, expiry_time(request.config))),
        BlockReason.EXCLUDED: _excluded(db, request),
        BlockReason.FORGOTTEN: set(),
        BlockReason.PARENT_DELETED: set(),
    }
    for chat_id, parent_id in chats.parents(db).items():
        if parent_id in bars:
            doomed[bars[parent_id]].add(chat_id)
        elif parent_id in doomed[None] or (
            parent_id in deleted and chats.number_of(db, parent_id) is None
        ):
            # The parent's own mark keeps it out, but Cursor marks no subagent.
            doomed[BlockReason.PARENT_DELETED].add(chat_id)
    if any(doomed.values()):
        for bar in BlockReason:
            doomed[bar] = _with_subagents(db, doomed[bar])
        _erase(db, doomed)


def _excluded(db: Connection, request: SyncRequest) -> set[str]:
    """Only those that Cursor still has: the others are hidden, as ours may be the last copy."""
    settings, machine = request.config.settings, request.config.machine
    if not settings.exclude:
        return set()
    census = ChatIndex(db, Project((), folders.read(db), settings, machine))
    replaceable = source_copies.whole_in_readable_stores(db)
    return {
        row.id
        for row in census.everything.values()
        if row.state == ChatState.LIVE and row.id in replaceable and census.is_excluded(row)
    }


def _with_subagents(db: Connection, chat_ids: Iterable[str]) -> set[str]:
    family = set(chat_ids)
    parents = chats.parents(db)
    while more := {child for child, parent in parents.items() if parent in family} - family:
        family |= more
    return family


def _erase(db: Connection, doomed: dict[BlockReason | None, set[str]]) -> bool:
    """Whether the last trace has left our files already."""
    with transaction(db):
        for bar, chat_ids in doomed.items():
            for chat_id in chat_ids:
                record.erase(db, chat_id)
                chat_metadata.erase(db, chat_id)
            if bar is not None:
                blocklist.add(db, chat_ids, bar)
        for index in INDEXES:
            index.purge(db)
    return truncate_log(db)
