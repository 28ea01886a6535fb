"""The results of navigating from a chat to its files.

Lines count from 1, and `message` is a position in the chat. A `path` is native for a local file and
a URI for a remote one.
"""

from attrs import frozen

from chattrail._core.model import FileAction


@frozen
class ChatFile:
    """A file that a chat changed, read or mentioned."""

    path: str
    """Where it is today."""
    action: FileAction
    line: int | None
    exists: bool | None
    """None for a file that this process cannot see, such as a remote one."""
    message: int | None
    actions: tuple[FileAction, ...]
    """All that the chat did with it. `action` is the first, in the order of `FileAction`."""


@frozen
class Target:
    """Where a link to a file leads today."""

    path: str
    uri: str | None
    """None for a relative path in a chat that has no folder."""
    line: int | None
    exists: bool | None
    """None when this process cannot see the file: ask again with its text for today's line."""
    last_seen: str | None = None
    """Unless the file exists, its text as the chat last saw it, if it did. `line` is in this."""


@frozen
class Versions:
    """A file before and after one edit."""

    path: str
    """The file as the chat knew it."""
    before: str
    after: str
    whole: bool
    """False when the chat holds only the changed passages, which the texts then consist of."""
