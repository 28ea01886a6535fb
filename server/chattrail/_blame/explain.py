"""Explaining an edit by the prompt that asked for it and the replies around it."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from chattrail._blame.results import Explanation
from chattrail._core.errors import UsageError
from chattrail._core.model import Message, Role
from chattrail._query.catalog import Catalog

_PAGE_SIZE = 64


def explain(catalog: Catalog, number: int, message: int) -> Explanation:
    """Return the prompt and replies of a message's turn, reading no more of the chat than that."""
    row = catalog.rows[number]
    if not 0 <= message < row.length:
        raise UsageError(f"Chat {row.id} has no message {message}")
    turn_so_far: list[Message] = []
    for earlier in _backwards(catalog, number, message):
        turn_so_far.append(earlier)
        if _is_prompt(earlier):
            break
    prompt = turn_so_far[-1] if _is_prompt(turn_so_far[-1]) else None
    rest = takewhile(
        lambda later: not _is_prompt(later) and later.dropped == turn_so_far[0].dropped,
        _forwards(catalog, number, message + 1),
    )
    # A reply before some other tool call announced that call, and not this edit.
    lead_in = _replies(takewhile(lambda one: one.tool is None or bool(one.edits), turn_so_far))
    replies = lead_in[:1] + _replies(rest)[-1:] or _replies(turn_so_far)[:1]
    return Explanation(
        prompt=prompt.text if prompt else "",
        prompt_message=message + 1 - len(turn_so_far) if prompt else None,
        explanation="\n\n".join(replies),
        model=next((one.model for one in turn_so_far if one.model), row.model),
        timestamp=next((one.timestamp for one in turn_so_far if one.timestamp), None),
    )


def _is_prompt(message: Message) -> bool:
    return message.role is Role.USER and bool(message.text.strip())


def _replies(messages: Iterable[Message]) -> list[str]:
    return [text for one in messages if one.role is Role.ASSISTANT and (text := one.text.strip())]


def _backwards(catalog: Catalog, number: int, last: int) -> Iterator[Message]:
    for stop in range(last + 1, 0, -_PAGE_SIZE):
        yield from reversed(catalog.messages(number, max(0, stop - _PAGE_SIZE), stop, lean=True))


def _forwards(catalog: Catalog, number: int, first: int) -> Iterator[Message]:
    for start in range(first, catalog.rows[number].length, _PAGE_SIZE):
        yield from catalog.messages(number, start, start + _PAGE_SIZE, lean=True)
