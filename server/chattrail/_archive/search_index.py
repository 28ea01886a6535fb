"""The search index: each chat's compressed passages, and FTS5 tables of the keys in them.

A key is a word, or a tail of an identifier, in lower-case letters and digits. A passage's id is
its FTS5 rowid. Every list of ids that this module returns ascends.
"""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

import orjson

from chattrail._archive import search_passages
from chattrail._archive.contents import compress, decompress
from chattrail._archive.derived_index import DerivedIndex
from chattrail._archive.search_passages import INDEXED, Field, Passage, field_of, id_range
from chattrail._core import words
from chattrail._core.model import Chat

_KEYS_ONLY = "keys, content='', detail=none, columnsize=0, tokenize=ascii"
_LAST_CHARACTER = "\U0010ffff"


class SearchEntry(NamedTuple):
    """A chat's rows, compressed before they reach the one process that writes."""

    passages: list[tuple[int, bytes]]
    """In order, each under the id that it would have in chat 0."""
    extra_keys: bytes
    """The keys that FTS5 cannot find by itself, a line for each passage."""
    subagents: bytes
    """For each subagent's id, the position of the call that started it."""


class SearchIndex(DerivedIndex[SearchEntry]):
    name = "search"
    schema = (
        f"CREATE VIRTUAL TABLE search_keys USING fts5({_KEYS_ONLY})",
        "INSERT INTO search_keys (search_keys, rank) VALUES ('automerge', 16), ('crisismerge', 32)",
        "CREATE VIRTUAL TABLE search_vocabulary USING fts5vocab(search_keys, row)",
        "CREATE VIRTUAL TABLE search_postings USING fts5vocab(search_keys, instance)",
        # Titles and prompts once more: few enough to be asked for a prefix as common as "co".
        f"CREATE VIRTUAL TABLE search_leads USING fts5({_KEYS_ONLY}, prefix=1)",
        "CREATE TABLE search_passages (id INTEGER PRIMARY KEY, text BLOB NOT NULL)",
        # A contentless FTS5 row can be deleted only by naming its keys again.
        "CREATE TABLE search_chats (chat INTEGER PRIMARY KEY, subagents BLOB, extra_keys BLOB)",
    )

    def build(self, chat: Chat) -> SearchEntry:
        passages = search_passages.split_chat(chat, 0)
        rows = [
            (id_, compress(b"%b\n%b" % (orjson.dumps(one.positions), one.text.encode())))
            for id_, one in passages.items()
        ]
        keys = (words.extra_keys(p.text) if p.field in INDEXED else "" for p in passages.values())
        subagents = {
            message.tool.subagent_id: position
            for position, message in enumerate(chat.messages)
            if message.tool and message.tool.subagent_id
        }
        return SearchEntry(rows, compress("\n".join(keys).encode()), orjson.dumps(subagents))

    def write(self, db: Connection, chat: int, entry: SearchEntry) -> None:
        passages = [(search_passages.in_chat(id_, chat), text) for id_, text in entry.passages]
        db.execute(
            "INSERT INTO search_chats VALUES (?, ?, ?)", (chat, entry.subagents, entry.extra_keys)
        )
        db.executemany("INSERT INTO search_passages VALUES (?, ?)", passages)
        for table, rows in _key_rows(passages, entry.extra_keys).items():
            db.executemany(f"INSERT INTO {table} (rowid, keys) VALUES (?, ?)", rows)

    def erase(self, db: Connection, chat: int) -> None:
        found = db.execute("SELECT extra_keys FROM search_chats WHERE chat = ?", (chat,)).fetchone()
        if found is None:
            return
        query = "SELECT id, text FROM search_passages WHERE id BETWEEN ? AND ? ORDER BY id"
        passages = db.execute(query, id_range(chat)).fetchall()
        for table, rows in _key_rows(passages, found[0]).items():
            delete = f"INSERT INTO {table} ({table}, rowid, keys) VALUES ('delete', ?, ?)"
            db.executemany(delete, rows)
        db.execute("DELETE FROM search_passages WHERE id BETWEEN ? AND ?", id_range(chat))
        db.execute("DELETE FROM search_chats WHERE chat = ?", (chat,))

    def purge(self, db: Connection) -> None:
        """Merge FTS5's segments, since erasing only marks their keys as deleted."""
        for table in ("search_keys", "search_leads"):
            db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def unindexed_chats(db: Connection) -> frozenset[int]:
    """Return the chats that a rebuild has not reached yet."""
    query = "SELECT number FROM chats WHERE stale AND number NOT IN (SELECT chat FROM search_chats)"
    return frozenset(number for (number,) in db.execute(query))


