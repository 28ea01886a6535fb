"""Which chats a query is about, and what a list says of each."""

from attrs import field, frozen

from chattrail._core.model import ChatState
from chattrail._core.paths import as_texts


@frozen(kw_only=True)
class Filter:
    """Chats that meet every condition given. The empty filter takes all projects."""

    workspaces: tuple[str, ...] = field(default=(), converter=as_texts)
    """The project: folders as paths or URIs, which need not exist any more."""
    everywhere: bool = False
    """Take other projects' chats too; `workspaces` then only says which chats are `here`."""
    since: int | None = None
    """Active at or after this time, in epoch milliseconds."""
    until: int | None = None
    """Begun at or before this time."""
    contains: str | None = None
    file: str | None = None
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
