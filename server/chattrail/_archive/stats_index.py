"""The statistics index: each chat's counts, so that statistics need not read any message."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import NamedTuple

import orjson

from chattrail._archive import contents
from chattrail._archive.derived_index import DerivedIndex
from chattrail._core.cancel import check_cancelled
from chattrail._core.diffs import count_lines
from chattrail._core.model import Chat, EditStatus, ToolStatus
from chattrail._core.times import MINUTE
from chattrail._sources.source import ScoredCommit

# Every time zone is a whole number of these from UTC, so the counts are right in any of them.
_QUARTER_HOUR = 15 * MINUTE


class ChatStats(NamedTuple):
    """One chat's counts, without its subagents' or its dropped turns'."""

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


class StatsIndex(DerivedIndex[ChatStats]):
    name = "stats"
    schema = ("CREATE TABLE tallies (chat INTEGER PRIMARY KEY, counts BLOB NOT NULL)",)

    def build(self, chat: Chat) -> ChatStats:
        activity: Counter[int] = Counter()
        files: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        tools: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
        time = chat.created_at or chat.updated_at
        for message in chat.messages:
            if message.dropped:
                break
            time = message.timestamp or time
            if time and message.is_counted:
                activity[time - time % _QUARTER_HOUR] += 1
            if message.tool:
                tools[message.tool.name][0] += 1
                tools[message.tool.name][1] += message.tool.status is ToolStatus.FAILED
            for edit in message.edits:
                if edit.status is EditStatus.APPLIED:
                    for column, count in enumerate((1, *count_lines(edit.hunks))):
                        files[edit.path][column] += count
        agent_counted = chat.lines_added is not None or chat.lines_removed is not None
        if agent_counted:
            added, removed = chat.lines_added or 0, chat.lines_removed or 0
        else:
            added, removed = (sum(counts[column] for counts in files.values()) for column in (1, 2))
        return ChatStats(
            added, removed, agent_counted, list(activity.items()), dict(files), dict(tools)
        )

    def write(self, db: Connection, chat: int, entry: ChatStats) -> None:
        db.execute("INSERT INTO tallies VALUES (?, ?)", (chat, orjson.dumps(tuple(entry))))

    def erase(self, db: Connection, chat: int) -> None:
        db.execute("DELETE FROM tallies WHERE chat = ?", (chat,))


def read(db: Connection, chats: Collection[int]) -> dict[int, ChatStats]:
    """Return the chats' counts. A chat that a rebuild has not reached yet is counted now."""
    rows = db.execute(
        "SELECT chat, counts FROM tallies WHERE chat IN (SELECT value FROM json_each(?))",
        (orjson.dumps(list(chats)).decode(),),
    )
    counts = {chat: ChatStats(*orjson.loads(stored)) for chat, stored in rows}
    for chat in chats:
        if chat not in counts:
            check_cancelled()
            counts[chat] = StatsIndex().build(contents.whole(db, chat))
    return counts


def write_commits(db: Connection, commits: Iterable[ScoredCommit]) -> None:
    """Record how many lines of each commit Cursor attributes to an agent."""
    db.executemany("INSERT OR REPLACE INTO commits VALUES (?, ?, ?, ?, ?)", commits)


def read_commits(db: Connection) -> list[ScoredCommit]:
    return [ScoredCommit(*r) for r in db.execute("SELECT * FROM commits ORDER BY timestamp, hash")]
