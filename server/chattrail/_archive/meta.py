"""The `meta` table: single values about the archive, such as its revision and reader version."""

from sqlite3 import Connection
from typing import NamedTuple


class Revision(NamedTuple):
    """Identifies a state of the archive. It differs after every write, and after a recovery."""

    identity: str
    number: int

    def follows(self, other: "Revision") -> bool:
        """Whether it is the same state of the same archive, or a later one."""
        return self.identity == other.identity and self.number >= other.number


def revision(db: Connection) -> Revision:
    return Revision(get(db, "identity") or "", int(get(db, "revision") or 0))


def get(db: Connection, key: str) -> str | None:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return None if row is None else str(row[0])


def put(db: Connection, key: str, value: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))
