"""Completing a chat with what other stores say about it."""

from collections.abc import Iterable

from attrs import evolve

from chattrail._core.model import Chat
from chattrail._sources.source import ChatMetadata


def with_metadata(chat: Chat, notes: Iterable[ChatMetadata]) -> Chat:
    """The chat's own word stands; among notes, the earlier one's."""
    for note in notes:
        chat = evolve(
            chat,
            title=chat.title or note.title,
            archived=note.archived if chat.archived is None else chat.archived,
            parent_id=chat.parent_id or note.parent_id,
            clues=tuple(dict.fromkeys(chat.clues + note.clues)),
            files=tuple(dict.fromkeys(chat.files + note.files)),
        )
    return chat
