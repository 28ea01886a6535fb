"""The unit of a sync's work: one chat, and the copies of it that have changed."""

from typing import NamedTuple

from chattrail._sources.source import Store


class Copy(NamedTuple):
    store: Store
    store_number: int
    fingerprint: str
    was_whole: bool
    unchanged: bool
    """We hold this very data, and read it again only because we were told to."""


class Job(NamedTuple):
    chat_id: str
    copies: tuple[Copy, ...] = ()
    """Best store first."""
    stale: bool = False
    """Its record must be made again even if no copy brings anything new."""
    deleted: bool = False
    """The user deleted it before we met it, so it is read only to know its prompts."""
