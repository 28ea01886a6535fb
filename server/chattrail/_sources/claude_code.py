"""Read Claude Code's chats: `projects/<slug>/<id>.jsonl`, and subagents' `agent-<id>.jsonl`."""

import re
from pathlib import Path
from typing import NamedTuple, Self

from attrs import Factory, define, evolve

from chattrail._core.model import (
    Chat,
    Clue,
    Edit,
    Evidence,
    FileAction,
    Hunk,
    Message,
    MessageKind,
    Role,
    ToolKind,
    ToolStatus,
)
from chattrail._core.text import strip_elements
from chattrail._sources.source import CannotResume, ReadResult, Resumption, StoreKind
from chattrail._sources.toolkit import records
from chattrail._sources.toolkit.dialogue import (
    ToolRequest,
    ToolResult,
    content_blocks,
    content_text,
    pasted_images,
)
from chattrail._sources.toolkit.folder_source import FolderSource
from chattrail._sources.toolkit.growing_log import read_growing_log
from chattrail._sources.toolkit.jsonl import LogReader
from chattrail._sources.toolkit.records import Record, mapping, mappings, number, text
from chattrail._sources.toolkit.tools import kind_of

_TYPES_WITHOUT_SESSION = ("summary", "file-history-snapshot", "queue-operation")
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "agent-name": "agentName"}
"""The records that name a chat, best first, with the field that holds the name."""
_IGNORED_TYPES = {
    *("system", "progress", "attachment", "last-prompt", "mode", "permission-mode", "tag"),
    *("pr-link", "bridge-session", "worktree-state", "agent-color", "agent-setting"),
    *("file-history-snapshot", "attribution-snapshot", "content-replacement"),
}
_SAVED_RECORDS = 64
_EARLIER_TURN = -2
"""Stands for any turn before the last one that a resume point holds."""
_INTERRUPTED = "[Request interrupted by user"
_NO_REPLY = "No response requested."


class ClaudeCodeSource(FolderSource):
    KNOWN_FILES = (
        *("*.md", "*.meta.json", "sessions-index.json", "journal.jsonl"),
        *("tool-results/*", "tool-results/*/*", "workflows/*", "workflows/*/*"),
    )

    def chat_id(self, file: Path) -> str | None:
        placed = file.parent == self.folder or file.name.startswith("agent-")
        return file.stem if placed and file.suffix == ".jsonl" else None

    def read_file(self, file: Path, chat_id: str) -> ReadResult:
        return read_growing_log(file, SessionReader(), chat_id)

    def resume_file(self, file: Path, chat_id: str, resumption: Resumption) -> ReadResult:
        return read_growing_log(file, SessionReader(), chat_id, resumption)


@define
class _PromptQueue:
    """Follows the prompts typed while the agent works.

    One that waits for the next turn gets a record of its own. One that the running turn takes in
    may leave no trace but these operations.
    """

    _waiting: list[str] = Factory(list)
    _absorbed: list[str] = Factory(list)
    _starts_turn: bool = False

    def apply(self, record: Record) -> str:
        """Apply a `queue-operation`. Return the prompt that it handed to the running turn."""
        said = _typed_text(record.get("content")).strip()
        match record.get("operation"):
            case "enqueue" if said and not _is_injected(record):
                self._waiting.append(said)
            case "dequeue":
                self._starts_turn = True
                del self._waiting[:1]
            case "popAll":
                self._waiting.clear()
            case "remove" if self._waiting:
                said = said if "content" in record else self._waiting[0]
                if self._take(said) and _is_absorbed(said, text(record, "reason")):
                    self._absorbed.append(said)
                    return said
        return ""

    def is_repeat(self, said: str) -> bool:
        """Remove a prompt recorded mid-turn from the queue. Return whether `apply` gave it."""
        if said.strip() in self._absorbed:
            self._absorbed.remove(said.strip())
            return True
        self._take(said.strip())
        return False

    def start_turn(self) -> None:
        # A prompt that did not wait shows that the queue was empty, as after a restart.
        if not self._starts_turn:
            self._waiting.clear()
        self._absorbed.clear()
        self._starts_turn = False

    def _take(self, said: str) -> bool:
        if is_waiting := said in self._waiting:
            self._waiting.remove(said)
        return is_waiting


