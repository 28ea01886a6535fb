"""Pinning and unpinning a chat."""

from sqlite3 import Connection

from chattrail._archive import chats, pins, search_index
from chattrail._archive.connection import transaction
from chattrail._core.errors import UsageError
from chattrail._core.text import printable, well_formed

_LONGEST_NOTE = 2000


def pin(db: Connection, chat_id: str, note: str | None) -> None:
    """Pin a chat. Without a note it keeps the one that it has, and an empty note removes that."""
    if note is not None and len(note) > _LONGEST_NOTE:
        raise UsageError(f"A note may have at most {_LONGEST_NOTE:,} characters, not {len(note):,}")
    with transaction(db):
        text = pins.read(db).get(chat_id) if note is None else printable(well_formed(note)).strip()
        pins.write(db, chat_id, text or None)
        search_index.refresh_note(db, chat_id)


def unpin(db: Connection, chat_id: str, now: int) -> None:
    """Remove a pin and its note. If the chat was deleted in Cursor, its days start anew."""
    with transaction(db):
        if chat_id in pins.read(db):
            pins.erase(db, chat_id)
            search_index.refresh_note(db, chat_id)
            chats.restart_expiry(db, chat_id, now)
