"""Finding the archived chat that an imported one is a copy of, so that the two stay one chat."""

import re
from collections.abc import Sequence
from itertools import pairwise
from sqlite3 import Connection

from attrs import evolve

from chattrail._archive import blocklist, chats, contents, prompts
from chattrail._core.model import Chat, Message, Role
from chattrail._core.redact import redact
from chattrail._core.times import DAY
from chattrail._sources import registry
from chattrail._sources.source import StoreKind

_WORDS_COMPARED = 8


def matched(db: Connection, chat: Chat) -> Chat:
    """Return the chat under the id of its copy in the archive, found by id or else by content."""
    has_true_id = chat.source == StoreKind.JSON_EXPORT or chat.id in blocklist.read(db)
    if not has_true_id and chats.number_of(db, chat.id) is None:
        chat = evolve(chat, id=_id_by_content(db, chat) or chat.id)
    if (number := chats.number_of(db, chat.id)) is None:
        return chat
    ours = contents.whole(db, number)
    if registry.rank(ours.source) >= registry.rank(chat.source):
        return chat
    # A file words a turn its own way, which must not pass for another version of that turn.
    known = {_prompt_key(turn[0]): turn for turn in _turns(ours.messages)}
    turns = _turns(chat.messages)
    if all(_prompt_key(turn[0]) in known for turn in turns):
        return ours
    messages = (one for turn in turns for one in known.get(_prompt_key(turn[0]), turn))
    return evolve(chat, messages=tuple(messages))


def _id_by_content(db: Connection, chat: Chat) -> str | None:
    """Return the id of a chat that starts alike, and has all of these prompts or only these."""
    digests = [prompts.digest(message.text) for message in chat.messages if message.is_prompt]
    candidates = prompts.of_chats_with(db, digests[0]) if digests else {}
    for chat_id, theirs in sorted(candidates.items()):
        if (number := chats.number_of(db, chat_id)) is None:
            # It was erased, and only its prompts' digests are left to know it by.
            if theirs.issuperset(digests):
                return chat_id
            continue
        other = contents.whole(db, number)
        asked = {prompts.digest(message.text) for message in other.shown if message.is_prompt}
        if (theirs.issuperset(digests) or asked.issubset(digests)) and _start_alike(chat, other):
            return chat_id
    return None


def _start_alike(one: Chat, other: Chat) -> bool:
    """Whether they began within a day, which allows for time zones, and with the same reply."""
    if one.created_at and other.created_at and abs(one.created_at - other.created_at) > DAY:
        return False
    first, second = _first_reply_words(one), _first_reply_words(other)
    return all(a == b for a, b in zip(first, second, strict=False))


def _first_reply_words(chat: Chat) -> list[str]:
    replies = (one.text for one in chat.messages if one.role is Role.ASSISTANT and one.text)
    return re.findall(r"\w+", next(replies, "")[:1000])[:_WORDS_COMPARED]


def _turns(messages: Sequence[Message]) -> list[Sequence[Message]]:
    starts = [at for at, message in enumerate(messages) if message.is_prompt or at == 0]
    return [messages[start:stop] for start, stop in pairwise([*starts, len(messages)])]


def _prompt_key(first: Message) -> int | None:
    """Identify a turn by its prompt, masked, since an export's prompts are."""
    return prompts.digest(redact(first.text)[0]) if first.is_prompt else None