def _is_absorbed(said: str, reason: str) -> bool:
    # Before reasons were recorded, only a command was removed without reaching the model.
    return reason == "absorbed_mid_turn" if reason else not said.startswith("/")


class _Turn(NamedTuple):
    start: int
    """The position of its first message."""
    parent: int
    """The index of the turn that it follows, or -1. After a rewind that is not the last one."""


@define
class SessionReader(LogReader):
    """Reads the records of one chat."""

    _first: dict[str, str] = Factory(dict)
    """The fields of the first message that say where it ran, and whether in a subagent."""
    _session_id: str = ""
    _branch: str = ""
    _forked_from: str = ""
    _titles: dict[str, str] = Factory(dict)
    _summaries: dict[str, str] = Factory(dict)
    _turns: list[_Turn] = Factory(list)
    _turn_of: dict[str, int] = Factory(dict)
    """The index of each record's turn, by the record's uuid."""
    _queue: _PromptQueue = Factory(_PromptQueue)
    _early_results: dict[str, tuple[Record, Record]] = Factory(dict)
    _latest_time: str = ""
    _is_interrupted: bool = False
    """The user stopped the agent, which has said nothing since."""
    _has_forgotten: bool = False
    """It was resumed, and knows only the last uuids before that."""

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = text(record, "type")
        if kind in ("user", "assistant"):
            return "content" in mapping(record, "message")
        return kind in _TYPES_WITHOUT_SESSION or bool(
            kind and "sessionId" in record and "content" not in record
        )

    def to_save(self) -> Self:
        last_turn = len(self._turns) - 1
        recent = list(self._turn_of)[-_SAVED_RECORDS:]
        leaves = [uuid for uuid in self._summaries if uuid in self._turn_of]
        renumbered = {last_turn: min(last_turn, 0)}
        turn_of = {
            uuid: renumbered.get(self._turn_of[uuid], _EARLIER_TURN) for uuid in leaves + recent
        }
        early = self._early_results.items()
        return evolve(
            self,
            turns=[_Turn(0, -1)] if self._turns else [],
            turn_of=turn_of,
            early_results={id_: pair for id_, pair in early if text(pair[1], "uuid") in turn_of},
            has_forgotten=self._has_forgotten or len(turn_of) < len(self._turn_of),
        )

    def add(self, record: Record) -> None:
        uuid, kind = text(record, "uuid"), text(record, "type")
        if uuid in self._turn_of:
            return  # Resuming a session can write its earlier lines again.
        turn = self._parent_turn(record)
        self._latest_time = max(self._latest_time, text(record, "timestamp"))
        if kind in ("user", "assistant"):
            self._read_session_fields(record)
        match kind:
            case "user":
                self._add_results(record)
                self._is_interrupted |= self._interrupts(record)
                turn = self._add_turn(record, turn)
            case "assistant":
                self._add_assistant(record)
            case "attachment" if mapping(record, "attachment").get("type") == "queued_command":
                self._add_queued(record, mapping(record, "attachment"))
            case "queue-operation":
                self.dialogue.add_prompt(self._queue.apply(record), time=_time(record))
            case "summary":
                self._summaries[text(record, "leafUuid")] = text(record, "summary")
            case _ if kind in _TITLES:
                self._titles[kind] = text(record, _TITLES[kind])
            case _ if kind not in _IGNORED_TYPES:
                self.dialogue.count_unknown(kind)
        if uuid:
            self._turn_of[uuid] = turn

    def chat(self, fallback_id: str) -> Chat | None:
        self._drop_rewound_turns()
        messages = self.dialogue.finish()
        if all(map(_is_command, messages)):
            return None
        # A file can open with the summaries of other sessions.
        summaries = [title for leaf, title in self._summaries.items() if leaf in self._turn_of]
        titles = [*map(self._titles.get, _TITLES), *reversed(summaries)]
        agent_id, cwd = text(self._first, "agentId"), text(self._first, "cwd")
        is_subagent = bool(agent_id) and "isSidechain" in self._first
        is_fork = self._forked_from != self._session_id and not is_subagent
        activity = self.dialogue.activity()
        return Chat(
            f"agent-{agent_id}" if is_subagent else self._session_id or fallback_id,
            StoreKind.CLAUDE_CODE,
            messages,
            next(filter(None, titles), None),
            agent="claude-code",
            created_at=activity.first,
            updated_at=activity.last,
            model=activity.model,
            status="aborted" if self._is_interrupted else None,
            branch=self._branch if self._branch not in ("", "HEAD") else None,
            parent_id=(is_subagent and self._session_id) or None,
            clues=(Clue(Evidence.WORKSPACE, cwd),) if cwd else (),
            forked_from=(is_fork and self._forked_from) or None,
        )

    def _parent_turn(self, record: Record) -> int:
        """Return the turn of a record's parent. A record that may be old raises CannotResume."""
        parent, leaf = text(record, "parentUuid"), text(record, "leafUuid")
        if parent in self._turn_of or not self._has_forgotten:
            return self._turn_of.get(parent, len(self._turns) - 1)
        may_be_repeated = text(record, "uuid") and text(record, "timestamp") < self._latest_time
        if may_be_repeated or (record.get("type") == "summary" and leaf not in self._turn_of):
            raise CannotResume
        return _EARLIER_TURN if parent else len(self._turns) - 1

    def _read_session_fields(self, record: Record) -> None:
        if not self._session_id:
            fields = ("cwd", "agentId", "isSidechain")
            self._first = self._first or {k: text(record, k) for k in fields if record.get(k)}
        self._session_id = text(record, "sessionId") or self._session_id
        self._branch = text(record, "gitBranch") or self._branch
        # A copied reply names the session that had it, or keeps that session's id.
        if record["type"] == "assistant" and not self._forked_from:
            self._forked_from = text(mapping(record, "forkedFrom"), "sessionId") or self._session_id

    def _add_results(self, record: Record) -> None:
        for block in content_blocks(mapping(record, "message").get("content")):
            call_id = text(block, "tool_use_id")
            if call_id and (call := self.dialogue.pending_call(call_id)):
                self.dialogue.finish_tool_call(call_id, _tool_result(call.name, block, record))
            elif call_id:
                self._early_results[call_id] = block, record

    def _interrupts(self, record: Record) -> bool:
        """Whether a record is Claude Code's notice that the user stopped the turn."""
        # The same notice ends a session whose plan was approved, to be carried out in a new one.
        follows_plan = any(last.kind is MessageKind.PLAN for last in self.dialogue.messages[-1:])
        said = content_text(mapping(record, "message").get("content"))
        return said.startswith(_INTERRUPTED) and not follows_plan

    def _add_turn(self, record: Record, parent: int) -> int:
        """Start a turn if the record holds a prompt. Return the index of the record's turn."""
        # Early versions wrote a subagent into its parent's file, the task as if a user's prompt.
        is_task = record.get("isSidechain") and "isSidechain" not in self._first
        if is_task or _is_injected(record):
            return parent
        start, content = len(self.dialogue.messages), mapping(record, "message").get("content")
        said = _typed_text(content)
        if approved := _approved_plan(record, said):
            plan, comment = approved
            call = ToolRequest("ExitPlanMode", {"plan": plan}, text(record, "uuid"), _time(record))
            self.dialogue.add_tool_call(call, ToolResult(reason=comment))
        else:
            self._add_prompt(record, said, content)
        if len(self.dialogue.messages) == start:
            return parent
        self._queue.start_turn()
        self._turns.append(_Turn(start, -1 if record.get("parentUuid", "") is None else parent))
        return len(self._turns) - 1

    def _add_queued(self, record: Record, command: Record) -> None:
        said = _typed_text(command.get("prompt"))
        if not (_is_injected(command) or self._queue.is_repeat(said)):
            self._add_prompt(record, said, command.get("prompt"))

    def _add_prompt(self, record: Record, said: str, content: object) -> None:
        count = sum(block.get("type") == "image" for block in content_blocks(content))
        images = pasted_images(count)
        self.dialogue.add_prompt(said, text(record, "uuid"), _time(record), images=images)

    def _add_assistant(self, record: Record) -> None:
        message, time = mapping(record, "message"), _time(record)
        model = text(message, "model").replace("<synthetic>", "") or None
        if model or content_text(message.get("content")) != _NO_REPLY:
            self._is_interrupted = False
        for index, block in enumerate(content_blocks(message.get("content"))):
            key = f"{text(record, 'uuid')}:{index}" if text(record, "uuid") else ""
            match kind := text(block, "type"):
                case "tool_use":
                    name, arguments = text(block, "name"), mapping(block, "input")
                    call_id = text(block, "id") or key
                    call = ToolRequest(name, arguments, call_id, time, model, text(record, "cwd"))
                    self.dialogue.start_tool_call(call)
                    if early := self._early_results.pop(call_id, None):
                        self.dialogue.finish_tool_call(call_id, _tool_result(name, *early))
                case "thinking" | "redacted_thinking":
                    self.dialogue.add_text(Role.THINKING, text(block, "thinking"), key, time, model)
                case "text":
                    if model or text(block, "text") != _NO_REPLY:
                        self.dialogue.add_text(
                            Role.ASSISTANT, text(block, "text"), key, time, model
                        )
                case _:
                    self.dialogue.count_unknown(f"assistant/{kind}")

    def _drop_rewound_turns(self) -> None:
        """Drop the turns that the last one does not descend from."""
        end, wanted = len(self.dialogue.messages), len(self._turns) - 1
        for index, turn in reversed(list(enumerate(self._turns))):
            if index == wanted:
                wanted = turn.parent
            else:
                self.dialogue.drop(range(turn.start, end))
            end = turn.start


