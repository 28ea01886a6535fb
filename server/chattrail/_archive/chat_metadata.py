"""What stores say about chats. A note outlives its store: Cursor drops old lists as it updates."""

from collections.abc import Iterable
from sqlite3 import Connection

from chattrail._core import codec
from chattrail._sources.source import ChatMetadata, StoreKind

IMPORTED = 0
"""The store number of notes that came with a backup."""


def write(db: Connection, store: int, notes: Iterable[ChatMetadata]) -> list[str]:
    """Return the chats of which there is something new to say."""
    known = dict(db.execute("SELECT chat_id, data FROM notes WHERE store = ?", (store,)))
    news = [
        (note.chat_id, store, note.deleted, data)
        for note in notes
        if (data := codec.encode(note)) != known.get(note.chat_id)
    ]
    db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", news)
    return [row[0] for row in news]


def about(db: Connection, chat_id: str) -> list[ChatMetadata]:
    """The best store's first."""
    found = db.execute(
        "SELECT kind, path, data FROM notes LEFT JOIN stores ON store = number WHERE chat_id = ?",
        (chat_id,),
    )
    ranks = {kind.value: rank for rank, kind in enumerate(StoreKind)}
    ordered = sorted(found, key=lambda row: (ranks.get(row[0], len(ranks)), row[1]))
    return [codec.decode(data, ChatMetadata) for _, _, data in ordered]


def deleted(db: Connection, store: int | None = None) -> set[str]:
    found = db.execute(
        "SELECT chat_id FROM notes WHERE deleted AND store = coalesce(?, store)", (store,)
    )
    return {row[0] for row in found}


def is_deleted(db: Connection, chat_id: str) -> bool:
    found = db.execute("SELECT 1 FROM notes WHERE chat_id = ? AND deleted", (chat_id,))
    return found.fetchone() is not None


def erase(db: Connection, chat_id: str) -> None:
    """Keep nothing but the mark that it was deleted."""
    db.execute("DELETE FROM notes WHERE chat_id = ? AND NOT deleted", (chat_id,))
    mark = codec.encode(ChatMetadata(chat_id, deleted=True))
    db.execute("UPDATE notes SET data = ? WHERE chat_id = ?", (mark, chat_id))
