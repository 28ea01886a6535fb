"""Erasing chats: those forgotten, those deleted long enough ago, and those of excluded folders."""

from collections.abc import Collection
from sqlite3 import Connection

from chattrail._archive import blocklist, chat_metadata, chats, durable_tables, folders, stores
from chattrail._archive.blocklist import BlockReason
from chattrail._archive.connection import transaction, truncate_log
from chattrail._core.errors import ArchiveError
from chattrail._core.model import ChatState
from chattrail._projects.project import Project
from chattrail._query.chat_index import ChatIndex, SubagentTree
from chattrail._sources.discover import SourceConfig
from chattrail._sync import chat_writer, forks
from chattrail._sync.indexes import INDEXES
from chattrail._sync.request import expiry_time

_Erasures = dict[BlockReason | None, set[str]]
"""Chats to erase, by the reason to block them. An expired chat needs none: it is marked deleted."""


def forget(db: Connection, chat_ids: Collection[str]) -> None:
    """Erase the chats with their subagents, and keep them out for good."""
    family = SubagentTree(chats.parents(db)).family(*chat_ids)
    if not _erase(db, {BlockReason.FORGOTTEN: set(family)}):
        raise ArchiveError(
            "The chats are erased, but their text stays in the archive's log while another"
            " Chattrail process is reading it. It goes when that process has finished"
        )


def apply(db: Connection, config: SourceConfig) -> None:
    """Erase the chats that have expired or are excluded, and subagents whose parent is erased."""
    blocked = blocklist.read(db)
    deleted = chat_metadata.deleted(db)
    if not (blocked or deleted or config.settings.exclude):
        return
    expired = set(chats.deleted_before(db, expiry_time(config)))
    erasures: _Erasures = {
        None: expired,
        BlockReason.EXCLUDED: _excluded(db, config),
        BlockReason.FORGOTTEN: set(),
        BlockReason.PARENT_DELETED: set(),
    }
    parents = chats.parents(db)
    for chat_id, parent_id in parents.items():
        if parent_id in blocked:
            erasures[blocked[parent_id]].add(chat_id)
        elif parent_id in expired or (
            parent_id in deleted and chats.number_of(db, parent_id) is None
        ):
            # The parent's own mark keeps it out, but Cursor marks no subagent.
            erasures[BlockReason.PARENT_DELETED].add(chat_id)
    if any(erasures.values()):
        tree = SubagentTree(parents)
        for reason in BlockReason:
            erasures[reason] = set(tree.family(*erasures[reason]))
        _erase(db, erasures)


def _excluded(db: Connection, config: SourceConfig) -> set[str]:
    """Return the excluded chats that Cursor still has. Ours may be the others' last copy."""
    if not config.settings.exclude:
        return set()
    index = ChatIndex(db, Project((), folders.read(db), config.settings, config.machine))
    replaceable = stores.chats_with_whole_copy(db)
    return {
        row.id
        for row in index.everything.values()
        if row.state == ChatState.LIVE and row.id in replaceable and index.is_excluded(row)
    }


def _erase(db: Connection, erasures: _Erasures) -> bool:
    """Erase and block the chats. Return False if their text is still in the write-ahead log."""
    with transaction(db):
        for reason, chat_ids in erasures.items():
            for chat_id in chat_ids:
                chat_writer.erase(db, chat_id)
                durable_tables.erase(db, chat_id)
            if reason is not None:
                blocklist.add(db, chat_ids, reason)
        forks.update(db)
        for index in INDEXES:
            index.purge(db)
    return truncate_log(db)
