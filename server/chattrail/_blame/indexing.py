"""A chat's edits in the form that the edit index keeps."""

import re
from collections.abc import Iterator
from enum import IntEnum

import orjson

from chattrail._archive.compression import compress, decompress
from chattrail._archive.edit_index import EditEntry, EditRow
from chattrail._blame.fingerprints import sparse_marks
from chattrail._blame.sketches import with_context
from chattrail._core.diffs import diff
from chattrail._core.file_snapshots import Step, learned, text_after
from chattrail._core.model import Chat, Edit, EditStatus, FileAction, Hunk, Message, ToolStatus
from chattrail._core.paths import ends_with, file_name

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
    REVISION = 5
    """Nothing: a sketch of a file that the chat had looked at."""

    @property
    def is_blind(self) -> bool:
        return self > Basis.NEW_FILE

    @property
    def is_whole_file(self) -> bool:
        return self in (Basis.NEW_FILE, Basis.WRITE, Basis.OVERWRITE)


def edit_entry(chat: Chat) -> EditEntry:
    entry = []
    knowledge = _Knowledge(chat.messages)
    for position, message, at, timestamp in _dated_edits(chat):
        for index, edit in enumerate(message.edits):
            basis, hunks = _compared(edit, position, knowledge)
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
    hunks = orjson.loads(decompress(packed))
    return [Hunk(tuple(lines), new_start=start) for start, lines in hunks]


def _pack(hunks: tuple[Hunk, ...]) -> bytes:
    return compress(orjson.dumps([(hunk.new_start, hunk.lines) for hunk in hunks]))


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


class _Knowledge:
    """What a chat had learned of each file. It is gathered only as far as someone asks."""

    def __init__(self, messages: tuple[Message, ...]) -> None:
        self._messages = messages
        self._read_to = 0
        self._steps: dict[str, list[tuple[str, Step | None]]] = {}
        """By file name: the path, and None for a mere look at the file."""

    def of(self, path: str, position: int) -> list[Step] | None:
        """None when, before this message, the chat had not come across the file."""
        for message in self._messages[self._read_to : position]:
            if message.tool is None or message.tool.status is ToolStatus.DONE:
                for ref in message.files:
                    if ref.action in (FileAction.READ, FileAction.ATTACHED):
                        self._steps.setdefault(file_name(ref.path), []).append((ref.path, None))
            for known, step in learned(message):
                self._steps.setdefault(file_name(known), []).append((known, step))
        self._read_to = position
        found = [
            step
            for known, step in self._steps.get(file_name(path), ())
            if ends_with(known, path) or ends_with(path, known)
        ]
        return [step for step in found if step is not None] if found else None


def _compared(edit: Edit, position: int, knowledge: _Knowledge) -> tuple[Basis, tuple[Hunk, ...]]:
    """A blind edit is compared with what the chat knew of the file, where it knew enough."""
    if not edit.blind:
        created = edit.action is FileAction.CREATED
        return Basis.NEW_FILE if created else Basis.KNOWN, edit.hunks
    is_sketch = edit.after is None
    if (known := knowledge.of(edit.path, position)) is None:
        return Basis.SKETCH if is_sketch else Basis.WRITE, edit.hunks
    if (before := text_after(known)) is None:
        return Basis.REVISION if is_sketch else Basis.OVERWRITE, edit.hunks
    if edit.after is None:
        return Basis.KNOWN, with_context(edit.hunks, before)
    return Basis.KNOWN, diff(before, edit.after)
