"""Whole chats: a head, and compressed pages of messages so that a part is cheap to read."""

from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from attrs import evolve

from chattrail import _codec
from chattrail._model import Chat, Message
from chattrail._store.compression import compress, decompress

_PAGE_MESSAGES = 64
_PAGE_CHARACTERS = 256 * 1024


class Contents(NamedTuple):
    head: bytes
    pages: list[tuple[int, bytes]]
    """Each with the position of its first message."""


def pack(chat: Chat) -> Contents:
    head = compress(_codec.encode(evolve(chat, messages=())))
    pages = [
        (start, compress(_codec.encode(page, list[Message])))
        for start, page in _paged(chat.messages)
    ]
    return Contents(head, pages)


def write(db: Connection, chat: int, contents: Contents) -> None:
    """Pages that are as they were are left alone, so a growing chat writes only its end."""
    db.execute("INSERT OR REPLACE INTO heads VALUES (?, ?)", (chat, contents.head))
    starts = {row[0] for row in db.execute("SELECT start FROM pages WHERE chat = ?", (chat,))}
    obsolete = starts - {start for start, _ in contents.pages}
    db.executemany(
        "DELETE FROM pages WHERE chat = ? AND start = ?", ((chat, start) for start in obsolete)
    )
    db.executemany(
        "INSERT INTO pages VALUES (?, ?, ?) ON CONFLICT (chat, start)"
        " DO UPDATE SET data = excluded.data WHERE data != excluded.data",
        ((chat, start, data) for start, data in contents.pages),
    )


def erase(db: Connection, chat: int) -> None:
    db.execute("DELETE FROM heads WHERE chat = ?", (chat,))
    db.execute("DELETE FROM pages WHERE chat = ?", (chat,))


def whole(db: Connection, chat: int) -> Chat:
    return evolve(head(db, chat), messages=tuple(messages(db, chat)))


def head(db: Connection, chat: int) -> Chat:
    """The chat as its store gave it, without messages."""
    row = db.execute("SELECT data FROM heads WHERE chat = ?", (chat,)).fetchone()
    return _codec.decode(decompress(row and row[0]), Chat)


def messages(db: Connection, chat: int, start: int = 0, stop: int | None = None) -> list[Message]:
    found: list[Message] = []
    for first, data in raw_pages(db, chat, start, stop):
        page = _codec.decode(data, list[Message])
        found += page[max(start - first, 0) : None if stop is None else stop - first]
    return found


def raw_pages(
    db: Connection, chat: int, start: int = 0, stop: int | None = None
) -> Iterator[tuple[int, bytes]]:
    """The JSON of each page that overlaps the range, with the position of its first message."""
    pages = db.execute(
        "SELECT start, data FROM pages WHERE chat = :chat AND start < coalesce(:stop, 1 << 62)"
        " AND start >= (SELECT max(start) FROM pages WHERE chat = :chat AND start <= :start)"
        " ORDER BY start",
        {"chat": chat, "start": start, "stop": stop},
    )
    for first, data in pages:
        yield first, decompress(data)


def _paged(all_messages: Sequence[Message]) -> Iterator[tuple[int, Sequence[Message]]]:
    start = size = 0
    for stop, message in enumerate(all_messages, 1):
        size += len(message.text)
        for edit in message.edits:
            size += len(edit.after or "")
        if stop - start == _PAGE_MESSAGES or size >= _PAGE_CHARACTERS or stop == len(all_messages):
            yield start, all_messages[start:stop]
            start, size = stop, 0
