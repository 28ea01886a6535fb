"""Whole chats: a head, and compressed pages of messages so that a part is cheap to read."""

from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

import orjson
from attrs import evolve

from chattrail._archive.compression import compress, decompress
from chattrail._core import codec
from chattrail._core.model import Chat, Message

_PAGE_MESSAGES = 256
_PAGE_CHARACTERS = 2**20

_Fields = dict[str, Any]


class Page(NamedTuple):
    start: int
    """The position of its first message."""
    data: bytes
    bulk: bytes
    """Tool output, thinking and whole files: nine tenths of a chat, which most views leave out."""


class Contents(NamedTuple):
    head: bytes
    pages: list[Page]


def pack(chat: Chat) -> Contents:
    head = compress(codec.encode(evolve(chat, messages=())))
    return Contents(head, [_packed(start, page) for start, page in _paged(chat.messages)])


def write(db: Connection, chat: int, contents: Contents) -> None:
    """Pages that are as they were are left alone, so a growing chat writes only its end."""
    db.execute("INSERT OR REPLACE INTO heads VALUES (?, ?)", (chat, contents.head))
    starts = {row[0] for row in db.execute("SELECT start FROM pages WHERE chat = ?", (chat,))}
    obsolete = starts - {page.start for page in contents.pages}
    db.executemany(
        "DELETE FROM pages WHERE chat = ? AND start = ?", ((chat, start) for start in obsolete)
    )
    db.executemany(
        "INSERT INTO pages VALUES (?, ?, ?, ?) ON CONFLICT (chat, start)"
        " DO UPDATE SET data = excluded.data, bulk = excluded.bulk"
        " WHERE data != excluded.data OR bulk != excluded.bulk",
        ((chat, *page) for page in contents.pages),
    )


def erase(db: Connection, chat: int) -> None:
    db.execute("DELETE FROM heads WHERE chat = ?", (chat,))
    db.execute("DELETE FROM pages WHERE chat = ?", (chat,))


def whole(db: Connection, chat: int) -> Chat:
    return evolve(head(db, chat), messages=tuple(messages(db, chat)))


def head(db: Connection, chat: int) -> Chat:
    """The chat as its store gave it, without messages."""
    row = db.execute("SELECT data FROM heads WHERE chat = ?", (chat,)).fetchone()
    return codec.decode(decompress(row and row[0]), Chat)


def messages(
    db: Connection, chat: int, start: int = 0, stop: int | None = None, *, lean: bool = False
) -> list[Message]:
    """`lean` leaves out tool output, thinking, and the whole files that edits left."""
    pages = db.execute(
        f"SELECT start, data, {'NULL' if lean else 'bulk'} FROM pages"
        " WHERE chat = :chat AND start < coalesce(:stop, 1 << 62)"
        " AND start >= (SELECT max(start) FROM pages WHERE chat = :chat AND start <= :start)"
        " ORDER BY start",
        {"chat": chat, "start": start, "stop": stop},
    )
    found: list[Message] = []
    for first, data, bulk in pages:
        page = _unpacked(data, None if lean else decompress(bulk))
        wanted = page[max(start - first, 0) : None if stop is None else stop - first]
        found += codec.restore(wanted, list[Message])
    return found


def _packed(start: int, page: Sequence[Message]) -> Page:
    """In the JSON, each bulky text gives way to its length."""
    plain = codec.compact(page, list[Message])
    texts = []
    for holder, field in _bulky(plain):
        texts.append(holder[field].encode())
        holder[field] = len(texts[-1])
    return Page(start, compress(orjson.dumps(plain)), compress(b"".join(texts)))


def _unpacked(data: bytes, bulk: bytes | None) -> list[_Fields]:
    plain: list[_Fields] = orjson.loads(decompress(data))
    at = 0
    for holder, field in _bulky(plain):
        size = holder.pop(field)
        if bulk is not None:
            holder[field] = bulk[at : at + size].decode()
        at += size
    return plain


def _bulky(page: list[_Fields]) -> Iterator[tuple[_Fields, str]]:
    for message in page:
        if message["role"] in ("tool", "thinking") and "text" in message:
            yield message, "text"
        for edit in message.get("edits", ()):
            if "after" in edit:
                yield edit, "after"


def _paged(all_messages: Sequence[Message]) -> Iterator[tuple[int, Sequence[Message]]]:
    start = size = 0
    for stop, message in enumerate(all_messages, 1):
        size += len(message.text)
        for edit in message.edits:
            size += len(edit.after or "")
        if stop - start == _PAGE_MESSAGES or size >= _PAGE_CHARACTERS or stop == len(all_messages):
            yield start, all_messages[start:stop]
            start, size = stop, 0
