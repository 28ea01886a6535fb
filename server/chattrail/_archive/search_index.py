"""The search index: each chat's text in passages, and an FTS5 table of the keys in each passage.

A passage is a few kilobytes of one field of one chat. Its id, which is its FTS5 rowid, packs the
chat, the field and a serial number, so chats can be ranked from ids alone. Text is read only for
the few passages that confirm a phrase or give a snippet.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from sqlite3 import Connection
from typing import NamedTuple

import orjson

from chattrail._archive.compression import compress, decompress

_KEYS_ONLY = "keys, content='', detail=none, columnsize=0, tokenize=ascii"

SCHEMA = (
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

FIELD_SHIFT = 20
CHAT_SHIFT = 25
DROPPED = 1 << 24
SEPARATOR = "\0"


class Field(IntEnum):
    """The kinds of text in a chat, most telling first."""

    TITLE = 0
    PROMPT = 1
    REPLY = 2
    ATTACHMENT = 3
    PATH = 4
    COMMAND = 5
    CODE = 6
    THINKING = 7
    """Kept in passages but given no keys: it is seldom asked for."""
    OUTPUT = 8
    """Far too large to keep twice: it is read from the chat when asked for."""


class Passage(NamedTuple):
    field: Field
    dropped: bool
    positions: Sequence[int]
    """The message that each piece of `text` is from."""
    text: str

    @classmethod
    def of(cls, field: Field, dropped: bool, positions: list[int], texts: list[str]) -> "Passage":
        pieces = [text.replace(SEPARATOR, " ") for text in texts]
        return cls(field, dropped, positions, SEPARATOR.join(pieces))

    def id(self, chat: int, serial: int) -> int:
        return chat << CHAT_SHIFT | self.dropped * DROPPED | self.field << FIELD_SHIFT | serial


class SearchEntry(NamedTuple):
    """A chat's rows, compressed before they reach the one process that writes."""

    passages: list[tuple[int, bytes]]
    """In order, each under the id that it would have in chat 0."""
    extra_keys: bytes
    """A line for each passage."""
    subagents: bytes


def pack_entry(
    passages: Iterable[Passage], extra_keys: Callable[[str], str], subagents: dict[str, int]
) -> SearchEntry:
    """`subagents` gives the position of the call that started each."""
    ordered = sorted(passages, key=lambda passage: passage.id(0, 0))
    rows = [
        (p.id(0, serial), compress(b"%b\n%b" % (orjson.dumps(p.positions), p.text.encode())))
        for serial, p in enumerate(ordered)
    ]
    lines = "\n".join([extra_keys(p.text) if p.field < Field.THINKING else "" for p in ordered])
    return SearchEntry(rows, compress(lines.encode()), orjson.dumps(subagents))


def write(db: Connection, chat: int, entry: SearchEntry) -> None:
    passages = [(chat << CHAT_SHIFT | id_, text) for id_, text in entry.passages]
    db.execute(
        "INSERT INTO search_chats VALUES (?, ?, ?)", (chat, entry.subagents, entry.extra_keys)
    )
    db.executemany("INSERT INTO search_passages VALUES (?, ?)", passages)
    for table, rows in _key_rows(passages, entry.extra_keys).items():
        db.executemany(f"INSERT INTO {table} (rowid, keys) VALUES (?, ?)", rows)


def erase(db: Connection, chat: int) -> None:
    found = db.execute("SELECT extra_keys FROM search_chats WHERE chat = ?", (chat,)).fetchone()
    if found is None:
        return
    passages = db.execute(
        "SELECT id, text FROM search_passages WHERE id BETWEEN ? AND ? ORDER BY id", id_range(chat)
    ).fetchall()
    for table, rows in _key_rows(passages, found[0]).items():
        db.executemany(f"INSERT INTO {table} ({table}, rowid, keys) VALUES ('delete', ?, ?)", rows)
    db.execute("DELETE FROM search_passages WHERE id BETWEEN ? AND ?", id_range(chat))
    db.execute("DELETE FROM search_chats WHERE chat = ?", (chat,))


def purge(db: Connection) -> None:
    """Erasing only marks keys as deleted. Merging all segments drops them."""
    for table in ("search_keys", "search_leads"):
        db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def id_range(chat: int) -> tuple[int, int]:
    return chat << CHAT_SHIFT, ((chat + 1) << CHAT_SHIFT) - 1


def field_of(passage_id: int) -> int:
    return (passage_id % DROPPED) >> FIELD_SHIFT


def _key_rows(
    passages: list[tuple[int, bytes]], extra_keys: bytes
) -> dict[str, list[tuple[int, bytes]]]:
    lines = decompress(extra_keys).split(b"\n")
    rows = [
        (id_, b" ".join((decompress(text).partition(b"\n")[2], extra)).replace(b"_", b""))
        for (id_, text), extra in zip(passages, lines, strict=True)
        if field_of(id_) < Field.THINKING
    ]
    leads = [row for row in rows if field_of(row[0]) <= Field.PROMPT]
    return {"search_keys": rows, "search_leads": leads}
