"""A message taken apart into the things that a view shows, in the order that it shows them.

Markdown, text, HTML and the terminal only decide how each kind of part looks. To add a kind, give
it a class, add that to `MessagePart` and yield it from `message_parts`. mypy then points at each
view that lacks it, and a test at the HTML template.
"""

from collections.abc import Callable, Iterator

from attrs import frozen

from chattrail._core import wording
from chattrail._core.diffs import count_lines
from chattrail._core.model import Edit, FileRef, Image, Message, Role, ToolCall, ToolKind
from chattrail._core.text import printable


@frozen
class Unreadable:
    """The place of a message whose record could not be read."""


@frozen
class Prose:
    """The Markdown of a prompt or a reply."""

    text: str


@frozen
class Thinking:
    text: str


@frozen
class ToolStep:
    """A tool call, worded as `verb subject (outcome)`."""

    tool: ToolCall
    verb: str
    subject: str
    outcome: str
    files: tuple[FileRef, ...]


@frozen
class Attachments:
    files: tuple[FileRef, ...]
    images: tuple[Image, ...]


@frozen
class FileChange:
    """An edit, worded as `verb label +added -removed (outcome)`."""

    edit: Edit
    index: int
    """Its place among the message's edits."""
    label: str
    verb: str
    outcome: str
    added: int
    removed: int


@frozen
class ToolOutput:
    text: str


MessagePart = Unreadable | Prose | Thinking | ToolStep | Attachments | FileChange | ToolOutput


def message_parts(message: Message, label: Callable[[str], str]) -> Iterator[MessagePart]:
    """Yield the parts of a message. `label` shortens a path for the reader."""
    if message.gap:
        yield Unreadable()
        return
    text = printable(message.text).strip("\n").rstrip()
    if text and message.role is not Role.TOOL:
        yield Thinking(text) if message.role is Role.THINKING else Prose(text)
    # A call that only edited files needs no line of its own beside the diffs.
    tool = None if message.kind else message.tool
    if tool and not (message.edits and tool.kind is ToolKind.EDIT):
        subject = printable(wording.subject(tool, label)).strip()
        outcome = wording.outcome(tool.status)
        yield ToolStep(tool, wording.verb(tool), subject, outcome, message.files)
    attached = message.files if message.role is Role.USER else ()
    if attached or message.images:
        yield Attachments(attached, message.images)
    for index, edit in enumerate(message.edits):
        verb, outcome = wording.edit_verb(edit), wording.outcome(edit.status)
        yield FileChange(edit, index, label(edit.path), verb, outcome, *count_lines(edit.hunks))
    if text and message.role is Role.TOOL:
        yield ToolOutput(text)
