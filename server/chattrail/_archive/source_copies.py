"""Which store holds which chat, and with what fingerprint."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from chattrail._sources.source import StoreKind


class SourceCopy(NamedTuple):
    fingerprint: str
    whole: bool
    """The store's copy lacks nothing that ours has."""
    stale: bool = False
    """To be read again, whatever its fingerprint."""


def in_store(db: Connection, store: int) -> dict[str, SourceCopy]:
    found = db.execute(
        "SELECT chat_id, fingerprint, whole, stale FROM sightings WHERE store = ?", (store,)
    )
    return {row[0]: SourceCopy._make(row[1:]) for row in found}


def write(db: Connection, chat_id: str, store: int, sighting: SourceCopy) -> None:
    db.execute(
        "INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?)", (chat_id, store, *sighting)
    )


def remove(db: Connection, store: int, chat_ids: Iterable[str]) -> None:
    db.executemany(
        "DELETE FROM sightings WHERE chat_id = ? AND store = ?", ((id_, store) for id_ in chat_ids)
    )


def outdate(db: Connection, chat_id: str) -> None:
    """Ours has moved on, so no copy seen before is whole."""
    db.execute("UPDATE sightings SET whole = 0 WHERE chat_id = ?", (chat_id,))


def whole_in(db: Connection, chat_id: str) -> list[StoreKind]:
    found = db.execute(
        "SELECT kind FROM sightings JOIN stores ON store = number WHERE chat_id = ? AND whole",
        (chat_id,),
    )
    return [StoreKind(row[0]) for row in found]


def whole_in_readable_stores(db: Connection) -> set[str]:
    """Leaves out stores that could not be listed, as their sightings may no longer hold."""
    found = db.execute(
        "SELECT chat_id FROM sightings WHERE whole AND store NOT IN"
        " (SELECT store FROM problems WHERE chat_id = '' AND record = '')"
    )
    return {row[0] for row in found}


def mark_all_stale(db: Connection) -> None:
    db.execute("UPDATE sightings SET stale = 1")


def mark_unarchived_stale(db: Connection) -> None:
    db.execute("UPDATE sightings SET stale = 1 WHERE chat_id NOT IN (SELECT id FROM chats)")


def reread(db: Connection, chat_id: str) -> None:
    """Ours changed without a sync, so the next one must judge each copy afresh."""
    db.execute("UPDATE sightings SET whole = 0, stale = 1 WHERE chat_id = ?", (chat_id,))
    db.execute(
        "UPDATE stores SET stamp = NULL"
        " WHERE number IN (SELECT store FROM sightings WHERE chat_id = ?)",
        (chat_id,),
    )
