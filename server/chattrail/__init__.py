"""Find, read, export and blame your Cursor chats.

The names in `__all__` are the public interface. Every module with a leading underscore is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chattrail._errors import ChattrailError
    from chattrail._history.extract import extract_all_conversations
    from chattrail._history.history import History
    from chattrail._listing import Filter

__all__ = ["ChattrailError", "Filter", "History", "extract_all_conversations"]
__version__ = "0.1.0"

# Imported on first use, so that each command loads only what it needs.
_HOMES = {
    "ChattrailError": "_errors",
    "Filter": "_listing",
    "History": "_history.history",
    "extract_all_conversations": "_history.extract",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'chattrail' has no attribute {name!r}")
    return getattr(import_module(f"chattrail.{_HOMES[name]}"), name)
