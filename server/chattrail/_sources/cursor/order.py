"""Which bubbles a chat shows, and in what order. Rows that it does not list were rewound."""

from itertools import count, takewhile

from chattrail._core.model import ProblemKind
from chattrail._sources.cursor.bubbles import bubble_time
from chattrail._sources.cursor.tables import Tables, objects
from chattrail._sources.toolkit.records import BadRecord, Record, mapping, mappings, number, text

CHUNKS = "composerConvHeaders:"


def bubble_prefix(chat_id: str) -> str:
    return f"bubbleId:{chat_id}:"


def header_list(chat_id: str, composer: Record, tables: Tables) -> list[Record]:
    if listed := mappings(composer, "fullConversationHeadersOnly"):
        return listed
    log, prefix = mapping(composer, "headerLog"), f"{CHUNKS}{chat_id}:"
    rows = list(tables.under(prefix))[: number(log, "chunkCount")]
    chunks = {key: objects(tables.decode_any(key, raw)) for key, raw in rows}
    if sum(map(len, chunks.values())) >= (number(log, "count") or 0):
        return [entry for chunk in chunks.values() for entry in chunk]
    torn = BadRecord(ProblemKind.BAD_RECORD, "is incomplete, so later messages are ordered by time")
    tables.report(torn, prefix)
    intact = takewhile(bool, (chunks.get(f"{prefix}{index:06}", []) for index in count()))
    listed = [entry for chunk in intact for entry in chunk]
    known = {text(entry, "bubbleId") for entry in listed}
    later = takewhile(lambda row: row["bubbleId"] not in known, rows_by_time(chat_id, tables)[::-1])
    return listed + list(later)[::-1]


def rows_by_time(chat_id: str, tables: Tables) -> list[Record]:
    """A stand-in for a header list. Rows that tie, or have no time, keep the order of writing."""
    prefix = bubble_prefix(chat_id)
    timed = []
    time = 0
    for key, raw, _ in tables.each(tables.newest(prefix, -1)[::-1]):
        bubble = tables.decode(key, raw) or {}
        time = bubble_time(bubble, {}) or time
        timed.append((time, {"bubbleId": key.removeprefix(prefix)}))
    return [listed for _, listed in sorted(timed, key=lambda pair: pair[0])]


def inherited(composer: Record) -> int:
    """How many bubbles at the start of a forked subagent are copies of its parent's."""
    origin = mapping(composer, "subagentInfo")
    forked = text(origin, "forkedFromComposerId") or text(composer, "forkedFromComposerId")
    return max(number(origin, "conversationLengthAtSpawn") or 0, 0) if forked else 0