def with_any(db: Connection, keys: Iterable[str]) -> list[int]:
    return _matching(db, "search_keys", " OR ".join(f'"{key}"' for key in keys))


def with_all(db: Connection, keys: Iterable[str]) -> list[int]:
    return _matching(db, "search_keys", " AND ".join(f'"{key}"' for key in keys))


def leads_with_prefix(db: Connection, prefix: str) -> list[int]:
    """Return the titles and prompts that have a key with this prefix."""
    return _matching(db, "search_leads", f'"{prefix}"*')


def with_prefix(db: Connection, prefix: str, most: int) -> set[int] | None:
    """Return the passages that have a key with this prefix, or None from `most` postings on."""
    ids: list[int] = orjson.loads(
        db.execute(
            "SELECT json_group_array(doc) FROM"
            " (SELECT doc FROM search_postings WHERE term >= ? AND term <= ? LIMIT ?)",
            (prefix, prefix + _LAST_CHARACTER, most),
        ).fetchone()[0]
    )
    return set(ids) if len(ids) < most else None


def keys_with_prefix(db: Connection, prefix: str, lengths: range) -> dict[str, int]:
    """Return the keys with this prefix, each with the number of passages that have it."""
    found = db.execute(
        "SELECT term, doc FROM search_vocabulary"
        " WHERE term >= ? AND term <= ? AND length(term) BETWEEN ? AND ?",
        (prefix, prefix + _LAST_CHARACTER, lengths[0], lengths[-1]),
    )
    return dict(found)


def keys_among(db: Connection, keys: Iterable[str]) -> dict[str, int]:
    """Return those of the keys that occur, each with the number of passages that have it."""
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
    field, dropped = Field(field_of(passage_id)), search_passages.is_dropped(passage_id)
    return Passage(field, dropped, orjson.loads(positions), text.decode())


def subagent_call(db: Connection, chat: int, subagent_id: str) -> int | None:
    """Return the position of the message that started a subagent."""
    row = db.execute("SELECT subagents FROM search_chats WHERE chat = ?", (chat,)).fetchone()
    calls: dict[str, int] = orjson.loads(row[0]) if row else {}
    return calls.get(subagent_id)


def _key_rows(
    passages: list[tuple[int, bytes]], extra_keys: bytes
) -> dict[str, list[tuple[int, bytes]]]:
    """Return the rows of each FTS5 table for a chat's stored passages."""
    lines = decompress(extra_keys).split(b"\n")
    rows = [
        (id_, b" ".join((decompress(text).partition(b"\n")[2], extra)).replace(b"_", b""))
        for (id_, text), extra in zip(passages, lines, strict=True)
        if field_of(id_) in INDEXED
    ]
    leads = [row for row in rows if field_of(row[0]) <= Field.PROMPT]
    return {"search_keys": rows, "search_leads": leads}


def _matching(db: Connection, table: str, expression: str) -> list[int]:
    # One JSON array crosses into Python several times faster than as many rows.
    query = f"SELECT json_group_array(rowid) FROM {table} WHERE {table} MATCH ?"
    ids: list[int] = orjson.loads(db.execute(query, (expression,)).fetchone()[0])
    return ids
