"""What a sync erases by itself: chats deleted long enough ago, and those of excluded folders.

`_expired` and `only_in_archive` decide which chats may go without the user's consent.
"""

from collections.abc import Collection
from sqlite3 import Connection

from chattrail._archive import (
    blocklist,
    chat_metadata,
    chats,
    contents,
    durable_tables,
    folders,
    pins,
    stores,
)
from chattrail._archive.blocklist import BlockReason
from chattrail._archive.connection import transaction, truncate_log
from chattrail._projects.project import Project
from chattrail._query.chat_index import ChatIndex, SubagentTree
from chattrail._sources.discover import SourceConfig
from chattrail._sync import chat_writer, forks
from chattrail._sync.indexes import INDEXES
from chattrail._sync.request import expiry_time

_MANY_DELETED = 5

Erasures = dict[BlockReason | None, set[str]]
"""Chats to erase, by the reason to block them. A deleted chat needs none: it has its mark."""


def apply(db: Connection, config: SourceConfig) -> None:
    """Erase the chats that have expired or are excluded, and subagents whose parent is erased."""
    blocked = blocklist.read(db)
    deleted = chat_metadata.deleted(db)
    if not (blocked or deleted or config.settings.exclude):
        return
    expired = _expired(db, config)
    erasures: Erasures = {None: expired} | {reason: set() for reason in BlockReason}
    erasures[BlockReason.EXCLUDED] = excluded(db, config)
    parents = chats.parents(db)
    for chat_id, parent_id in parents.items():
        if parent_id in blocked:
            erasures[blocked[parent_id]].add(chat_id)
        elif parent_id in expired or (
            parent_id in deleted and chats.number_of(db, parent_id) is None
        ):
            # The parent's own mark keeps it out, but Cursor marks no subagent.
            erasures[BlockReason.PARENT_DELETED].add(chat_id)
    tree = SubagentTree(parents)
    for reason in BlockReason:
        erasures[reason] = set(tree.family(*erasures[reason]))
    erasures[BlockReason.EXCLUDED] -= only_in_archive(db, erasures[BlockReason.EXCLUDED])
    if any(erasures.values()):
        erase(db, erasures)


def _expired(db: Connection, config: SourceConfig) -> set[str]:
    """Return the deleted chats whose days are up, after stopping the count for those to hold.

    Many deletions are a clean-up of Cursor that relies on our copy. They are counted while they
    wait to expire, so it does not matter over how many syncs or days they were spread.
    """
    is_many = len(chats.deleted(db)) >= _MANY_DELETED or chats.deleted(db, only_held=True)
    if is_many or config.settings.deleted_chats == "keep":
        with transaction(db):
            chats.hold_deleted(db)
    return set(chats.deleted_before(db, expiry_time(config)))


def excluded(db: Connection, config: SourceConfig) -> set[str]:
    """Return the archived chats of excluded folders, with their subagents."""
    if not config.settings.exclude:
        return set()
    index = ChatIndex(db, Project((), folders.read(db), config.settings, config.machine))
    return {row.id for row in index.everything.values() if index.is_excluded(row)}


def only_in_archive(db: Connection, chat_ids: Collection[str]) -> set[str]:
    """Return the chats that are pinned, or that no store has in full, with their relatives."""
    if not chat_ids:
        return set()
    whole = stores.chats_with_whole_copy(db) - pins.read(db).keys()
    found = {id_ for id_ in chat_ids if id_ not in whole or not _is_as_its_store_has_it(db, id_)}
    parents = {id_: parent for id_, parent in chats.parents(db).items() if parent in chat_ids}
    while above := {parents[id_] for id_ in found if id_ in parents} - found:
        found |= above
    return set(SubagentTree(parents).family(*found))


def _is_as_its_store_has_it(db: Connection, chat_id: str) -> bool:
    """Whether a chat is live, and has neither dropped messages nor any that were since trimmed."""
    last = chats.last_message_if_live(db, chat_id)
    return last is not None and not (
        contents.head(db, last[0]).trimmed
        or any(message.dropped for message in contents.messages(db, *last, lean=True))
    )


def erase(db: Connection, erasures: Erasures) -> bool:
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
            index.compact(db)
    return truncate_log(db)
