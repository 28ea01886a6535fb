"""Everything that the archive holds of one chat: made in any process, written by one."""

import textwrap
from collections.abc import Iterable
from sqlite3 import Connection

from attrs import evolve, frozen

from chattrail._archive import (
    chats,
    contents,
    folders,
    prompts,
)
from chattrail._core.mentions import files_of
from chattrail._core.model import Chat, Clue, Evidence, FileAction, Role
from chattrail._projects import clues as clue_sets
from chattrail._sources.source import ChatMetadata
from chattrail._sync.indexes import INDEXES

_TITLE_WIDTH = 60
_ACTION_RANKS = {action: rank for rank, action in enumerate(FileAction)}
_EVIDENCE = {
    FileAction.CREATED: Evidence.EDITED,
    FileAction.EDITED: Evidence.EDITED,
    FileAction.DELETED: Evidence.EDITED,
    FileAction.ATTACHED: Evidence.ATTACHED,
    FileAction.READ: Evidence.READ,
}


@frozen
class Record:
    row: chats.ChatRow
    contents: contents.Contents
    prompts: set[int]
    index_entries: list[object]
    """One for each of `INDEXES`."""


def make(as_read: Chat, notes: Iterable[ChatMetadata]) -> Record:
    chat = clue_sets.with_metadata(as_read, notes)
    title = " ".join((chat.title or "").split()) or _first_words(chat)
    chat = evolve(chat, title=title)
    actions = _actions(chat)
    row = chats.ChatRow(
        id=chat.id,
        title=title,
        source=str(chat.source),
        agent=chat.agent,
        created_at=chat.created_at,
        updated_at=chat.updated_at,
        message_count=sum(message.is_counted for message in chat.messages),
        length=len(chat.messages),
        model=chat.model,
        mode=chat.mode,
        status=chat.status,
        branch=chat.branch,
        archived=bool(chat.archived),
        parent_id=chat.parent_id,
        prompts_only=chat.prompts_only,
        clues=_deciding_clues(chat, actions),
    )
    entries = [index.build(chat) for index in INDEXES]
    return Record(row, contents.pack(as_read), prompt_digests(chat), entries)


def write(db: Connection, record: Record) -> bool:
    """Whether the chat is new."""
    row = record.row
    former = chats.number_of(db, row.id)
    number = chats.write(db, row)
    contents.write(db, number, record.contents)
    for index, entry in zip(INDEXES, record.index_entries, strict=True):
        (index.write if former is None else index.replace)(db, number, entry)
    write_prompts(db, record)
    folders.add(db, map(folders.Folder, clue_sets.folders(clue_sets.decode(row.clues))))
    return former is None


def write_prompts(db: Connection, record: Record) -> None:
    row = record.row
    prompts.write(db, row.id, record.prompts, row.clues if row.prompts_only else None)


def erase(db: Connection, chat_id: str) -> None:
    if (number := chats.number_of(db, chat_id)) is not None:
        for index in INDEXES:
            index.erase(db, number)
        contents.erase(db, number)
        chats.erase(db, number)


def prompt_digests(chat: Chat) -> set[int]:
    return {prompts.digest(message.text) for message in chat.messages if message.role is Role.USER}


def log_name(chat: Chat, notes: Iterable[ChatMetadata]) -> str:
    """What the parts of one workspace's prompt log have in common."""
    return _deciding_clues(clue_sets.with_metadata(chat, notes), {})


def _actions(chat: Chat) -> dict[str, FileAction]:
    """The most telling thing that the chat did with each file."""
    refs = sorted((ref for _, ref in files_of(chat)), key=lambda ref: -_ACTION_RANKS[ref.action])
    return {ref.path: ref.action for ref in refs}


def _deciding_clues(chat: Chat, actions: dict[str, FileAction]) -> str:
    clues = clue_sets.deciding(chat.clues)
    if not clue_sets.folders(clues):
        from_files = (
            Clue(_EVIDENCE[act], path) for path, act in actions.items() if act in _EVIDENCE
        )
        clues = clue_sets.deciding((*chat.clues, *from_files))
    return clue_sets.encode(clues)


def _first_words(chat: Chat) -> str:
    texts = (m.text.strip() for m in chat.messages if m.role is Role.USER and not m.gap)
    start = " ".join(next(filter(None, texts), "Untitled")[: _TITLE_WIDTH * 4].split())
    if len(start) <= _TITLE_WIDTH:
        return start
    return textwrap.wrap(start, _TITLE_WIDTH - 1)[0] + "…"
