"""The records and stores that a sync skipped, each kept until it is read again."""

from collections.abc import Iterable
from sqlite3 import Connection

from chattrail._core.model import Problem, ProblemKind

WHOLE_STORE = ""
"""In place of a chat's id, for a problem that belongs to no one chat."""


def replace(db: Connection, store: int, chat_id: str, problems: Iterable[Problem]) -> None:
    """Replace the problems recorded for one chat of one store."""
    db.execute("DELETE FROM problems WHERE store = ? AND chat_id = ?", (store, chat_id))
    db.executemany(
        "INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            (store, chat_id, one.kind.value, one.path, one.reason, one.record, one.hint)
            for one in problems
        ),
    )


def standing(db: Connection) -> list[Problem]:
    """Return every recorded problem, except those of a kind that only a later release knows."""
    # One damaged file may be several stores, each with the same complaint.
    found = db.execute(
        "SELECT DISTINCT kind, path, reason, record, hint FROM problems ORDER BY path, record"
    )
    return [
        Problem(ProblemKind(kind), *rest) for kind, *rest in found if kind in tuple(ProblemKind)
    ]
