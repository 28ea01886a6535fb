"""Find, read, export and blame your Cursor chats.

The names in `__all__` are the public interface. Every module with a leading underscore is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from chattrail._core.version import __version__ as __version__

if TYPE_CHECKING:
    from chattrail._core.errors import ChattrailError
    from chattrail._history.extract import extract_all_conversations
    from chattrail._history.history import History
    from chattrail._query.results import Filter

__all__ = ["ChattrailError", "Filter", "History", "extract_all_conversations"]


# Imported on first use, so that each command loads only what it needs.
_HOMES = {
    "ChattrailError": "_core.errors",
    "Filter": "_query.results",
    "History": "_history.history",
    "extract_all_conversations": "_history.extract",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'chattrail' has no attribute {name!r}")
    return getattr(import_module(f"chattrail.{_HOMES[name]}"), name)
