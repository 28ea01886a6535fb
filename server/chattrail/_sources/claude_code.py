"""Read Claude Code's chats: `projects/<slug>/<id>.jsonl`, and subagents' `agent-<id>.jsonl`."""

import re
from pathlib import Path

from chattrail._core.model import (
    Chat,
    Clue,
    Edit,
    Evidence,
    FileAction,
    Hunk,
    Image,
    Message,
    Role,
    ToolKind,
    ToolStatus,
)
from chattrail._sources.source import ReadResult, StoreKind
from chattrail._sources.toolkit import dialogue, records
from chattrail._sources.toolkit.dialogue import Dialogue, ToolRequest, ToolResult
from chattrail._sources.toolkit.folder_source import FolderSource
from chattrail._sources.toolkit.jsonl import LogFormat, Records, read_log
from chattrail._sources.toolkit.records import Record, mapping, mappings, number, text
from chattrail._sources.toolkit.tools import kind_of

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")
_INJECTED = re.compile(
    r"\s*(?:<(?:system-reminder|local-command-\w+|ide_\w+|bash-std\w+|task-notification"
    r"|user-prompt-submit-hook)>|\[Request interrupted by user)"
)
_TYPED = re.compile(r"<(command-name|command-args|bash-input)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_REFUSED = re.compile(
    r"doesn't want to (?:proceed|take)|requested permissions? to|requires? approval"
    r"|[Pp]ermission .{0,200}denied\.|was blocked"
)


class ClaudeCodeSource(FolderSource):
    def chat_id(self, file: Path) -> str | None:
        placed = file.parent == self.folder or file.name.startswith("agent-")
        return file.stem if placed and file.suffix == ".jsonl" else None

    def read_file(self, file: Path, chat_id: str) -> ReadResult:
        return read_log(file, FORMAT, chat_id)


def _recognises(record: Record) -> bool:
    kind = text(record, "type")
    if kind in ("user", "assistant"):
        return "content" in mapping(record, "message")
    return kind in _BOOKKEEPING or bool(kind and "sessionId" in record and "content" not in record)


def _read(log: Records, chat_id: str) -> Chat | None:
    session = _Session()
    for record in log:
        if record is None:
            session.dialogue.mark_gap()
        else:
            session.add(record)
    return session.chat(chat_id)


