"""The `commits` table: how many lines of each commit Cursor attributes to an agent."""

from collections.abc import Iterable
from sqlite3 import Connection

from chattrail._sources.source import ScoredCommit


def write(db: Connection, commits: Iterable[ScoredCommit]) -> None:
    db.executemany("INSERT OR REPLACE INTO commits VALUES (?, ?, ?, ?, ?)", commits)


def read(db: Connection) -> list[ScoredCommit]:
    return list(
        map(ScoredCommit._make, db.execute("SELECT * FROM commits ORDER BY timestamp, hash"))
    )
