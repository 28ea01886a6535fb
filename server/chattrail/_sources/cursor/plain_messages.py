"""Values shaped as `messages[]` of `{role, content}`."""

from collections.abc import Iterator

from chattrail._core.model import Chat, Message, Role, ToolCall
from chattrail._sources.source import StoreKind
from chattrail._sources.toolkit.dialogue import content_text, time_span
from chattrail._sources.toolkit.records import Record, epoch_ms, mappings, text

_ROLES = {"user": Role.USER, "assistant": Role.ASSISTANT, "ai": Role.ASSISTANT, "tool": Role.TOOL}
_DEPTH = 3


def conversations(value: object, depth: int = _DEPTH) -> Iterator[Record]:
    """The objects near the top of `value` that have such a list."""
    record = {"messages": value} if isinstance(value, list) else value
    if not isinstance(record, dict):
        return
    if any("role" in item and "content" in item for item in mappings(record, "messages")):
        yield record
    elif depth:
        for inner in value if isinstance(value, list) else record.values():
            yield from conversations(inner, depth - 1)


def id_of(conversation: Record) -> str:
    return text(conversation, "id") or text(conversation, "sessionId")


def read_conversation(chat_id: str, conversation: Record, source: StoreKind) -> Chat | None:
    messages = tuple(filter(None, map(_message, mappings(conversation, "messages"))))
    if not messages:
        return None
    first, last = time_span(messages)
    return Chat(
        chat_id,
        source.value,
        messages,
        text(conversation, "title") or text(conversation, "name") or None,
        created_at=epoch_ms(conversation.get("createdAt")) or first,
        updated_at=last,
    )


def _message(item: Record) -> Message | None:
    role = _ROLES.get(text(item, "role").lower())
    content = content_text(item.get("content"))
    if role is None or not content:
        return None
    time = epoch_ms(item.get("timestamp")) or epoch_ms(item.get("createdAt"))
    call = ToolCall(text(item, "name") or "tool") if role is Role.TOOL else None
    return Message(role, content, text(item, "id"), time, tool=call)
