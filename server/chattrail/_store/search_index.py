"""The search index: each chat's text in passages, and an FTS5 table of the keys in each passage.

A passage is a few kilobytes of one field of one chat. Its id, which is its FTS5 rowid, packs the
chat, the field and a serial number, so chats can be ranked from ids alone. Text is read only for
the few passages that confirm a phrase or give a snippet.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from sqlite3 import Connection
from typing import NamedTuple

import orjson
import zstandard

SCHEMA = (
    # Keys arrive ready-made and positions are not kept, which leaves FTS5 the least work.
    """CREATE VIRTUAL TABLE search_keys USING fts5(
        keys, content='', detail=none, columnsize=0, prefix=1, tokenize="ascii tokenchars '+#'"
    )""",
    "INSERT INTO search_keys (search_keys, rank) VALUES ('automerge', 16)",
    "INSERT INTO search_keys (search_keys, rank) VALUES ('crisismerge', 32)",
    "CREATE VIRTUAL TABLE search_vocabulary USING fts5vocab(search_keys, row)",
    "CREATE TABLE search_passages (id INTEGER PRIMARY KEY, text BLOB NOT NULL)",
    # A contentless FTS5 row can be deleted only by naming its keys again.
    "CREATE TABLE search_chats (chat INTEGER PRIMARY KEY, subagents BLOB NOT NULL, keys BLOB NOT NULL)",
)

SERIAL_BITS = 20
CHAT_SHIFT = SERIAL_BITS + 5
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
    OUTPUT = 8
    """Far too large to index: it is read from the archive when asked for."""


class Key(NamedTuple):
    text: str
    prefix: bool = False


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


class SearchEntry(NamedTuple):
    """A chat's rows, compressed before they reach the one process that writes."""

    passages: list[tuple[int, bytes]]
    keys: bytes
    """A line for each passage."""
    subagents: bytes


def pack_entry(
    passages: Iterable[Passage], keys_of: Callable[[bytes], bytes], subagents: dict[str, int]
) -> SearchEntry:
    """`subagents` gives the position of the call that started each."""
    compress = zstandard.ZstdCompressor(level=1).compress
    rows = []
    for serial, passage in enumerate(passages):
        text = passage.text.encode()
        inner_id = (passage.dropped << 4 | passage.field) << SERIAL_BITS | serial
        packed = compress(b"%b\n%b" % (orjson.dumps(passage.positions), text))
        rows.append((inner_id, packed, keys_of(text)))
    rows.sort()
    keys = compress(b"\n".join([row[2] for row in rows]))
    return SearchEntry([row[:2] for row in rows], keys, orjson.dumps(subagents))


def write(db: Connection, chat: int, entry: SearchEntry) -> None:
    ids = [chat << CHAT_SHIFT | inner_id for inner_id, _ in entry.passages]
    texts = [text for _, text in entry.passages]
    db.execute("INSERT INTO search_chats VALUES (?, ?, ?)", (chat, entry.subagents, entry.keys))
    db.executemany("INSERT INTO search_passages VALUES (?, ?)", zip(ids, texts, strict=True))
    db.executemany("INSERT INTO search_keys (rowid, keys) VALUES (?, ?)", _rows(ids, entry.keys))


def erase(db: Connection, chat: int) -> None:
    found = db.execute("SELECT keys FROM search_chats WHERE chat = ?", (chat,)).fetchone()
    if found is None:
        return
    db.executemany(
        "INSERT INTO search_keys (search_keys, rowid, keys) VALUES ('delete', ?, ?)",
        _rows(passage_ids(db, chat), found[0]),
    )
    db.execute("DELETE FROM search_passages WHERE id BETWEEN ? AND ?", id_range(chat))
    db.execute("DELETE FROM search_chats WHERE chat = ?", (chat,))


def purge(db: Connection) -> None:
    """Erasing only marks keys as deleted. Merging all segments drops them."""
    db.execute("INSERT INTO search_keys (search_keys) VALUES ('optimize')")


def id_range(chat: int) -> tuple[int, int]:
    return chat << CHAT_SHIFT, (chat + 1 << CHAT_SHIFT) - 1


def passage_ids(db: Connection, chat: int) -> list[int]:
    query = "SELECT id FROM search_passages WHERE id BETWEEN ? AND ? ORDER BY id"
    return [row[0] for row in db.execute(query, id_range(chat))]


def _rows(ids: list[int], keys: bytes) -> Iterator[tuple[int, bytes]]:
    return zip(ids, zstandard.decompress(keys).split(b"\n"), strict=True)
