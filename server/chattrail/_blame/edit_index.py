"""The edit index: a row for every edit, so that blame decodes no chat.

Each row comes with fingerprints of the added text, by which blame finds the file that a block was
moved from. A fingerprint hashes the letters and digits that follow the start of a line, however
many lines they span, so it survives reformatting.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum
from itertools import accumulate
from sqlite3 import Connection
from typing import NamedTuple
from zlib import crc32

import orjson

from chattrail._archive.contents import compress, decompress
from chattrail._archive.derived_index import DerivedIndex
from chattrail._core.diffs import diff
from chattrail._core.file_snapshots import KnownFiles, mark_old_lines
from chattrail._core.model import Chat, Edit, EditStatus, FileAction, Hunk, Message
from chattrail._core.paths import file_name, same_file

LARGEST_TEXT = 1_000_000
"""Characters of a file, or of an edit, beyond which nothing is blamed."""

_FINGERPRINT_LENGTH = 32
_FINGERPRINT_SPACING = 48
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum() and chr(byte) != "\n")
_AFTER_ADDED_LINES = re.compile(r"\n[ -].*(?:\n[ -].*)*")


class Basis(IntEnum):
    """What an edit's hunks were compared with. The index stores the number."""

    KNOWN = 0
    """The text that it replaced."""
    NEW_FILE = 1
    """Nothing, since it created the file."""
    WRITE = 2
    """Nothing: it wrote a whole file, which may or may not have been there."""
    OVERWRITE = 3
    """Nothing: it wrote the whole of a file that the chat had looked at."""
    SKETCH = 4
    """Nothing: it gave passages of the new text, unchanged lines among them."""
    REVISION = 5
    """Nothing: a sketch of a file that the chat had looked at."""

    @property
    def is_blind(self) -> bool:
        """Whether the text that the edit replaced is unknown."""
        return self > Basis.NEW_FILE

    @property
    def is_whole_file(self) -> bool:
        return self in (Basis.NEW_FILE, Basis.WRITE, Basis.OVERWRITE)


class IndexedEdit(NamedTuple):
    """A row of the `edits` table. The fields are named as its columns."""

    message: int
    position: int
    """Its place among the edits of the message."""
    path: str
    name: str
    at: int
    """A time by which to order edits, estimated where `timestamp` is unknown."""
    timestamp: int | None
    action: str
    status: str
    basis: int
    added: int
    removed: int
    hunks: bytes | None
    """None unless the edit was applied and its text is known."""


EditEntry = list[tuple[IndexedEdit, set[int]]]
"""A chat's edits, each with its fingerprints."""
COLUMNS = ", ".join(IndexedEdit._fields)
_PLACEHOLDERS = ", ".join("?" for _ in IndexedEdit._fields)


class EditIndex(DerivedIndex[EditEntry]):
    """A row in `edits` for each edit, and one in `edit_marks` for each of its fingerprints."""

    name = "edits"
    schema = (
        """CREATE TABLE edits (
        id INTEGER PRIMARY KEY,
        chat INTEGER NOT NULL,
        message INTEGER NOT NULL,
        position INTEGER NOT NULL,
        path TEXT NOT NULL,
        name TEXT NOT NULL,
        at INTEGER NOT NULL,
        timestamp INTEGER,
        action TEXT NOT NULL,
        status TEXT NOT NULL,
        basis INTEGER NOT NULL,
        added INTEGER NOT NULL,
        removed INTEGER NOT NULL,
        hunks BLOB,
        marks TEXT NOT NULL
    )""",
        "CREATE INDEX edits_by_name ON edits (name)",
        "CREATE INDEX edits_by_chat ON edits (chat)",
        """CREATE TABLE edit_marks (
        mark INTEGER NOT NULL,
        edit INTEGER NOT NULL,
        PRIMARY KEY (mark, edit)
    ) WITHOUT ROWID""",
    )

    def build(self, chat: Chat) -> EditEntry:
        entry = []
        known = KnownFiles(same_file)
        has_blind_edits = any(edit.blind for message in chat.messages for edit in message.edits)
        for position, (message, at, timestamp) in enumerate(_with_times(chat)):
            for index, edit in enumerate(message.edits):
                basis, hunks = _compared(edit, known)
                text = "".join(["\n" + "\n".join(hunk.lines) + "\n " for hunk in hunks])
                is_written = (
                    edit.status is EditStatus.APPLIED and edit.action is not FileAction.DELETED
                )
                usable = is_written and 0 < len(text) <= LARGEST_TEXT
                row = IndexedEdit(
                    message=position,
                    position=index,
                    path=edit.path,
                    name=file_name(edit.path),
                    at=at,
                    timestamp=timestamp,
                    action=edit.action.value,
                    status=edit.status.value,
                    basis=basis.value,
                    added=text.count("\n+"),
                    removed=text.count("\n-"),
                    hunks=_pack_hunks(hunks) if usable else None,
                )
                fingerprints = _sampled_fingerprints(
                    _AFTER_ADDED_LINES.split(text) if usable else ()
                )
                entry.append((row, fingerprints))
            if has_blind_edits:
                known.add_message(message)
        return entry

    def write(self, db: Connection, chat: int, entry: EditEntry) -> None:
        db.executemany(
            f"INSERT INTO edits (chat, marks, {COLUMNS}) VALUES (?, ?, {_PLACEHOLDERS})",
            [(chat, json_array(fingerprints), *edit) for edit, fingerprints in entry],
        )
        db.execute(
            """INSERT OR IGNORE INTO edit_marks
               SELECT mark.value, edits.id FROM edits, json_each(marks) AS mark WHERE chat = ?""",
            (chat,),
        )

    def erase(self, db: Connection, chat: int) -> None:
        db.execute(
            """DELETE FROM edit_marks WHERE (mark, edit) IN
               (SELECT mark.value, edits.id FROM edits, json_each(marks) AS mark WHERE chat = ?)""",
            (chat,),
        )
        db.execute("DELETE FROM edits WHERE chat = ?", (chat,))


