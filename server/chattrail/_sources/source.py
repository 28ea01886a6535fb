"""The base class of every reader, `Source`, and the values that it returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from attrs import field, frozen

from chattrail._core.machine import Machine
from chattrail._core.model import Chat, Clue, FileRef, Message, Problem

READER_VERSION = 3
"""Raise it when a reader improves: every chat still in its store is then read again."""


class StoreKind(StrEnum):
    """The name of a kind of store, which is also the `source` of the chats read from it.

    Any string is accepted, as in `StoreKind("aider")`: a new reader needs no member here, and
    a later release may have written names of its own to the archive.
    """

    GLOBAL_DB = "cursor-db"
    WORKSPACE_DB = "cursor-workspace-db"
    CLI_STORE = "cursor-cli"
    OLD_DB = "cursor-old-db"
    ORPHANS = "cursor-orphans"
    TRANSCRIPTS = "cursor-transcript"
    WEB_CACHE = "cursor-web-cache"
    COPILOT = "copilot"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    PROMPT_LOG = "cursor-prompt-log"
    TRACKING_DB = "cursor-tracking-db"
    RULES = "cursor-rules"
    AGENT_HOST = "cursor-agent-host"
    JSON_EXPORT = "chattrail-export"
    SPECSTORY = "specstory"
    EXPORT_CHAT = "cursor-export"

    @classmethod
    def _missing_(cls, value: object) -> "StoreKind | None":
        if not isinstance(value, str):
            return None
        kind = str.__new__(cls, value)
        kind._name_, kind._value_ = value.upper().replace("-", "_"), value
        return kind

    def __reduce_ex__(self, protocol: object) -> tuple[type["StoreKind"], tuple[str]]:
        # Some versions of Python pickle a member by its name, which only those above have.
        return StoreKind, (self.value,)


class Store(NamedTuple):
    """A file or folder to read. One file may be two stores, of different kinds."""

    kind: StoreKind
    path: Path


class ChatEntry(NamedTuple):
    id: str
    fingerprint: str
    """Differs whenever `read` would give something else.

    A reader may append "+" and more detail while a chat is recent. Dropping that is no change.
    """
    recency: int = 0
    """Only orders the work, highest first: the latest activity, where it is cheap to learn."""


@frozen
class ChatMetadata:
    """What a store says about a chat, which may be kept in another store.

    The title, flag and parent fill in for a chat that does not give its own.
    """

    chat_id: str
    clues: tuple[Clue, ...] = ()
    title: str | None = None
    archived: bool | None = None
    parent_id: str | None = None
    deleted: bool = False
    """The user deleted it. The archive erases such a chat in time, so it must be certain."""
    files: tuple[FileRef, ...] = ()


class ScoredCommit(NamedTuple):
    """A git commit, with how many of its lines Cursor attributes to AI."""

    hash: str
    branch: str
    timestamp: int | None
    lines_added: int
    ai_lines_added: int


@frozen
class ScanResult:
    entries: tuple[ChatEntry, ...] = ()
    metadata: tuple[ChatMetadata, ...] = ()
    folders: tuple[str, ...] = ()
    """Folders known to have been opened as projects, with or without chats."""
    commits: tuple[ScoredCommit, ...] = ()
    problems: tuple[Problem, ...] = ()
    complete: bool = True
    """False when part of the store could not be listed: a chat left out may still be there."""
    unknown: Mapping[str, int] = field(factory=dict)
    """As in `ReadResult`, for what belongs to no one chat, such as `file *.foo`."""


class ResumePoint(NamedTuple):
    """Where a reader can go on when a copy has grown."""

    position: int
    """How many of the chat's messages it will leave as they are, absent and dropped ones apart."""
    state: bytes
    """The reader's own: its place in the store, and what it carries from earlier messages."""


class Resumption(NamedTuple):
    """What a reader is given to go on from a resume point."""

    point: ResumePoint
    start: int
    """A position before the point's."""
    messages: tuple[Message, ...]
    """The chat as last read, from `start` on."""
    earlier: Callable[[], Iterable[Message]]
    """Gives the messages before `start`, last first. Each costs a read, so stop early."""


class CannotResume(Exception):
    """A copy has done more than grow, or its new part reaches back. It has to be read whole."""


@frozen
class ReadResult:
    chat: Chat | None
    """None for a draft without messages, or when nothing of the chat could be read."""
    problems: tuple[Problem, ...] = ()
    unknown: Mapping[str, int] = field(factory=dict)
    """How often each thing that the reader does not understand occurred, such as `record foo`."""
    resume_point: ResumePoint | None = field(default=None, eq=False)


class StoreUnavailable(Exception):
    """A store is busy, forbidden, corrupt or gone. That says nothing about its chats."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


class Source:
    """An open store, and the base class of readers. By itself it finds no chats.

    A reader returns damage as problems, and raises only `StoreUnavailable` and `CannotResume`.
    """

    def __init__(self, store: Store, machine: Machine) -> None:
        self.store = store
        self.machine = machine

    def scan(self) -> ScanResult:
        """List what the store holds, decoding as little as possible."""
        return ScanResult()

    def scan_recent(self, also: Sequence[str]) -> Mapping[str, ChatEntry | None] | None:
        """Return the entries of the chats that `change_token` follows, and of those in `also`.

        A chat that the store lacks has none. Return None if only a whole scan can tell.
        """
        return None

    def read(self, chat_id: str) -> ReadResult:
        """Read one chat. It may run in a process that never called `scan`."""
        return ReadResult(None)

    def resume(self, chat_id: str, resumption: Resumption) -> ReadResult:
        """Return what `read` would, less the messages before `resumption.start`."""
        raise CannotResume

    def change_token(self) -> str:
        """Return a token that changes with any new or recent chat, but not with UI state.

        It is taken every second while the store's files keep changing, so it must cost a few
        milliseconds at most. A change to an old chat may escape it: a slower sweep finds those.
        """
        return ""

    def close(self) -> None:
        """Release the store's files."""
