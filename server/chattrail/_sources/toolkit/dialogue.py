"""The messages of a chat, gathered from a log in which a tool's result follows its call."""

from typing import NamedTuple

from attrs import evolve, frozen

from chattrail._core import paths
from chattrail._core.model import Edit, FileRef, Gap, Image, Message, Role, ToolKind, ToolStatus
from chattrail._sources.toolkit import records
from chattrail._sources.toolkit.known_files import KnownFiles
from chattrail._sources.toolkit.records import Record
from chattrail._sources.toolkit.tools import EDIT_STATUS, Arguments, describe


@frozen
class ToolResult:
    """What came of a tool call, as far as its agent recorded it."""

    status: ToolStatus = ToolStatus.DONE
    output: str = ""
    whole_file: bool = False
    before: str | None = None
    """The whole of the one file that it changed, empty if it was new; likewise `after`."""
    after: str | None = None
    edits: tuple[Edit, ...] = ()
    """The agent's own record of the change, which is truer than the call's arguments."""
    subagent_id: str | None = None


class ToolRequest(NamedTuple):
    name: str
    arguments: Arguments | str
    key: str = ""
    timestamp: int | None = None
    model: str | None = None
    folder: str = ""
    """Where its relative paths start, if that is known."""


class Dialogue:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._waiting: dict[str, tuple[int, ToolRequest]] = {}
        self._files = KnownFiles()

    def prompt(
        self,
        text: str,
        *,
        key: str = "",
        timestamp: int | None = None,
        files: tuple[FileRef, ...] = (),
        images: tuple[Image, ...] = (),
    ) -> None:
        if text.strip() or files or images:
            self._files.doubt()
            self.messages.append(
                Message(Role.USER, text.strip(), key, timestamp, files=files, images=images)
            )

    def say(
        self,
        role: Role,
        text: str,
        *,
        key: str = "",
        timestamp: int | None = None,
        model: str | None = None,
    ) -> None:
        """Add a reply or a thought, unless it is blank."""
        if text.strip():
            self.messages.append(Message(role, text.strip("\r\n").rstrip(), key, timestamp, model))

    def did(self, call: ToolRequest, outcome: ToolResult) -> None:
        self.messages.append(self._message(call, outcome))

    def call(self, call: ToolRequest) -> None:
        """Hold a place for a call whose outcome `answer` will bring."""
        self.answer(call.key, ToolResult(ToolStatus.CANCELLED))
        self._waiting[call.key] = len(self.messages), call
        self.messages.append(Message(Role.TOOL))

    def waiting(self, key: str) -> ToolRequest | None:
        return self._waiting[key][1] if key in self._waiting else None

    def answer(self, key: str, outcome: ToolResult) -> None:
        if key in self._waiting:
            position, call = self._waiting.pop(key)
            self.messages[position] = self._message(call, outcome)

    def mark_gap(self) -> None:
        self._files.doubt()
        if not (self.messages and self.messages[-1].gap):
            self.messages.append(Message(Role.ASSISTANT, gap=Gap.DAMAGED))

    def finish(self) -> tuple[Message, ...]:
        """All messages, or none if nothing but damage was found."""
        prompts = [at for at, message in enumerate(self.messages) if message.role is Role.USER]
        for key, (position, _) in list(self._waiting.items()):
            abandoned = prompts and position < prompts[-1]
            self.answer(key, ToolResult(ToolStatus.CANCELLED if abandoned else ToolStatus.RUNNING))
        return () if all(message.gap for message in self.messages) else tuple(self.messages)

    def _message(self, call: ToolRequest, outcome: ToolResult) -> Message:
        tool, files, edits = describe(
            call.name or "tool",
            call.arguments,
            outcome.status,
            subagent_id=outcome.subagent_id,
            whole_file=outcome.whole_file,
        )
        if outcome.edits:
            edits = tuple(evolve(e, status=EDIT_STATUS[outcome.status]) for e in outcome.edits)
        if call.folder:
            files = tuple(evolve(file, path=_absolute(file.path, call.folder)) for file in files)
            edits = tuple(evolve(edit, path=_absolute(edit.path, call.folder)) for edit in edits)
        if tool.kind is ToolKind.SHELL:
            self._files.doubt()
        if tool.kind is ToolKind.READ and files:
            learn = self._files.saw if outcome.whole_file else self._files.glimpsed
            learn(files[0].path, outcome.output)
        if outcome.before is not None and len(edits) == 1:
            self._files.saw(edits[0].path, outcome.before)
        after = outcome.after if len(edits) == 1 else None
        edits = tuple(self._files.complete(edit, after) for edit in edits)
        return Message(
            Role.TOOL, outcome.output, call.key, call.timestamp, call.model, tool, files, edits
        )


def content_blocks(content: object) -> list[Record]:
    """The typed blocks of a model's message, whose content may also be a bare string."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if type(block) is dict] if type(content) is list else []


def content_text(content: object) -> str:
    return "\n".join(filter(None, (records.text(b, "text") for b in content_blocks(content))))


def time_span(messages: tuple[Message, ...]) -> tuple[int | None, int | None]:
    times = [message.timestamp for message in messages if message.timestamp]
    return min(times, default=None), max(times, default=None)


def last_model(messages: tuple[Message, ...]) -> str | None:
    return next((message.model for message in reversed(messages) if message.model), None)


def _absolute(path: str, folder: str) -> str:
    start = paths.parse(folder)
    return str(start.join(path)) if start and not paths.parse(path) else path
