"""One chat from the copy that we hold and a copy just read. Nothing that we held is lost."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from attrs import evolve

from chattrail._model import Chat, Gap, Message, Role, ToolStatus
from chattrail._sources.source import StoreKind

_STANDING = {kind.value: rank for rank, kind in enumerate(StoreKind)}
_STANDING[StoreKind.OLD_DB] = _STANDING[StoreKind.GLOBAL_DB]


class Merged(NamedTuple):
    chat: Chat | None
    whole: bool
    """Their copy lacks nothing that the result shows, dropped turns apart."""


def merge(ours: Chat | None, theirs: Chat | None, *, unchanged: bool = False) -> Merged:
    """With `unchanged`, the store's data is as it was, and any difference is a better reader's."""
    if theirs is None or not any(map(_has_content, theirs.messages)):
        return Merged(ours, whole=False)
    if ours is None or _supersedes(theirs, ours):
        return Merged(_without_absent(theirs), whole=True)
    if _STANDING[ours.source] != _STANDING[theirs.source]:
        return Merged(ours, whole=False)
    if theirs.prompts_only:
        return Merged(_extended_log(ours, theirs), whole=True)

    current = [message for message in ours.messages if not message.dropped]
    age = _compare(theirs.updated_at, ours.updated_at)
    offered = [message for message in theirs.messages if not message.dropped]
    messages, whole = _restored(offered, current, newer=age > 0)
    # Pruned rows take their times with them, so a copy with gaps may only seem older.
    is_old_backup = age < 0 or (age == 0 and len(messages) < len(current))
    if is_old_backup and not (unchanged and whole):
        return Merged(ours, whole=False)

    former = [message for message in ours.messages if message.dropped or not unchanged]
    # A copy from another archive may have dropped turns of its own.
    known = set(map(_identity, former))
    former += (m for m in theirs.messages if m.dropped and _identity(m) not in known)
    source = ours.source if StoreKind(theirs.source).holds_lost_chats else theirs.source
    return Merged(evolve(theirs, source=source, messages=_with_dropped(messages, former)), whole)


def is_outranked(kind: StoreKind, ours: Chat) -> bool:
    """Whether a copy in that kind of store is not even worth reading."""
    return _STANDING[kind] > _STANDING[ours.source] and not StoreKind(ours.source).holds_lost_chats


def _supersedes(theirs: Chat, ours: Chat) -> bool:
    """A better kind of store wins outright, except that remains must also be as long."""
    lead = _STANDING[ours.source] - _STANDING[theirs.source]
    if lead and any(StoreKind(chat.source).holds_lost_chats for chat in (ours, theirs)):
        lead = _prompt_count(theirs) - _prompt_count(ours) or lead
    return lead > 0


def _restored(
    theirs: Sequence[Message], ours: Sequence[Message], *, newer: bool
) -> tuple[list[Message], bool]:
    """Their messages, with ours in place of any that the store has pruned."""
    # One record of a store can give several messages, which then share its key.
    held: dict[str, list[Message]] = {}
    for message in ours:
        if message.key and not message.gap:
            held.setdefault(message.key, []).append(message)
    messages = []
    whole = True
    for message in theirs:
        mine = held.get(message.key, [])
        if message.gap and mine:
            messages += mine
            whole = False
        elif message.gap is not Gap.ABSENT:
            twin = next((one for one in mine if _identity(one) == _identity(message)), None)
            messages.append(twin if twin and _is_poorer(message, twin, newer=newer) else message)
    return messages, whole


def _is_poorer(theirs: Message, ours: Message, *, newer: bool) -> bool:
    """Cursor trims tool output and files' contents as a matter of course."""
    if theirs.tool is None or ours.tool is None:
        return not newer and theirs.text != ours.text and ours.text.startswith(theirs.text)
    if theirs.tool.status is not ours.tool.status or _statuses(theirs) != _statuses(ours):
        return not newer and theirs.tool.status is ToolStatus.RUNNING
    return bool(ours.text and not theirs.text) or _edit_detail(theirs) < _edit_detail(ours)


def _with_dropped(messages: list[Message], former: Sequence[Message]) -> tuple[Message, ...]:
    kept = Counter(map(_identity, messages))
    dropped = []
    for position, message in enumerate(former):
        if kept[_identity(message)] > 0:
            kept[_identity(message)] -= 1
        elif _has_content(message) and not _has_grown(message, messages[position : position + 1]):
            dropped.append(evolve(message, dropped=True))
    return (*messages, *dropped)


def _identity(message: Message) -> Hashable:
    # An edited prompt can keep its key.
    if message.key and message.role is not Role.USER:
        return message.key, message.role, message.tool and message.tool.name
    if message.tool is not None:
        return message.tool.name, message.tool.subject
    return message.role, message.text


def _has_grown(message: Message, in_its_place: Sequence[Message]) -> bool:
    """A reply without a key that was still streaming when we last read it."""
    return message.role in (Role.ASSISTANT, Role.THINKING) and any(
        other.role is message.role and other.text.startswith(message.text) for other in in_its_place
    )


def _extended_log(ours: Chat, theirs: Chat) -> Chat:
    """A prompt log rolls: its oldest entries leave without having been rewound."""
    still_there = {message.text for message in theirs.messages}
    rolled_off = tuple(message for message in ours.messages if message.text not in still_there)
    created_at = ours.created_at or theirs.created_at
    return evolve(theirs, messages=rolled_off + theirs.messages, created_at=created_at)


def _without_absent(chat: Chat) -> Chat:
    return evolve(chat, messages=tuple(m for m in chat.messages if m.gap is not Gap.ABSENT))


def _has_content(message: Message) -> bool:
    return not message.gap and bool(
        message.text or message.tool or message.edits or message.files or message.images
    )


def _prompt_count(chat: Chat) -> int:
    return sum(message.role is Role.USER and not message.dropped for message in chat.messages)


def _statuses(message: Message) -> set[str]:
    return {edit.status for edit in message.edits}


def _edit_detail(message: Message) -> int:
    return sum(
        bool(edit.hunks) + (edit.after is not None) + (not edit.blind) for edit in message.edits
    )


def _compare(theirs: int | None, ours: int | None) -> int:
    return 0 if theirs is None or ours is None else theirs - ours
