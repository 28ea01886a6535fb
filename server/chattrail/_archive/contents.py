"""The text of chats: a head, and compressed pages of messages so that a part is cheap to read."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from sqlite3 import Connection
from typing import Any, NamedTuple

import orjson
import zstandard
from attrs import evolve

from chattrail._archive.connection import ArchiveDamaged
from chattrail._core import codec
from chattrail._core.message_ids import message_ids
from chattrail._core.model import Chat, Message

_PAGE_MESSAGES = 256
_PAGE_CHARACTERS = 2**20
# The window spans a whole page, in which a chat often reads one file many times.
_PARAMETERS = zstandard.ZstdCompressionParameters.from_level(1, window_log=20, write_checksum=1)

_JsonObject = dict[str, Any]


class Page(NamedTuple):
    start: int
    """The position of its first message."""
    data: bytes
    bulk: bytes
    """Tool output, thinking and whole files: nine tenths of a chat, which most views leave out."""


class Contents(NamedTuple):
    """A chat as it is stored. The head is the chat without its messages."""

    head: bytes
    pages: list[Page]


def pack(chat: Chat) -> Contents:
    head = compress(codec.encode(evolve(chat, messages=())))
    return Contents(
        head, [_pack_page(start, page) for start, page in _split_into_pages(chat.messages)]
    )


def write(db: Connection, chat: int, contents: Contents) -> None:
    """Store a chat. Unchanged pages are left alone, so a growing chat writes only its end."""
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
    """Return the chat as its store gave it, without messages."""
    row = db.execute("SELECT data FROM heads WHERE chat = ?", (chat,)).fetchone()
    return codec.decode(decompress(row and row[0]), Chat)


def messages(
    db: Connection, chat: int, start: int = 0, stop: int | None = None, *, lean: bool = False
) -> list[Message]:
    """Return a range of messages. `lean` leaves out tool output, thinking and whole files."""
    found = _read_pages(db, chat, start, stop, lean=lean)
    if all(message.id for message in found):
        return found
    # The first release stored no ids, and an id depends on the messages before it.
    ids = message_ids(_read_pages(db, chat, 0, stop, lean=True) if start else found)[start:]
    return [evolve(message, id=id_) for message, id_ in zip(found, ids, strict=True)]


def readable_numbers(damaged: Connection) -> list[int]:
    """Return the chats of a damaged archive, from each table as far as it can be read."""
    numbers: set[int] = set()
    for query in (
        "SELECT chat FROM heads",
        "SELECT number FROM chats",
        "SELECT DISTINCT chat FROM pages ORDER BY chat DESC",
    ):
        with suppress(sqlite3.Error):
            for (number,) in damaged.execute(query):
                numbers.add(number)
    return sorted(number for number in numbers if isinstance(number, int))


def _read_pages(
    db: Connection, chat: int, start: int, stop: int | None, *, lean: bool
) -> list[Message]:
    pages = db.execute(
        f"SELECT start, data, {'NULL' if lean else 'bulk'} FROM pages"
        " WHERE chat = :chat AND start < coalesce(:stop, 1 << 62)"
        " AND start >= (SELECT max(start) FROM pages WHERE chat = :chat AND start <= :start)"
        " ORDER BY start",
        {"chat": chat, "start": start, "stop": stop},
    )
    found: list[Message] = []
    for first, data, bulk in pages:
        page = _unpack_page(data, None if lean else decompress(bulk))
        wanted = page[max(start - first, 0) : None if stop is None else stop - first]
        found += codec.restore(wanted, list[Message])
    return found


def _pack_page(start: int, page: Sequence[Message]) -> Page:
    """Compress a page. Each bulky text moves to `bulk`, and leaves its length in the JSON."""
    plain = codec.compact(page, list[Message])
    texts = []
    for holder, field in _bulky_fields(plain):
        texts.append(holder[field].encode())
        holder[field] = len(texts[-1])
    return Page(start, compress(orjson.dumps(plain)), compress(b"".join(texts)))


def _unpack_page(data: bytes, bulk: bytes | None) -> list[_JsonObject]:
    plain: list[_JsonObject] = orjson.loads(decompress(data))
    at = 0
    for holder, field in _bulky_fields(plain):
        size = holder.pop(field)
        if bulk is not None:
            holder[field] = bulk[at : at + size].decode()
        at += size
    return plain


def _bulky_fields(page: list[_JsonObject]) -> Iterator[tuple[_JsonObject, str]]:
    for message in page:
        if message["role"] in ("tool", "thinking") and "text" in message:
            yield message, "text"
        for edit in message.get("edits", ()):
            if "after" in edit:
                yield edit, "after"


def _split_into_pages(all_messages: Sequence[Message]) -> Iterator[tuple[int, Sequence[Message]]]:
    start = size = 0
    for stop, message in enumerate(all_messages, 1):
        size += len(message.text)
        for edit in message.edits:
            size += len(edit.after or "")
        if stop - start == _PAGE_MESSAGES or size >= _PAGE_CHARACTERS or stop == len(all_messages):
            yield start, all_messages[start:stop]
            start, size = stop, 0


class _Contexts(threading.local):
    """A compressor and a decompressor for each thread: they are costly to make, unsafe to share."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(compression_params=_PARAMETERS)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    try:
        return _contexts.decompressor.decompress(data)
    except (zstandard.ZstdError, TypeError) as error:
        raise ArchiveDamaged(f"A chat in the archive is damaged: {error}") from error
