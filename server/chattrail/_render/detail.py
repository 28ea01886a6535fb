"""How much of a chat is shown."""

from enum import StrEnum

from attrs import evolve

from chattrail._core.model import Message, Role


class Detail(StrEnum):
    CHAT = "chat"
    """Prompts and replies."""
    TOOLS = "tools"
    """Also tool calls and diffs."""
    FULL = "full"
    """Also thinking and tool output."""


def at_detail(message: Message, detail: Detail) -> Message | None:
    """What is left of a message. At full detail that is all of it, so positions hold."""
    if detail is Detail.FULL or message.gap:
        return message
    match message.role, detail:
        case Role.THINKING, _:
            return None
        case Role.TOOL, Detail.CHAT:
            return None
        case Role.TOOL, _:
            return evolve(message, text="") if message.text else message
        case _, Detail.CHAT if message.edits:
            message = evolve(message, edits=())
    is_empty = not (message.text or message.edits or message.images)
    return None if is_empty and message.role is Role.ASSISTANT else message