class _Session:
    def __init__(self) -> None:
        self.dialogue = Dialogue()
        self._first: Record = {}
        self._last: Record = {}
        self._uuids: set[str] = set()
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        self._early_results: dict[str, tuple[Record, Record]] = {}

    def add(self, record: Record) -> None:
        if uuid := text(record, "uuid"):
            # Resuming a session can write its earlier lines again.
            if uuid in self._uuids:
                return
            self._uuids.add(uuid)
        kind = text(record, "type")
        if kind in ("user", "assistant"):
            self._first, self._last = self._first or record, record
        match kind:
            case "user":
                self._add_user(record)
            case "assistant":
                self._add_assistant(record)
            case "attachment" if mapping(record, "attachment").get("type") == "queued_command":
                self._add_prompt(record, mapping(record, "attachment").get("prompt"))
            case "custom-title" | "ai-title":
                self._titles[kind] = text(record, "customTitle") or text(record, "aiTitle")
            case "summary":
                self._summaries[text(record, "leafUuid")] = text(record, "summary")

    def chat(self, fallback_id: str) -> Chat | None:
        messages = self.dialogue.finish()
        if all(map(_is_command, messages)):
            return None
        # A file can open with the summaries of other sessions.
        summaries = [title for leaf, title in self._summaries.items() if leaf in self._uuids]
        title = self._titles.get("custom-title") or self._titles.get("ai-title")
        session_id, agent_id = (text(self._last, "sessionId"), text(self._first, "agentId"))
        is_subagent = bool(agent_id and self._first.get("isSidechain"))
        cwd, branch = text(self._first, "cwd"), text(self._last, "gitBranch")
        first, last = dialogue.time_span(messages)
        return Chat(
            f"agent-{agent_id}" if is_subagent else session_id or fallback_id,
            StoreKind.CLAUDE_CODE,
            messages,
            title or (summaries and summaries[-1]) or None,
            agent="claude-code",
            created_at=first,
            updated_at=last,
            model=dialogue.last_model(messages),
            branch=branch if branch not in ("", "HEAD") else None,
            parent_id=session_id if is_subagent and session_id else None,
            clues=(Clue(Evidence.WORKSPACE, cwd),) if cwd else (),
        )

    def _add_user(self, record: Record) -> None:
        content = mapping(record, "message").get("content")
        for block in dialogue.content_blocks(content):
            if call := self.dialogue.pending_call(text(block, "tool_use_id")):
                self.dialogue.finish_tool_call(call.key, _tool_result(call, block, record))
            elif call_id := text(block, "tool_use_id"):
                self._early_results[call_id] = block, record
        # Early versions wrote a subagent into its parent's file, the task as if a user's prompt.
        is_task = record.get("isSidechain") and not self._first.get("isSidechain")
        if not (is_task or record.get("isMeta") or record.get("isCompactSummary")):
            self._add_prompt(record, content)

    def _add_prompt(self, record: Record, content: object) -> None:
        blocks = dialogue.content_blocks(content)
        typed = "\n".join(filter(None, (_typed(text(block, "text")) for block in blocks)))
        count = sum(block.get("type") == "image" for block in blocks)
        images = tuple(Image(f"Image #{n + 1}") for n in range(count))
        time = records.epoch_ms(record.get("timestamp"))
        self.dialogue.add_prompt(typed, text(record, "uuid"), time, images=images)

    def _add_assistant(self, record: Record) -> None:
        message = mapping(record, "message")
        time = records.epoch_ms(record.get("timestamp"))
        model = text(message, "model").replace("<synthetic>", "") or None
        for index, block in enumerate(dialogue.content_blocks(message.get("content"))):
            key = f"{text(record, 'uuid')}:{index}" if text(record, "uuid") else ""
            if block.get("type") == "tool_use":
                name, arguments = text(block, "name"), mapping(block, "input")
                call_id = text(block, "id") or key
                call = ToolRequest(name, arguments, call_id, time, model, text(record, "cwd"))
                self.dialogue.start_tool_call(call)
                if early := self._early_results.pop(call_id, None):
                    self.dialogue.finish_tool_call(call_id, _tool_result(call, *early))
            else:
                role = Role.THINKING if "thinking" in block else Role.ASSISTANT
                said = text(block, "thinking") or text(block, "text")
                self.dialogue.add_text(role, said, key, time, model)


def _typed(block: str) -> str:
    """Return what the user typed of a block of text: all of it, a command, or nothing."""
    if _INJECTED.match(block):
        return ""
    if not block.startswith(("<command-", "<bash-input>")):
        return block
    parts = dict(_TYPED.findall(block))
    if "bash-input" in parts:
        return f"!{parts['bash-input']}"
    return f"{parts.get('command-name', '')} {parts.get('command-args', '')}"


def _is_command(message: Message) -> bool:
    """Whether a message is a bare command such as `/clear`, which alone makes no chat."""
    return message.role is Role.USER and re.fullmatch(r"/[\w:-]+", message.text) is not None


def _tool_result(call: ToolRequest, block: Record, record: Record) -> ToolResult:
    output, result = (dialogue.content_text(block.get("content")), mapping(record, "toolUseResult"))
    if result.get("interrupted") or output.startswith("[Request interrupted"):
        return ToolResult(ToolStatus.CANCELLED, output)
    if block.get("is_error"):
        refused = not output.startswith("Exit code") and _REFUSED.search(output, 0, 1000)
        return ToolResult(ToolStatus.REJECTED if refused else ToolStatus.FAILED, output)
    match kind_of(call.name):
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


FORMAT = LogFormat(_recognises, _read)
