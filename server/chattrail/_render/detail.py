"""How much of a chat is shown."""

from enum import StrEnum


class Detail(StrEnum):
    CHAT = "chat"
    """Prompts and replies."""
    TOOLS = "tools"
    """Also tool calls and diffs."""
    FULL = "full"
    """Also thinking and tool output."""
