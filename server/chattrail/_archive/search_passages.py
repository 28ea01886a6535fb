"""A chat's text split into passages, the rows of the search index, and how they are numbered.

A passage is a few kilobytes of one field of one chat. Its id packs the chat, whether its turns
were dropped, the field and a serial number, so that chats can be ranked from ids alone. Within a
chat, ids ascend from the most telling field to the least. No other module knows this layout.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from chattrail._core.model import Chat, Edit, Role, ToolKind

PASSAGE_SIZE = 8000
"""In characters. Longer passages make a smaller index, shorter ones a quicker snippet."""
SEPARATOR = "\0"
"""Stands between the texts of different messages in a passage."""
_OVERLAP = 200

_FIELD_SHIFT = 20
_DROPPED = 1 << 24
_CHAT_SHIFT = 25

MessageText = tuple[int, str]
"""A message's position, and one of its texts."""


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
    """Stored in passages but given no keys, since it is seldom searched."""
    OUTPUT = 8
    """Too large to store twice: it is read from the chat when a query asks for it."""


INDEXED = frozenset(field for field in Field if field < Field.THINKING)
"""The fields that have keys, and that a search covers by default."""
_PROSE = {Role.USER: Field.PROMPT, Role.ASSISTANT: Field.REPLY, Role.THINKING: Field.THINKING}


class Passage(NamedTuple):
    field: Field
    dropped: bool
    positions: Sequence[int]
    """The message that each part of `text` is from."""
    text: str

    def id(self, chat: int, serial: int) -> int:
        return chat << _CHAT_SHIFT | self.dropped * _DROPPED | self.field << _FIELD_SHIFT | serial


def id_range(chat: int) -> tuple[int, int]:
    return chat << _CHAT_SHIFT, ((chat + 1) << _CHAT_SHIFT) - 1


def in_chat(passage_id: int, chat: int) -> int:
    """Return the id that a passage numbered for chat 0 has in `chat`."""
    return chat << _CHAT_SHIFT | passage_id


def chat_of(passage_id: int) -> int:
    return passage_id >> _CHAT_SHIFT


def field_of(passage_id: int) -> int:
    return (passage_id % _DROPPED) >> _FIELD_SHIFT


def is_dropped(passage_id: int) -> bool:
    return bool(passage_id & _DROPPED)


def split_chat(chat: Chat, number: int) -> dict[int, Passage]:
    """Return the passages of the chat with this number, by ascending id."""
    texts = _texts_by_field(chat)
    passages = (
        passage
        for dropped, field in sorted(texts)
        for passage in passages_of(field, dropped, texts[dropped, field])
    )
    return {passage.id(number, serial): passage for serial, passage in enumerate(passages)}


def passages_of(
    field: Field, dropped: bool, message_texts: Iterable[MessageText]
) -> Iterator[Passage]:
    """Join short texts and cut long ones, so that passages are of about one size."""
    positions: list[int] = []
    texts: list[str] = []
    size = 0
    for position, whole in message_texts:
        for text in _cut(whole):
            if size + len(text) > PASSAGE_SIZE and texts:
                yield Passage(field, dropped, positions, SEPARATOR.join(texts))
                positions, texts, size = [], [], 0
            positions.append(position)
            texts.append(text.replace(SEPARATOR, " "))
            size += len(text)
    if texts:
        yield Passage(field, dropped, positions, SEPARATOR.join(texts))


def _texts_by_field(chat: Chat) -> dict[tuple[bool, Field], list[MessageText]]:
    texts: dict[tuple[bool, Field], list[MessageText]] = defaultdict(list)
    texts[False, Field.TITLE].append((0, chat.title or ""))
    named: set[str] = set()
    for position, message in enumerate(chat.messages):
        dropped = message.dropped
        if message.text and (field := _PROSE.get(message.role)) is not None:
            texts[dropped, field].append((position, message.text))
        paths = [file.path for file in message.files] + [edit.path for edit in message.edits]
        paths += [image.name for image in message.images]
        if tool := message.tool:
            if tool.kind in (ToolKind.READ, ToolKind.EDIT):
                paths = paths or [tool.subject]
            elif tool.subject:
                texts[dropped, Field.COMMAND].append((position, tool.subject))
            if tool.details:
                texts[dropped, Field.COMMAND].append((position, tool.details))
        for edit in message.edits:
            texts[dropped, Field.CODE].append((position, _added_text(edit)))
        for path in paths:
            if path not in named:
                named.add(path)
                field = Field.ATTACHMENT if message.role is Role.USER else Field.PATH
                texts[dropped, field].append((position, path))
    for file in chat.files:
        if file.path not in named:
            texts[False, Field.PATH].append((0, file.path))
    return texts


def _added_text(edit: Edit) -> str:
    if not edit.hunks:
        return edit.after or ""
    return "\n".join([line[1:] for hunk in edit.hunks for line in hunk.lines if line[:1] == "+"])


def _cut(text: str) -> Iterator[str]:
    """Yield parts that end between words where they can, and overlap so that no phrase is split."""
    start = 0
    while len(text) - start > PASSAGE_SIZE:
        end = _after_space(text, start + PASSAGE_SIZE)
        yield text[start:end]
        start = _after_space(text, end - _OVERLAP)
    yield text[start:]


def _after_space(text: str, latest: int) -> int:
    earliest = latest - _OVERLAP
    space = max(text.rfind(" ", earliest, latest), text.rfind("\n", earliest, latest))
    return space + 1 if space >= 0 else latest
