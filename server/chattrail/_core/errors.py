"""Failures that a front end shows as they are: what happened, where, and what to try."""


class ChattrailError(Exception):
    """The work could not be done."""


class UsageError(ChattrailError, ValueError):
    """The call itself was wrong: an ambiguous date, an unknown format, a negative limit."""


class NoDataError(ChattrailError, FileNotFoundError):
    """There is neither Cursor data nor an archive. The message says where we looked."""


class UnknownChatError(ChattrailError, LookupError):
    """An id names no chat, or a prefix names several."""


class ArchiveError(ChattrailError):
    """Our archive cannot be read or written."""


class Cancelled(Exception):
    """Whoever asked no longer wants the answer."""
