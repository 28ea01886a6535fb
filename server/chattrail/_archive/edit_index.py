"""Every edit by its file and by marks of its text, so that blame decodes no chat."""

from collections.abc import Collection, Iterator
from sqlite3 import Connection
from typing import NamedTuple

import orjson

SCHEMA = (
    """CREATE TABLE edits (
        id INTEGER PRIMARY KEY,
        chat INTEGER NOT NULL,
        message INTEGER NOT NULL,
        position INTEGER NOT NULL,
        path TEXT NOT NULL,
        name TEXT NOT NULL,
        at INTEGER NOT NULL,
        timestamp INTEGER,
        action TEXT NOT NULL,
        status TEXT NOT NULL,
        basis INTEGER NOT NULL,
        added INTEGER NOT NULL,
        removed INTEGER NOT NULL,
        hunks BLOB,
        marks TEXT NOT NULL
    )""",
    "CREATE INDEX edits_by_name ON edits (name)",
    "CREATE INDEX edits_by_chat ON edits (chat)",
    """CREATE TABLE edit_marks (
        mark INTEGER NOT NULL,
        edit INTEGER NOT NULL,
        PRIMARY KEY (mark, edit)
    ) WITHOUT ROWID""",
)
_FIELDS = (
    "message, position, path, name, at, timestamp, action, status, basis, added, removed, hunks"
)


class EditRow(NamedTuple):
    """A tuple, since thousands of them are pickled, bound and hashed."""

    message: int
    position: int
    """Its place among the edits of the message."""
    path: str
    name: str
    """`_paths.file_name` of the path."""
    at: int
    """A time by which to order edits, estimated where `timestamp` is unknown."""
    timestamp: int | None
    action: str
    status: str
    basis: int
    added: int
    removed: int
    hunks: bytes | None
    """None unless the edit was applied and its text is known."""


EditEntry = list[tuple[EditRow, str]]
"""A chat's edits, each with its marks as a JSON array."""


def write(db: Connection, chat: int, entry: EditEntry) -> None:
    if not entry:
        return
    db.executemany(
        f"INSERT INTO edits (chat, {_FIELDS}, marks) VALUES (?{', ?' * 13})",
        [(chat, *row, marks) for row, marks in entry],
    )
    db.execute(
        """INSERT OR IGNORE INTO edit_marks
           SELECT mark.value, edits.id FROM edits, json_each(marks) AS mark WHERE chat = ?""",
        (chat,),
    )


def erase(db: Connection, chat: int) -> None:
    db.execute(
        """DELETE FROM edit_marks WHERE (mark, edit) IN
           (SELECT mark.value, edits.id FROM edits, json_each(marks) AS mark WHERE chat = ?)""",
        (chat,),
    )
    db.execute("DELETE FROM edits WHERE chat = ?", (chat,))


def by_name(db: Connection, names: Collection[str]) -> Iterator[tuple[int, int, str, int]]:
    """The id, chat, path and time of each edit to a file with one of these names."""
    return db.execute(
        "SELECT id, chat, path, at FROM edits WHERE name IN (SELECT value FROM json_each(?))",
        (_array([name.encode(errors="replace").decode() for name in names]),),
    )


def by_fingerprint(db: Connection, marks: Collection[int]) -> Iterator[tuple[int, str, int, int]]:
    """The chat, path and time of each edit that has one of these marks, and that mark."""
    return db.execute(
        """SELECT chat, edits.path, at, mark FROM json_each(?) AS wanted
           CROSS JOIN edit_marks ON mark = wanted.value
           CROSS JOIN edits ON edits.id = edit""",
        (_array(marks),),
    )


def load(db: Connection, ids: Collection[int]) -> list[tuple[int, EditRow]]:
    """These edits with their chats, newest first."""
    rows = db.execute(
        f"""SELECT chat, {_FIELDS} FROM edits WHERE id IN (SELECT value FROM json_each(?))""",
        (_array(ids),),
    )
    edits = [(row[0], EditRow(*row[1:])) for row in rows]
    edits.sort(key=lambda edit: (edit[1].at, edit[0], edit[1].message, edit[1].position))
    return edits[::-1]


def _array(values: Collection[int] | Collection[str]) -> str:
    return orjson.dumps(list(values)).decode()
