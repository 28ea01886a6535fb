"""Finding the archived chat that an imported one is a copy of, so that the two stay one chat."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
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
    if registry.rank(ours.source) > registry.rank(chat.source):
        return chat
    if (messages := _with_our_turns(chat, ours)) is not None:
        return evolve(chat, messages=messages, title=chat.title or ours.title)
    return evolve(ours, clues=chat.clues) if ours.source == chat.source else ours


def _with_our_turns(chat: Chat, ours: Chat) -> tuple[Message, ...] | None:
    """Return the chat's messages with our version of each turn, or None if it has nothing new.

    Every file words a turn its own way, which must not pass for another version of that turn.
    """
    held, turns = _turns(ours.shown), _turns(chat.shown)
    held_keys, keys = ([_prompt_key(turn[0]) for turn in each] for each in (held, turns))
    known = {_prompt_key(message) for message in ours.messages if message.dropped} - {None}
    same = SequenceMatcher(None, keys, held_keys, autojunk=False).get_matching_blocks()
    paired = {at + step: to + step for at, to, size in same for step in range(size)}
    has_news = False
    for at, turn in enumerate(turns):
        if at not in paired:
            has_news |= keys[at] not in known
        elif ours.source == chat.source and _has_grown(held[paired[at]], turn):
            has_news = True
        else:
            turns[at] = held[paired[at]]
    return tuple(message for turn in turns for message in turn) if has_news else None


def _has_grown(ours: Sequence[Message], theirs: Sequence[Message]) -> bool:
    """Whether a turn that was still being written when we imported it has gone on since."""
    before, after = ("".join(message.text for message in turn) for turn in (ours, theirs))
    return after.startswith(before) and (len(after), len(theirs)) > (len(before), len(ours))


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
