"""The `pins` table: the chats that the user pinned, each with an optional note.

A pin names its chat by id, so it holds while the chat is read again, or is out of the archive.
"""

from sqlite3 import Connection

Pins = dict[str, str | None]
"""The note of each pinned chat, by its id."""


def read(db: Connection) -> Pins:
    return dict(db.execute("SELECT chat_id, note FROM pins"))


def note_of(db: Connection, number: int) -> str | None:
    query = "SELECT note FROM chats JOIN pins ON chat_id = id WHERE number = ?"
    row = db.execute(query, (number,)).fetchone()
    return None if row is None else row[0]


def write(db: Connection, chat_id: str, note: str | None) -> None:
    db.execute("INSERT OR REPLACE INTO pins VALUES (?, ?)", (chat_id, note))


def erase(db: Connection, chat_id: str) -> None:
    db.execute("DELETE FROM pins WHERE chat_id = ?", (chat_id,))
