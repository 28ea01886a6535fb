"""Questions to the search index. Keys are letters and digits, and every list of ids ascends."""

from collections.abc import Iterable
from sqlite3 import Connection

import orjson

from chattrail._archive.compression import decompress
from chattrail._archive.search_index import DROPPED, Field, Passage, field_of, id_range

_LAST_CHARACTER = "\U0010ffff"


def with_any(db: Connection, keys: Iterable[str]) -> list[int]:
    return _matching(db, "search_keys", " OR ".join(f'"{key}"' for key in keys))


def with_all(db: Connection, keys: Iterable[str]) -> list[int]:
    return _matching(db, "search_keys", " AND ".join(f'"{key}"' for key in keys))


def leads_with_prefix(db: Connection, prefix: str) -> list[int]:
    """The titles and prompts with a key that begins so."""
    return _matching(db, "search_leads", f'"{prefix}"*')


def with_prefix(db: Connection, prefix: str, most: int) -> set[int] | None:
    """The passages with a key that begins so, or None if it takes `most` postings to tell."""
    ids: list[int] = orjson.loads(
        db.execute(
            "SELECT json_group_array(doc) FROM"
            " (SELECT doc FROM search_postings WHERE term >= ? AND term <= ? LIMIT ?)",
            (prefix, prefix + _LAST_CHARACTER, most),
        ).fetchone()[0]
    )
    return set(ids) if len(ids) < most else None


def keys_with_prefix(db: Connection, prefix: str, lengths: range) -> dict[str, int]:
    """Each with the number of passages that have it."""
    found = db.execute(
        "SELECT term, doc FROM search_vocabulary"
        " WHERE term >= ? AND term <= ? AND length(term) BETWEEN ? AND ?",
        (prefix, prefix + _LAST_CHARACTER, lengths[0], lengths[-1]),
    )
    return dict(found)


def keys_among(db: Connection, keys: Iterable[str]) -> dict[str, int]:
    """Each with the number of passages that have it."""
    found = db.execute(
        "SELECT term, doc FROM json_each(?) CROSS JOIN search_vocabulary ON term = value",
        (orjson.dumps(list(keys)).decode(),),
    )
    return dict(found)


def passage_ids(db: Connection, chat: int) -> list[int]:
    query = "SELECT id FROM search_passages WHERE id BETWEEN ? AND ? ORDER BY id"
    return [row[0] for row in db.execute(query, id_range(chat))]


def passage(db: Connection, passage_id: int) -> Passage:
    row = db.execute("SELECT text FROM search_passages WHERE id = ?", (passage_id,)).fetchone()
    positions, _, text = decompress(row and row[0]).partition(b"\n")
    field, dropped = Field(field_of(passage_id)), bool(passage_id & DROPPED)
    return Passage(field, dropped, orjson.loads(positions), text.decode())


def subagent_call(db: Connection, chat: int, subagent_id: str) -> int | None:
    """The position of the message that started a subagent."""
    row = db.execute("SELECT subagents FROM search_chats WHERE chat = ?", (chat,)).fetchone()
    calls: dict[str, int] = orjson.loads(row[0]) if row else {}
    return calls.get(subagent_id)


def _matching(db: Connection, table: str, expression: str) -> list[int]:
    # One JSON array crosses into Python several times faster than as many rows.
    query = f"SELECT json_group_array(rowid) FROM {table} WHERE {table} MATCH ?"
    ids: list[int] = orjson.loads(db.execute(query, (expression,)).fetchone()[0])
    return ids
