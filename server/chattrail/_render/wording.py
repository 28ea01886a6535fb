"""The words for steps, edits and times, the same in every format."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from chattrail._core.diffs import count_lines
from chattrail._core.model import (
    Edit,
    EditStatus,
    FileAction,
    Message,
    ToolCall,
    ToolKind,
    ToolStatus,
)
from chattrail._core.text import counted
from chattrail._query.results import ChatSummary

GAP = "A message could not be read."
DROPPED = "The messages below were dropped from the chat by a rewind or an edited prompt."

_VERBS = {
    ToolKind.READ: "Read",
    ToolKind.EDIT: "Edit",
    ToolKind.SHELL: "Ran",
    ToolKind.SEARCH: "Searched",
    ToolKind.SUBAGENT: "Delegated",
}
_LISTING = re.compile(r"ls$|list_?dir", re.IGNORECASE)
_RUN_PHRASES = {
    ToolKind.READ: ("read", "file"),
    ToolKind.EDIT: ("tried", "edit"),
    ToolKind.SHELL: ("ran", "command"),
    ToolKind.SEARCH: ("searched", "time"),
    ToolKind.SUBAGENT: ("delegated", "task"),
    ToolKind.OTHER: ("called", "tool"),
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def verb(tool: ToolCall) -> str:
    """What goes before the call's subject."""
    if tool.kind is ToolKind.SEARCH and _LISTING.match(tool.name):
        return "Listed"
    return _VERBS.get(tool.kind) or tool.name or "Tool"


def subject(tool: ToolCall, label: Callable[[str], str]) -> str:
    """What the call was aimed at; `label` shortens it where it is a path."""
    is_path = tool.kind in (ToolKind.READ, ToolKind.EDIT) or verb(tool) == "Listed"
    return label(tool.subject) if is_path and tool.subject else tool.subject


def outcome(status: ToolStatus | EditStatus) -> str:
    """A word for any end but the usual one."""
    return "" if status in (ToolStatus.DONE, EditStatus.APPLIED) else status.value


def edit_verb(edit: Edit) -> str:
    if edit.status is EditStatus.APPLIED:
        return edit.action.capitalize()
    return {FileAction.CREATED: "Create", FileAction.DELETED: "Delete"}.get(edit.action, "Edit")


def is_told_by_its_edits(message: Message) -> bool:
    """The call needs no line of its own beside its diffs."""
    return bool(message.edits) and (message.tool is None or message.tool.kind is ToolKind.EDIT)


def run_summary(tools: Iterable[ToolCall]) -> str:
    """Many calls in one phrase: `Read 3 files, ran 1 command`."""
    phrases = []
    for kind, count in Counter(tool.kind for tool in tools).items():
        did, noun = _RUN_PHRASES[kind]
        phrases.append(f"{did} {counted(count, noun)}")
    return ", ".join(phrases).replace(" 1 time", " once").capitalize()


def unified(edit: Edit) -> str:
    """The hunks as in a unified diff, with line numbers where they are known."""
    lines: list[str] = []
    for hunk in edit.hunks:
        if hunk.old_start is None or hunk.new_start is None:
            lines.append("@@")
        else:
            added, removed = count_lines([hunk])
            old = _range(hunk.old_start, len(hunk.lines) - added)
            lines.append(f"@@ -{old} +{_range(hunk.new_start, len(hunk.lines) - removed)} @@")
        lines += hunk.lines
    return "\n".join(lines)


def _range(start: int, count: int) -> str:
    return f"{start if count else max(start - 1, 0)},{count}"


def facts(chat: ChatSummary, project: str) -> list[str]:
    """What follows a chat's title in a document."""
    times = [readable_time(ms) for ms in (chat.created_at, chat.updated_at) if ms is not None]
    known = [
        f"Session {chat.id}",
        " to ".join(dict.fromkeys(times)),
        project and f"project {project}",
        chat.model and f"model {chat.model}",
        chat.branch and f"branch {chat.branch}",
    ]
    return [*filter(None, known), *chat.labels]


def agent_name(agent: str) -> str:
    return agent.replace("-", " ").title()


def iso_time(ms: int) -> str:
    return (_EPOCH + timedelta(milliseconds=ms)).isoformat(timespec="milliseconds")[:-6] + "Z"


def readable_time(ms: int) -> str:
    """In UTC, so that an export is the same wherever it is made."""
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(ms // 1000))