def unpack_hunks(packed: bytes) -> list[Hunk]:
    hunks = orjson.loads(decompress(packed))
    return [Hunk(tuple(lines), new_start=start) for start, lines in hunks]


def _pack_hunks(hunks: tuple[Hunk, ...]) -> bytes:
    return compress(orjson.dumps([(hunk.new_start, hunk.lines) for hunk in hunks]))


def _with_times(chat: Chat) -> Iterator[tuple[Message, int, int | None]]:
    """Yield each message with a time to order its edits by, and the last time that is known."""
    start = chat.created_at or chat.updated_at or 0
    latest: int | None = None
    for message in chat.messages:
        if message.dropped:
            yield message, message.timestamp or start - 1, message.timestamp
            continue
        # Times can run backwards within a chat, and only the order of its messages is certain.
        if message.timestamp and (latest is None or message.timestamp > latest):
            latest = message.timestamp
        yield message, latest or start, latest


def _compared(edit: Edit, known: KnownFiles) -> tuple[Basis, tuple[Hunk, ...]]:
    """Return an edit's basis and hunks, comparing a blind edit with what the chat knew."""
    if not edit.blind:
        created = edit.action is FileAction.CREATED
        return Basis.NEW_FILE if created else Basis.KNOWN, edit.hunks
    is_sketch = edit.after is None
    if not known.has_seen(edit.path):
        return Basis.SKETCH if is_sketch else Basis.WRITE, edit.hunks
    if (before := known.text(edit.path)) is None:
        return Basis.REVISION if is_sketch else Basis.OVERWRITE, edit.hunks
    if edit.after is None:
        return Basis.KNOWN, mark_old_lines(edit.hunks, before)
    return Basis.KNOWN, diff(before, edit.after)


def line_fingerprints(text: str) -> set[int]:
    """Return the fingerprint that starts at each line, by which to look a text up in the index."""
    letters, starts = _letters(text)
    return {crc32(letters[start : start + _FINGERPRINT_LENGTH]) for start in starts}


def _sampled_fingerprints(passages: Iterable[str]) -> set[int]:
    """Return one fingerprint for every few lines, which is enough to store."""
    fingerprints = set()
    for passage in passages:
        letters, starts = _letters(passage)
        due, last = 0, len(letters) - _FINGERPRINT_LENGTH
        for start in starts:
            if due <= start <= last:
                fingerprints.add(crc32(letters[start : start + _FINGERPRINT_LENGTH]))
                due = start + _FINGERPRINT_SPACING
    return fingerprints


def _letters(text: str) -> tuple[bytes, Iterable[int]]:
    """Return the text's letters and digits, and where each line starts among them."""
    lines = text.encode(errors="replace").translate(None, _NOT_LETTERS).split(b"\n")
    return b"".join(lines), accumulate(map(len, lines), initial=0)


def json_array(values: Collection[int] | Collection[str]) -> str:
    return orjson.dumps(list(values)).decode()
