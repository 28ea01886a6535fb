"""Merging the archived chat (ours) with a copy just read (theirs), so that nothing is lost."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from attrs import evolve

from chattrail._core.model import Chat, Gap, Message, Role, ToolStatus
from chattrail._sources import registry
from chattrail._sources.source import StoreKind


class Merged(NamedTuple):
    """The result of a merge. The chat is None if neither side has any message."""

    chat: Chat | None
    whole: bool
    """Their copy lacks nothing that the result shows, dropped turns apart."""


def merge(ours: Chat | None, theirs: Chat | None, *, unchanged: bool = False) -> Merged:
    """Merge their copy into ours. Our messages that a newer copy lacks are kept as dropped.

    With `unchanged`, the store's data is as it was, and any difference comes from a better reader.
    """
    if theirs is None or not any(map(_has_content, theirs.messages)):
        return Merged(ours, whole=False)
    if ours is None:
        return Merged(_without_absent(theirs), whole=True)
    if theirs.source != ours.source and not registry.is_known(ours.source):
        # A later release read ours from a kind of store that this one cannot judge.
        return Merged(ours, whole=False)
    if _supersedes(theirs, ours):
        return Merged(_replace_ours(ours, _without_absent(theirs)), whole=True)
    if _rank(ours.source) != _rank(theirs.source):
        return Merged(ours, whole=False)
    if theirs.prompts_only:
        return Merged(_merge_prompt_log(ours, theirs), whole=True)

    age = theirs.updated_at - ours.updated_at if theirs.updated_at and ours.updated_at else 0
    messages, whole = _restore_pruned(shown(theirs), shown(ours), newer=age > 0)
    result = _without_absent(evolve(theirs, messages=tuple(messages)))
    # Pruned rows take their times with them, so a copy with gaps may only seem older.
    is_old_backup = age < 0 or (age == 0 and len(result.messages) < len(shown(ours)))
    if is_old_backup and not (unchanged and whole):
        return Merged(_fill_from_older(ours, theirs), whole=False)

    if _is_leftover(theirs) and not _is_leftover(ours):
        result = evolve(result, source=ours.source, title=ours.title, archived=ours.archived)
    former = _dropped(ours) if unchanged else ours.messages
    return Merged(_with_dropped(result, former, _dropped(theirs)), whole)


def shown(chat: Chat) -> list[Message]:
    return [message for message in chat.messages if not message.dropped]


def is_outranked(kind: StoreKind, ours: Chat) -> bool:
    """Whether ours comes from a better kind of store, so that this copy need not be read."""
    return _rank(kind) > _rank(ours.source) and not _is_leftover(ours)


def _rank(kind: str) -> int:
    """Return a kind's rank in a merge, of which the lowest is best."""
    return registry.rank(StoreKind.GLOBAL_DB if kind == StoreKind.OLD_DB else kind)


def _supersedes(theirs: Chat, ours: Chat) -> bool:
    """Whether theirs replaces ours: the better store wins, but against a leftover the longer."""
    lead = _rank(ours.source) - _rank(theirs.source)
    if lead and (_is_leftover(ours) or _is_leftover(theirs)):
        lead = len(_prompt_positions(theirs)) - len(_prompt_positions(ours)) or lead
    return lead > 0


def _replace_ours(ours: Chat, theirs: Chat) -> Chat:
    """Return theirs, with our further turns as dropped. Two stores word one reply differently."""
    beyond = _prompt_positions(ours)[len(_prompt_positions(theirs)) :]
    surplus = shown(ours)[beyond[0] :] if beyond else []
    return _with_dropped(theirs, surplus, _dropped(ours))


def _fill_from_older(ours: Chat, older: Chat) -> Chat:
    """Fill our gaps from an older copy, and add as dropped its turns that were since rewound."""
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


def _restore_pruned(
    theirs: Sequence[Message], ours: Sequence[Message], *, newer: bool
) -> tuple[list[Message], bool]:
    """Return their messages, with ours for any that the store pruned, and whether none was."""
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
    """Whether their version of a message holds less. Cursor routinely trims output and files."""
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
    """Return what two versions of one message have in common."""
    # An edited prompt can keep its key.
    if message.key and message.role is not Role.USER:
        return message.key, message.role, message.tool and message.tool.name
    if message.tool is not None:
        return message.tool.name, message.tool.subject
    return message.role, message.text


def _has_grown(message: Message, in_its_place: Sequence[Message]) -> bool:
    """Whether a reply without a key was still streaming, and has since become longer."""
    return message.role in (Role.ASSISTANT, Role.THINKING) and any(
        other.role is message.role and other.text.startswith(message.text) for other in in_its_place
    )


def _merge_prompt_log(ours: Chat, theirs: Chat) -> Chat:
    """Merge a prompt log, whose oldest entries roll off without having been rewound."""
    still_there = {message.text for message in theirs.messages}
    rolled_off = tuple(message for message in ours.messages if message.text not in still_there)
    created_at = ours.created_at or theirs.created_at
    return evolve(theirs, messages=rolled_off + theirs.messages, created_at=created_at)


def _without_absent(chat: Chat) -> Chat:
    """Take out the messages that have no record, and keep their keys in `absent`."""
    present = tuple(message for message in chat.messages if message.gap is not Gap.ABSENT)
    absent = (message.key for message in chat.messages if message.gap is Gap.ABSENT)
    keys = {message.key for message in present} if chat.absent else ()
    return evolve(
        chat, messages=present, absent=(*(key for key in chat.absent if key not in keys), *absent)
    )


def _dropped(chat: Chat) -> list[Message]:
    return [message for message in chat.messages if message.dropped]


def _is_leftover(chat: Chat) -> bool:
    """Whether a chat was read from what Cursor left behind, such as an old database."""
    return registry.holds_lost_chats(chat.source)


def _has_content(message: Message) -> bool:
    return not message.gap and bool(
        message.text or message.tool or message.edits or message.files or message.images
    )


def _prompt_positions(chat: Chat) -> list[int]:
    return [at for at, message in enumerate(shown(chat)) if message.role is Role.USER]


def _statuses(message: Message) -> set[str]:
    return {edit.status for edit in message.edits}


def _edit_detail(message: Message) -> int:
    return sum(
        bool(edit.hunks) + (edit.after is not None) + (not edit.blind) for edit in message.edits
    )
