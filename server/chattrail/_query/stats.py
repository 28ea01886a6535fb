"""Counts and trends over many chats."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from chattrail._archive import commits, stats_index
from chattrail._archive.stats_index import ChatStats
from chattrail._core.diffs import count_lines
from chattrail._core.model import Chat, EditStatus, ToolStatus
from chattrail._core.times import DAY, MINUTE
from chattrail._query.results import CommitShare, Day, EditedFile, Share, Stats, ToolUse

if TYPE_CHECKING:
    from chattrail._query.catalog import Catalog

UNKNOWN = "unknown"
_MOST_FILES = 20
# Every time zone is a whole number of these from UTC, so a tally is right wherever it is read.
_QUARTER_HOUR = 15 * MINUTE


def stats(catalog: "Catalog", numbers: Sequence[int]) -> Stats:
    counts = stats_index.read(catalog.db, [n for number in numbers for n in catalog.family(number)])
    rows = [catalog.rows[number] for number in numbers]
    lines = [part for number in numbers for part in _line_counts(catalog, number, counts)]

    def shares(names: Callable[[int], Iterable[str | None]]) -> tuple[Share, ...]:
        totals = _sums(
            (name or UNKNOWN, (1, row.message_count)) for row in rows for name in names(row.number)
        )
        return tuple(Share(name, *total) for name, total in totals)

    files = _sums(
        (str(catalog.current_path(number, path) or path), total)
        for number, chat_stats in counts.items()
        for path, total in chat_stats.files.items()
    )
    tools = _sums(item for chat_stats in counts.values() for item in chat_stats.tools.items())
    return Stats(
        chats=len(rows),
        messages=sum(row.message_count for row in rows),
        lines_added=sum(chat_stats.lines_added for chat_stats in lines),
        lines_removed=sum(chat_stats.lines_removed for chat_stats in lines),
        days=_days(catalog, numbers, counts),
        projects=shares(lambda number: list(map(str, catalog.roots(number))) or [UNKNOWN]),
        models=shares(lambda number: [catalog.rows[number].model]),
        modes=shares(lambda number: [catalog.rows[number].mode]),
        files=tuple(EditedFile(path, *total) for path, total in files[:_MOST_FILES]),
        tools=tuple(ToolUse(name, *total) for name, total in tools),
        commits=_commit_share(catalog, numbers),
    )


def chat_stats(chat: Chat) -> ChatStats:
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
            counts = tools[message.tool.name]
            counts[0] += 1
            counts[1] += message.tool.status is ToolStatus.FAILED
        for edit in message.edits:
            if edit.status is EditStatus.APPLIED:
                added, removed = count_lines(edit.hunks)
                counts = files[edit.path]
                counts[0] += 1
                counts[1] += added
                counts[2] += removed
    agent_counted = chat.lines_added is not None or chat.lines_removed is not None
    if agent_counted:
        added, removed = chat.lines_added or 0, chat.lines_removed or 0
    else:
        added, removed = (sum(counts[column] for counts in files.values()) for column in (1, 2))
    return ChatStats(
        added, removed, agent_counted, list(activity.items()), dict(files), dict(tools)
    )


def _line_counts(
    catalog: "Catalog", number: int, counts: dict[int, ChatStats]
) -> Iterator[ChatStats]:
    """An agent's own total is taken to cover its subagents, so that no line counts twice."""
    yield counts[number]
    if not counts[number].agent_counted:
        for child in catalog.children(number):
            yield from _line_counts(catalog, child, counts)


def _sums(items: Iterable[tuple[str, Sequence[int]]]) -> list[tuple[str, list[int]]]:
    """Add up the rows of each name, column by column. The largest come first."""
    rows = defaultdict(list)
    for name, row in items:
        rows[name].append(row)
    totals = [(name, list(map(sum, zip(*rows[name], strict=True)))) for name in sorted(rows)]
    return sorted(totals, key=lambda total: total[1], reverse=True)


def _days(
    catalog: "Catalog", numbers: Sequence[int], counts: dict[int, ChatStats]
) -> tuple[Day, ...]:
    starts = (catalog.rows[n].created_at or catalog.rows[n].updated_at for n in numbers)
    chats = Counter(_local_date(start) for start in starts if start)
    messages: Counter[str] = Counter()
    for number in numbers:
        for time, count in counts[number].activity:
            messages[_local_date(time)] += count
    return tuple(Day(date, chats[date], messages[date]) for date in sorted(chats | messages))


def _local_date(ms: int) -> str:
    return datetime.fromtimestamp(ms // 1000, UTC).astimezone().date().isoformat()


def _commit_share(catalog: "Catalog", numbers: Sequence[int]) -> CommitShare | None:
    scored = commits.read(catalog.db)
    if len(numbers) < sum(row.parent is None for row in catalog.rows.values()):
        rows = [catalog.rows[number] for number in numbers]
        times = [time for row in rows for time in (row.created_at, row.updated_at) if time]
        first, last = min(times, default=0), max(times, default=0) + DAY
        scored = [commit for commit in scored if first <= (commit.timestamp or -1) <= last]
    if not scored:
        return None
    added = sum(commit.lines_added for commit in scored)
    return CommitShare(len(scored), added, sum(commit.ai_lines_added for commit in scored))
