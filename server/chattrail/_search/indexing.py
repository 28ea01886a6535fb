"""A chat as the search index holds it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from chattrail._archive.search_index import Field, Passage, SearchEntry, pack_entry
from chattrail._core.model import Chat, Edit, Message, Role, ToolKind
from chattrail._core.words import extra_keys

PASSAGE_SIZE = 8000
"""Characters. Longer passages make a smaller index, shorter ones a quicker snippet."""
_OVERLAP = 200
_PROSE = {Role.USER: Field.PROMPT, Role.ASSISTANT: Field.REPLY, Role.THINKING: Field.THINKING}

Piece = tuple[int, str]
"""A message's position, and a text of it."""


def search_entry(chat: Chat) -> SearchEntry:
    passages = [
        passage
        for (field, dropped), pieces in sorted(_pieces(chat).items())
        for passage in passages_of(field, dropped, pieces)
    ]
    subagents = {
        message.tool.subagent_id: position
        for position, message in enumerate(chat.messages)
        if message.tool and message.tool.subagent_id
    }
    return pack_entry(passages, extra_keys, subagents)


def passages_of(field: Field, dropped: bool, pieces: Iterable[Piece]) -> Iterator[Passage]:
    """Gather short texts and cut long ones, so that passages are of about one size."""
    positions: list[int] = []
    texts: list[str] = []
    size = 0
    for position, whole in pieces:
        for text in _cut(whole) if len(whole) > PASSAGE_SIZE else (whole,):
            if size + len(text) > PASSAGE_SIZE and texts:
                yield Passage.of(field, dropped, positions, texts)
                positions, texts, size = [], [], 0
            positions.append(position)
            texts.append(text)
            size += len(text)
    if texts:
        yield Passage.of(field, dropped, positions, texts)


def _pieces(chat: Chat) -> dict[tuple[Field, bool], list[Piece]]:
    pieces: dict[tuple[Field, bool], list[Piece]] = defaultdict(list)
    pieces[Field.TITLE, False].append((0, chat.title or ""))
    named: set[str] = set()
    for position, message in enumerate(chat.messages):
        dropped = message.dropped
        if message.text and (field := _PROSE.get(message.role)) is not None:
            pieces[field, dropped].append((position, message.text))
        paths = _paths(message)
        if tool := message.tool:
            if tool.kind in (ToolKind.READ, ToolKind.EDIT):
                paths = paths or [tool.subject]
            elif tool.subject:
                pieces[Field.COMMAND, dropped].append((position, tool.subject))
            if tool.details:
                pieces[Field.COMMAND, dropped].append((position, tool.details))
        for edit in message.edits:
            pieces[Field.CODE, dropped].append((position, _written(edit)))
        for path in paths:
            if path not in named:
                named.add(path)
                field = Field.ATTACHMENT if message.role is Role.USER else Field.PATH
                pieces[field, dropped].append((position, path))
    for file in chat.files:
        if file.path not in named:
            pieces[Field.PATH, False].append((0, file.path))
    return pieces


def _paths(message: Message) -> list[str]:
    paths = [file.path for file in message.files] if message.files else []
    if message.edits or message.images:
        paths += [edit.path for edit in message.edits] + [image.name for image in message.images]
    return paths


def _written(edit: Edit) -> str:
    if not edit.hunks:
        return edit.after or ""
    return "\n".join([line[1:] for hunk in edit.hunks for line in hunk.lines if line[:1] == "+"])


def _cut(text: str) -> Iterator[str]:
    """Pieces that end between words where they can, and overlap so that no phrase is parted."""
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
