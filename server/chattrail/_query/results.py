"""The values that queries take and return: filters, chat lists, statistics and diagnostics."""

import os
from datetime import date
from enum import StrEnum

from attrs import field, frozen

from chattrail._core.model import ChatState, Problem
from chattrail._core.paths import PathLike, as_texts
from chattrail._core.times import epoch_ms
from chattrail._sources.source import StoreKind


def _first_moment(time: int | date | None) -> int | None:
    return epoch_ms(time) if isinstance(time, date) else time


def _last_moment(time: int | date | None) -> int | None:
    return epoch_ms(time, end=True) if isinstance(time, date) else time


def _path_text(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)


@frozen(kw_only=True)
class Filter:
    """Chats that meet every condition given. The empty filter takes all projects."""

    workspaces: tuple[str, ...] = field(default=(), converter=as_texts)
    """The project: folders as paths or URIs, which need not exist any more."""
    everywhere: bool = False
    """Take other projects' chats too; `workspaces` then only says which chats are `here`."""
    since: int | None = field(default=None, converter=_first_moment)
    """Last active at or after this time: epoch milliseconds, a `datetime` or a `date`."""
    until: int | None = field(default=None, converter=_last_moment)
    """Begun at or before this time. A `date` includes the whole of that day."""
    contains: str | None = None
    """Text that the chat holds anywhere, ignoring case and accents."""
    file: str | None = field(default=None, converter=_path_text)
    """A file that the chat changed, read, attached or named, also before git renamed it."""
    deleted: bool = False
    """Take the chats that the user deleted in Cursor too."""


@frozen(kw_only=True)
class ChatSummary:
    id: str
    title: str
    created_at: int | None
    updated_at: int | None
    message_count: int
    """Prompts plus replies with text."""
    workspaces: tuple[str, ...]
    source: str
    archived: bool
    state: ChatState
    agent: str
    model: str | None
    mode: str | None
    status: str | None
    branch: str | None
    parent_id: str | None
    prompts_only: bool
    length: int
    """Messages at full detail, dropped ones included: one more than the last position."""
    here: bool
    """It belongs to the project that was asked about."""
    reason: str | None
    """Why it belongs to its workspaces, as a sentence."""
    worktree: str | None
    """The name of the git worktree that it ran in."""

    @property
    def labels(self) -> list[str]:
        """What sets it apart from an ordinary chat, in the words that every view uses."""
        marks = {
            self.agent: self.agent != "cursor",
            str(self.state): self.state is not ChatState.LIVE,
            "archived": self.archived,
            "prompts only": self.prompts_only,
            f"worktree {self.worktree}": self.worktree is not None,
        }
        return [label for label, applies in marks.items() if applies]


@frozen
class ChatList:
    chats: tuple[ChatSummary, ...]
    total: int
    """How many there are before `limit` and `offset`."""


@frozen
class Day:
    date: str
    """In ISO form, in the local time zone."""
    chats: int
    """How many began that day."""
    messages: int


@frozen
class Share:
    name: str
    chats: int
    messages: int


@frozen
class EditedFile:
    path: str
    edits: int
    lines_added: int
    lines_removed: int


@frozen
class ToolUse:
    name: str
    calls: int
    failures: int


@frozen
class CommitShare:
    commits: int
    lines_added: int
    ai_lines_added: int


@frozen
class Stats:
    """A subagent's edits and tool calls count with its parent's; its messages do not."""

    chats: int
    messages: int
    lines_added: int
    lines_removed: int
    days: tuple[Day, ...]
    """Those with any activity, in order. The other lists put the largest first."""
    projects: tuple[Share, ...]
    models: tuple[Share, ...]
    modes: tuple[Share, ...]
    files: tuple[EditedFile, ...]
    """The most edited."""
    tools: tuple[ToolUse, ...]
    commits: CommitShare | None
    """Those that Cursor scored while these chats ran. It does not record their repository."""


class Condition(StrEnum):
    OK = "ok"
    NO_DATA = "no_data"
    NO_CHATS = "no_chats"
    NO_PROJECT_CHATS = "no_project_chats"
    UNKNOWN_LAYOUT = "unknown_layout"
    FORBIDDEN = "forbidden"
    UNREADABLE = "unreadable"


@frozen
class Diagnosis:
    condition: Condition
    message: str


@frozen
class StoreReport:
    path: str
    kind: StoreKind
    size: int
    readable: bool
    reason: str | None
    """Why it is not readable, or not read."""
    chats: int
    """How many it lists, empty drafts included."""


@frozen
class Info:
    version: str
    python: str
    sqlite: str
    platform: str
    archive: str
    archive_version: int
    archive_size: int
    settings: str
    chats: int
    """All that a list of every project shows."""
    project_chats: int | None
    states: dict[str, int]
    sources: dict[str, int]
    stores: dict[str, int]
    rules: tuple[str, ...]
    looked: tuple[str, ...]
    diagnosis: Diagnosis
    skipped: dict[str, int]
    problems: tuple[Problem, ...]


@frozen
class MovedFolder:
    old: str
    new: str
    chats: int
    reason: str
