"""Each chat's counts, kept so that statistics need not read any message."""

from collections.abc import Collection
from sqlite3 import Connection
from typing import NamedTuple

import orjson

SCHEMA = ("CREATE TABLE tallies (chat INTEGER PRIMARY KEY, counts BLOB NOT NULL)",)


class ChatStats(NamedTuple):
    lines_added: int
    lines_removed: int
    agent_counted: bool
    """The lines are the agent's own totals, not the sum of the edits."""
    activity: list[tuple[int, int]]
    """A time, and the number of prompts and replies in the quarter of an hour from then."""
    files: dict[str, list[int]]
    """For each path: edits, lines added and lines removed."""
    tools: dict[str, list[int]]
    """For each tool: calls and failures."""


def write(db: Connection, chat: int, entry: ChatStats) -> None:
    db.execute("INSERT OR REPLACE INTO tallies VALUES (?, ?)", (chat, orjson.dumps(tuple(entry))))


def erase(db: Connection, chat: int) -> None:
    db.execute("DELETE FROM tallies WHERE chat = ?", (chat,))


def read(db: Connection, chats: Collection[int]) -> dict[int, ChatStats]:
    rows = db.execute(
        "SELECT chat, counts FROM tallies WHERE chat IN (SELECT value FROM json_each(?))",
        (orjson.dumps(list(chats)).decode(),),
    )
    return {chat: ChatStats(*orjson.loads(counts)) for chat, counts in rows}
