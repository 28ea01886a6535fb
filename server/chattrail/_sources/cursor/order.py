"""Which bubbles a chat shows, and in what order. Rows that it does not list were rewound."""

from chattrail._sources.cursor.bubbles import bubble_time
from chattrail._sources.cursor.tables import Tables, objects
from chattrail._sources.records import Record, mapping, mappings, number, text

CHUNKS = "composerConvHeaders:"


def bubble_prefix(chat_id: str) -> str:
    return f"bubbleId:{chat_id}:"


def header_list(chat_id: str, composer: Record, tables: Tables) -> list[Record] | None:
    """None when its chunks do not add up: they are damaged, or Cursor is just writing them."""
    if listed := mappings(composer, "fullConversationHeadersOnly"):
        return listed
    log = mapping(composer, "headerLog")
    chunks = list(tables.under(f"{CHUNKS}{chat_id}:"))[: number(log, "chunkCount")]
    for key, raw in chunks:
        listed += objects(tables.decode_any(key, raw))
    return listed if len(listed) >= (number(log, "count") or 0) else None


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
