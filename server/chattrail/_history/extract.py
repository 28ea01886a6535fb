"""Every chat in one call, for scripts."""

from typing import Any

from chattrail._history.history import History


def extract_all_conversations() -> list[dict[str, Any]]:
    """All chats' prompts and replies, newest first and unredacted, as the JSON export has them.

    Raises FileNotFoundError when there is neither Cursor data nor an archive.
    """
    history = History()
    history.sync()
    return list(history.conversations(detail="chat", redact=False))
