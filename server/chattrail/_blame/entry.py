"""A chat's edits in the form that the edit index keeps."""

import re
from collections.abc import Iterator
from enum import IntEnum

import orjson
import zstandard

from chattrail._blame.marks import sparse_marks
from chattrail._blame.seen import steps, text_after
from chattrail._diffs import diff
from chattrail._model import Chat, Edit, EditStatus, FileAction, Hunk, Message, ToolStatus
from chattrail._paths import file_name
from chattrail._store.edit_index import EditEntry, EditRow

LARGEST_TEXT = 1_000_000
"""Characters of a file, or of an edit, beyond which nothing is blamed."""

_AFTER_ADDED_LINES = re.compile(r"\n[ -].*(?:\n[ -].*)*")


class Basis(IntEnum):
    """What an edit's hunks were compared with."""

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


def edit_entry(chat: Chat) -> EditEntry:
    entry = []
    for position, message, at, timestamp in _dated_edits(chat):
        for index, edit in enumerate(message.edits):
            basis, hunks = _compared(chat, position, edit)
            # One string lets the counting and splitting below run in C.
            text = "".join(["\n" + "\n".join(hunk.lines) + "\n " for hunk in hunks])
            usable = (
                edit.status is EditStatus.APPLIED
                and edit.action is not FileAction.DELETED
                and 0 < len(text) <= LARGEST_TEXT
            )
            row = EditRow(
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
                hunks=_pack(hunks) if usable else None,
            )
            marks = sparse_marks(_AFTER_ADDED_LINES.split(text)) if usable else ()
            entry.append((row, orjson.dumps(list(marks)).decode()))
    return entry


def unpack(packed: bytes) -> list[Hunk]:
    hunks = orjson.loads(zstandard.decompress(packed))
    return [Hunk(tuple(lines), new_start=start) for start, lines in hunks]


def _pack(hunks: tuple[Hunk, ...]) -> bytes:
    return zstandard.compress(orjson.dumps([(hunk.new_start, hunk.lines) for hunk in hunks]), 1)


def _dated_edits(chat: Chat) -> Iterator[tuple[int, Message, int, int | None]]:
    """Messages with edits: position, message, a time to order by, and the last time seen."""
    start = chat.created_at or chat.updated_at or 0
    latest: int | None = None
    for position, message in enumerate(chat.messages):
        if message.dropped:
            if message.edits:
                yield position, message, message.timestamp or start - 1, message.timestamp
            continue
        # Times can run backwards within a chat, and only the order of its messages is certain.
        if message.timestamp and (latest is None or message.timestamp > latest):
            latest = message.timestamp
        if message.edits:
            yield position, message, latest or start, latest


def _compared(chat: Chat, position: int, edit: Edit) -> tuple[Basis, tuple[Hunk, ...]]:
    """A file written whole is compared with what the chat knew of it, where it knew enough."""
    if not edit.blind:
        created = edit.action is FileAction.CREATED
        return Basis.NEW_FILE if created else Basis.KNOWN, edit.hunks
    if edit.after is None:
        return Basis.SKETCH, edit.hunks
    earlier = chat.messages[:position]
    known = steps(earlier, edit.path.__eq__)
    if (before := text_after(known)) is not None:
        return Basis.KNOWN, diff(before, edit.after)
    was_there = known or any(_looks_at(message, edit.path) for message in earlier)
    return Basis.OVERWRITE if was_there else Basis.WRITE, edit.hunks


def _looks_at(message: Message, path: str) -> bool:
    succeeded = message.tool is None or message.tool.status is ToolStatus.DONE
    seen = (FileAction.READ, FileAction.ATTACHED)
    return succeeded and any(ref.path == path and ref.action in seen for ref in message.files)
