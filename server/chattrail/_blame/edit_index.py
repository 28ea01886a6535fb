"""The edit index: every edit by its file's name and its fingerprints, so blame decodes no chat."""

from collections.abc import Collection, Iterator
from sqlite3 import Connection

import orjson

from chattrail._archive.derived_index import DerivedIndex
from chattrail._blame.indexing import EditEntry, IndexedEdit, index_edits
from chattrail._core.model import Chat
from chattrail._core.text import well_formed

_COLUMNS = ", ".join(IndexedEdit._fields)
_PLACEHOLDERS = ", ".join("?" for _ in IndexedEdit._fields)


class EditIndex(DerivedIndex[EditEntry]):
    """A row in `edits` for each edit, and one in `edit_marks` for each of its fingerprints."""

    name = "edits"
    schema = (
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

    def build(self, chat: Chat) -> EditEntry:
        return index_edits(chat)

    def write(self, db: Connection, chat: int, entry: EditEntry) -> None:
        db.executemany(
            f"INSERT INTO edits (chat, marks, {_COLUMNS}) VALUES (?, ?, {_PLACEHOLDERS})",
            [(chat, _json_array(fingerprints), *edit) for edit, fingerprints in entry],
        )
        db.execute(
            """INSERT OR IGNORE INTO edit_marks
               SELECT mark.value, edits.id FROM edits, json_each(marks) AS mark WHERE chat = ?""",
            (chat,),
        )

    def erase(self, db: Connection, chat: int) -> None:
        db.execute(
            """DELETE FROM edit_marks WHERE (mark, edit) IN
               (SELECT mark.value, edits.id FROM edits, json_each(marks) AS mark WHERE chat = ?)""",
            (chat,),
        )
        db.execute("DELETE FROM edits WHERE chat = ?", (chat,))


def by_name(db: Connection, names: Collection[str]) -> Iterator[tuple[int, int, str, int]]:
    """Return the id, chat, path and time of each edit to a file with one of these names."""
    return db.execute(
        "SELECT id, chat, path, at FROM edits WHERE name IN (SELECT value FROM json_each(?))",
        (_json_array([well_formed(name) for name in names]),),
    )


def by_fingerprint(
    db: Connection, fingerprints: Collection[int]
) -> Iterator[tuple[int, str, int, int]]:
    """Return the chat, path, time and fingerprint of each edit that has one of these."""
    return db.execute(
        """SELECT chat, edits.path, at, mark FROM json_each(?) AS wanted
           CROSS JOIN edit_marks ON mark = wanted.value
           CROSS JOIN edits ON edits.id = edit""",
        (_json_array(fingerprints),),
    )


def load(db: Connection, ids: Collection[int]) -> list[tuple[int, IndexedEdit]]:
    """Return these edits, each with its chat's number, newest first."""
    rows = db.execute(
        f"""SELECT chat, {_COLUMNS} FROM edits WHERE id IN (SELECT value FROM json_each(?))""",
        (_json_array(ids),),
    )
    edits = [(row[0], IndexedEdit(*row[1:])) for row in rows]
    edits.sort(key=lambda edit: (edit[1].at, edit[0], edit[1].message, edit[1].position))
    return edits[::-1]


def _json_array(values: Collection[int] | Collection[str]) -> str:
    return orjson.dumps(list(values)).decode()
