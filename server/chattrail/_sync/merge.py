"""One chat from the copy that we hold and a copy just read. Nothing that we held is lost."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from attrs import evolve

from chattrail._core.model import Chat, Gap, Message, Role, ToolStatus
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
    if ours is None:
        return Merged(_without_absent(theirs), whole=True)
    if _supersedes(theirs, ours):
        return Merged(_in_place_of(ours, _without_absent(theirs)), whole=True)
    if _STANDING[ours.source] != _STANDING[theirs.source]:
        return Merged(ours, whole=False)
    if theirs.prompts_only:
        return Merged(_extended_log(ours, theirs), whole=True)

    age = _compare(theirs.updated_at, ours.updated_at)
    messages, whole = _restored(shown(theirs), shown(ours), newer=age > 0)
    result = _without_absent(evolve(theirs, messages=tuple(messages)))
    # Pruned rows take their times with them, so a copy with gaps may only seem older.
    is_old_backup = age < 0 or (age == 0 and len(result.messages) < len(shown(ours)))
    if is_old_backup and not (unchanged and whole):
        return Merged(_completed(ours, theirs), whole=False)

    if _is_remains(theirs) and not _is_remains(ours):
        result = evolve(result, source=ours.source, title=ours.title, archived=ours.archived)
    former = _dropped(ours) if unchanged else ours.messages
    return Merged(_with_dropped(result, former, _dropped(theirs)), whole)


def shown(chat: Chat) -> list[Message]:
    """Its messages without the dropped ones."""
    return [message for message in chat.messages if not message.dropped]


def is_outranked(kind: StoreKind, ours: Chat) -> bool:
    """Whether a copy in that kind of store is not even worth reading."""
    return _STANDING[kind] > _STANDING[ours.source] and not _is_remains(ours)


def _supersedes(theirs: Chat, ours: Chat) -> bool:
    """A better kind of store wins outright, except that remains must also be as long."""
    lead = _STANDING[ours.source] - _STANDING[theirs.source]
    if lead and (_is_remains(ours) or _is_remains(theirs)):
        lead = len(_prompts(theirs)) - len(_prompts(ours)) or lead
    return lead > 0


def _in_place_of(ours: Chat, theirs: Chat) -> Chat:
    """Two kinds of store word a reply differently, so only whole turns beyond theirs are kept."""
    beyond = _prompts(ours)[len(_prompts(theirs)) :]
    surplus = shown(ours)[beyond[0] :] if beyond else []
    return _with_dropped(theirs, surplus, _dropped(ours))


def _completed(ours: Chat, older: Chat) -> Chat:
    """An older copy can still fill our gaps, and show turns that were rewound before we looked."""
    wanted = {*ours.absent, *(message.key for message in ours.messages if message.gap)}
    messages = shown(ours)
    at = 0
    for message in shown(older):
        if message.key in wanted and not message.gap:
            messages = [m for m in messages if not (m.gap and m.key == message.key)]
            messages.insert(at, message)
            at += 1
        elif message.key and not message.gap:
            later = (n for n in range(at, len(messages)) if messages[n].key == message.key)
            at = next(later, at - 1) + 1
    found = {message.key for message in messages}
    absent = tuple(key for key in ours.absent if key not in found)
    chat = evolve(ours, messages=(*messages, *_dropped(ours)), absent=absent)
    return _with_dropped(chat, older.messages)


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
        else:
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


def _with_dropped(chat: Chat, *versions: Sequence[Message]) -> Chat:
    """Add, as dropped, whatever other versions of the chat hold that it does not."""
    messages = list(chat.messages)
    for version in versions:
        held = Counter(map(_identity, messages))
        for position, message in enumerate(version):
            in_its_place = chat.messages[position : position + 1]
            if held[_identity(message)] > 0:
                held[_identity(message)] -= 1
            elif _has_content(message) and not _has_grown(message, in_its_place):
                messages.append(evolve(message, dropped=True))
    return evolve(chat, messages=tuple(messages))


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
    present = tuple(message for message in chat.messages if message.gap is not Gap.ABSENT)
    absent = (message.key for message in chat.messages if message.gap is Gap.ABSENT)
    keys = {message.key for message in present} if chat.absent else ()
    return evolve(
        chat, messages=present, absent=(*(key for key in chat.absent if key not in keys), *absent)
    )


def _dropped(chat: Chat) -> list[Message]:
    return [message for message in chat.messages if message.dropped]


def _is_remains(chat: Chat) -> bool:
    return StoreKind(chat.source).holds_lost_chats


def _has_content(message: Message) -> bool:
    return not message.gap and bool(
        message.text or message.tool or message.edits or message.files or message.images
    )


def _prompts(chat: Chat) -> list[int]:
    """Their positions."""
    return [at for at, message in enumerate(shown(chat)) if message.role is Role.USER]


def _statuses(message: Message) -> set[str]:
    return {edit.status for edit in message.edits}


def _edit_detail(message: Message) -> int:
    return sum(
        bool(edit.hunks) + (edit.after is not None) + (not edit.blind) for edit in message.edits
    )


def _compare(theirs: int | None, ours: int | None) -> int:
    return 0 if theirs is None or ours is None else theirs - ours