def _time(record: Record) -> int | None:
    return records.epoch_ms(record.get("timestamp"))


def _is_command(message: Message) -> bool:
    """Whether a message is a bare command such as `/clear`, which alone makes no chat."""
    return message.role is Role.USER and re.fullmatch(r"/[\w:-]+", message.text) is not None


# Telling what the user typed from what Claude Code wrote in the user's name

_CONTEXT_TAGS = r"system-reminder|ide_\w+|[\w-]+-hook|local-command-[\w-]+"
_NOTICE = re.compile(
    r"\s*(?:<(?:local-command-\w+|bash-std\w+|(?:task|bash|agent)-notification|teammate-message)\b"
    r'|\[Request interrupted by user|\{"task_id":)'
)
_COMMAND = re.compile(r"<(command-name|command-args|bash-input)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_PLAN_OPENING = "Implement the following plan:\n\n"
_PLAN_CLOSING = "\n\nIf you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "


def _is_injected(record: Record) -> bool:
    """Whether Claude Code marks a user record, or a queued command, as its own."""
    return bool(
        record.get("isMeta")
        or record.get("isCompactSummary")
        or record.get("promptSource") == "system"
        or record.get("commandMode") == "task-notification"
        or text(mapping(record, "origin"), "kind") not in ("", "human")
    )


def _typed_text(content: object) -> str:
    """Return what the user typed of a message's content, with a command as `/name arguments`."""
    return "\n".join(filter(None, (_typed(text(b, "text")) for b in content_blocks(content))))


def _approved_plan(record: Record, said: str) -> tuple[str, str] | None:
    """Return the plan and the user's comment, if Claude Code wrote this prompt to carry one out."""
    plan = text(record, "planContent")
    if not plan and said.startswith(_PLAN_OPENING) and _PLAN_CLOSING in said:
        plan = said.removeprefix(_PLAN_OPENING).rpartition(_PLAN_CLOSING)[0]
    return (plan, said.partition(_PLAN_FEEDBACK)[2]) if plan else None


def _typed(block: str) -> str:
    block = strip_elements(block, _CONTEXT_TAGS)
    if _NOTICE.match(block):
        return ""
    if not block.lstrip().startswith(("<command-", "<bash-input>")):
        return block
    parts = dict(_COMMAND.findall(block))
    if "bash-input" in parts:
        return f"!{parts['bash-input']}"
    return (
        f"{parts['command-name']} {parts.get('command-args', '')}"
        if "command-name" in parts
        else ""
    )


# Reading the results of tool calls

_REFUSED = re.compile(
    r"doesn't want to (?:proceed|take)|requested permissions? to|requires? approval"
    r"|[Pp]ermission .{0,200}denied\.|was blocked"
)
_REASON = re.compile(
    r"the user (?:said|provided the following reason for the rejection):\s(.*?)"
    r"(?:\n\nNote: The user's next message|\Z)",
    re.DOTALL,
)
_NO_REASON = "The user wants to clarify these questions."


def _tool_result(name: str, block: Record, record: Record) -> ToolResult:
    """Return the result in a `tool_result` block of a record, for the tool of this name."""
    result = mapping(record, "toolUseResult")
    outcome = _outcome(name, content_text(block.get("content")), result, block)
    return evolve(outcome, record=result, timestamp=_time(record))


def _outcome(name: str, output: str, result: Record, block: Record) -> ToolResult:
    if result.get("interrupted") or output.startswith("[Request interrupted"):
        return ToolResult(ToolStatus.CANCELLED, output)
    if block.get("is_error"):
        if output.startswith("Exit code") or not _REFUSED.search(output, 0, 1000):
            return ToolResult(ToolStatus.FAILED, output)
        said = _REASON.search(output)
        reason = said[1] if said and not said[1].startswith(_NO_REASON) else ""
        return ToolResult(ToolStatus.REJECTED, output, reason=reason)
    match kind_of(name):
        case ToolKind.READ if _is_whole(file := mapping(result, "file")):
            return ToolResult(output=text(file, "content"), whole_file=True)
        case ToolKind.EDIT:
            return _edit_result(output, result)
        case ToolKind.SHELL:
            return ToolResult(output=output, edits=_shell_edits(result))
        case ToolKind.SUBAGENT if agent_id := text(result, "agentId"):
            return ToolResult(output=output, subagent_id=f"agent-{agent_id}")
    return ToolResult(output=output)


def _is_whole(file: Record) -> bool:
    lines = number(file, "numLines")
    return "content" in file and lines is not None and lines == number(file, "totalLines")


def _edit_result(output: str, result: Record) -> ToolResult:
    original = result.get("originalFile", result.get("originalFileContents"))
    before = "" if result.get("type") == "create" else original
    if not isinstance(before, str):
        # Last resort: this patch is made for display, with spaces in the place of tabs.
        hunks = _hunks(mappings(result, "structuredPatch"))
        path, after = text(result, "filePath"), text(result, "content") or None
        edits = (Edit(path, hunks=hunks, after=after),) if path and hunks else ()
        return ToolResult(output=output, edits=edits)
    old, new = text(result, "oldString"), text(result, "newString")
    # The result holds the text as it was written, which the user may have changed in review.
    if old and old in before:
        after = before.replace(old, new, -1 if result.get("replaceAll") else 1)
    else:
        after = text(result, "content") or (None if before else new or None)
    return ToolResult(output=output, before=before, after=after)


def _shell_edits(result: Record) -> tuple[Edit, ...]:
    """Return the changes that Claude Code saw a command make."""
    return tuple(
        Edit(path, _action(file), hunks=_hunks(mappings(file, "hunks")))
        for file in mappings(mapping(result, "bashEditDiff"), "files")
        if (path := text(file, "filePath"))
    )


def _action(file: Record) -> FileAction:
    if file.get("deleted"):
        return FileAction.DELETED
    return FileAction.CREATED if file.get("created") else FileAction.EDITED


def _hunks(patch: list[Record]) -> tuple[Hunk, ...]:
    return tuple(
        Hunk(tuple(lines), number(hunk, "oldStart"), number(hunk, "newStart"))
        for hunk in patch
        if (lines := [line for line in records.texts(hunk, "lines") if line[0] in "+- "])
    )
