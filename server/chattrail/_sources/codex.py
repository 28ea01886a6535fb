"""Read Codex's chats, which it calls rollouts: `sessions/YYYY/MM/DD/rollout-<time>-<id>.jsonl`."""

import re
from collections.abc import Iterator
from pathlib import Path

from chattrail._core.diffs import diff, parse_unified
from chattrail._core.model import Chat, Clue, Edit, Evidence, FileAction, Image, Role, ToolStatus
from chattrail._sources.source import ChatMetadata, ReadResult, StoreKind
from chattrail._sources.toolkit import dialogue, records
from chattrail._sources.toolkit.dialogue import Dialogue, ToolRequest, ToolResult
from chattrail._sources.toolkit.folder_source import FolderSource
from chattrail._sources.toolkit.jsonl import LogFormat, Records, read_log
from chattrail._sources.toolkit.records import Record, mapping, number, text

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
_FILE_NAME = re.compile(r"rollout-(?:\d{4}-\d\d-\d\d(?:T\d\d-\d\d-\d\d)?-)?(.+)\.jsonl")
_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|</?(?:environment_context|user_instructions|turn_aborted"
    r"|subagent_notification|user_shell_command|user_action|skill|image)\b)"
)
_AFTER_IDE_CONTEXT = "## My request for Codex:"
_OUTPUT_HEADER = re.compile(
    r"((?:(?:Chunk ID|Exit code|Wall time|Process|Original token|Total output)\b.*\n)+)Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,9})")
_FAILURES = (
    (re.compile(r"(?:\w+ ){0,2}rejected\b"), ToolStatus.REJECTED),
    (re.compile(r"(?:Wall time.*\n)?aborted\b"), ToolStatus.CANCELLED),
    (re.compile(r"(?:\w+ ){0,2}failed\b|(?:execution )?error:"), ToolStatus.FAILED),
)


class CodexSource(FolderSource):
    def chat_id(self, file: Path) -> str | None:
        named = _FILE_NAME.fullmatch(file.name)
        return named[1] if named else None

    def metadata(self, files: dict[str, list[Path]]) -> tuple[ChatMetadata, ...]:
        archived = self.folder.name == "archived_sessions"
        return tuple(ChatMetadata(chat_id, archived=True) for chat_id in files if archived)

    def read_file(self, file: Path, chat_id: str) -> ReadResult:
        return read_log(file, FORMAT, chat_id)


def _recognises(record: Record) -> bool:
    return (record.get("type") in _LINE_TYPES and "payload" in record) or "record_type" in record


def _read(log: Records, chat_id: str) -> Chat | None:
    rollout = _Rollout()
    for record in log:
        if record is None:
            rollout.dialogue.mark_gap()
        else:
            rollout.add(record)
    return rollout.chat(chat_id)


class _Rollout:
    def __init__(self) -> None:
        self.dialogue = Dialogue()
        self._meta: Record = {}
        self._turn: Record = {}
        self._title = ""
        self._inherited = False

    def add(self, record: Record) -> None:
        # Until September 2025 a line was a bare item, and the first line the session's meta.
        item = mapping(record, "payload") or record
        time = records.epoch_ms(record.get("timestamp"))
        kind = record.get("type")
        if kind == "session_meta" or (kind is None and "id" in record):
            # A forked subagent's own meta is followed by its parent's meta and history.
            self._inherited = bool(self._parent_id()) and item.get("id") != self._meta.get("id")
            self._meta = self._meta or item
            return
        # Ids are UUIDv7, which sort by time.
        if self._inherited and text(item, "turn_id") > text(self._meta, "id"):
            self.dialogue, self._inherited = Dialogue(), False
        if kind == "turn_context":
            self._turn = item
        elif kind == "event_msg":
            self._add_event(item, time)
        else:
            self._add_item(item, time)

    def chat(self, fallback_id: str) -> Chat | None:
        if not (messages := self.dialogue.finish()):
            return None
        first, last = dialogue.time_span(messages)
        started_at = records.epoch_ms(self._meta.get("timestamp")) or first
        cwd = text(self._meta, "cwd") or text(self._turn, "cwd")
        return Chat(
            text(self._meta, "id") or fallback_id,
            StoreKind.CODEX,
            messages,
            self._title or None,
            agent="codex",
            created_at=started_at,
            updated_at=last or started_at,
            model=text(self._turn, "model") or None,
            branch=text(mapping(self._meta, "git"), "branch") or None,
            parent_id=self._parent_id() or None,
            clues=(Clue(Evidence.WORKSPACE, cwd),) if cwd else (),
        )

    def _parent_id(self) -> str:
        spawn = mapping(mapping(mapping(self._meta, "source"), "subagent"), "thread_spawn")
        return text(spawn, "parent_thread_id")

    def _add_item(self, item: Record, time: int | None) -> None:
        model = text(self._turn, "model") or None
        match item.get("type"):
            case "message" if item.get("role") == "user":
                self._add_prompt(dialogue.content_blocks(item.get("content")), time)
            case "message" if item.get("role") == "assistant":
                reply = dialogue.content_text(item.get("content"))
                self.dialogue.add_text(Role.ASSISTANT, reply, time=time, model=model)
            case "reasoning":
                full, summary = (dialogue.content_text(item.get(k)) for k in ("content", "summary"))
                self.dialogue.add_text(Role.THINKING, full or summary, time=time, model=model)
            case "function_call" | "custom_tool_call" | "local_shell_call":
                self.dialogue.start_tool_call(self._call(text(item, "name") or "shell", item, time))
            case "web_search_call":
                self.dialogue.add_tool_call(self._call("web_search", item, time), ToolResult())
            case "function_call_output" | "custom_tool_call_output":
                result = _tool_result(item.get("output"))
                self.dialogue.finish_tool_call(text(item, "call_id"), result)

    def _add_event(self, event: Record, time: int | None) -> None:
        """Take in a new title or an applied patch. Other events only repeat an item."""
        if (item := mapping(event, "item")).get("type") == "FileChange":
            event = item | {"type": "patch_apply_end", "call_id": item.get("id")}
        if event.get("type") == "thread_name_updated":
            self._title = text(event, "thread_name")
        elif event.get("type") == "patch_apply_end":
            failed = event.get("success") is False or event.get("status") == "failed"
            status = ToolStatus.FAILED if failed else ToolStatus.DONE
            result = ToolResult(
                ToolStatus.REJECTED if event.get("status") == "declined" else status,
                text(event, "stdout") + text(event, "stderr"),
                edits=tuple(_changes(mapping(event, "changes"))),
            )
            call = self._call("apply_patch", event, time)
            if self.dialogue.pending_call(call.key):
                self.dialogue.finish_tool_call(call.key, result)
            elif all(message.key != call.key for message in self.dialogue.messages[-8:]):
                self.dialogue.add_tool_call(call, result)  # A script made the call.

    def _add_prompt(self, blocks: list[Record], time: int | None) -> None:
        written = (text(block, "text") for block in blocks)
        typed = "\n".join(part for part in written if part and not _INJECTED.match(part))
        count = sum(block.get("type") == "input_image" for block in blocks)
        images = tuple(Image(f"Image #{n + 1}") for n in range(count))
        request = typed.partition(_AFTER_IDE_CONTEXT)[2] if typed.lstrip()[:2] == "# " else ""
        self.dialogue.add_prompt(request or typed, time=time, images=images)

    def _call(self, name: str, item: Record, time: int | None) -> ToolRequest:
        arguments = records.as_record(item.get("arguments")) or mapping(item, "action")
        folder = text(arguments, "workdir") or text(self._turn, "cwd") or text(self._meta, "cwd")
        model = text(self._turn, "model") or None
        return ToolRequest(
            name, arguments or text(item, "input"), text(item, "call_id"), time, model, folder
        )


def _tool_result(output: object) -> ToolResult:
    shown = dialogue.content_text(output)
    if header := _OUTPUT_HEADER.match(shown):
        code = _EXIT_CODE.search(header[1])
        status = ToolStatus.FAILED if code and int(code[1]) else ToolStatus.DONE
        return ToolResult(status, shown[header.end() :])
    result = records.as_record(shown if shown.startswith("{") else output)
    if "output" in result:
        failed = number(mapping(result, "metadata"), "exit_code")
        return ToolResult(ToolStatus.FAILED if failed else ToolStatus.DONE, text(result, "output"))
    status = next((status for sign, status in _FAILURES if sign.match(shown)), ToolStatus.DONE)
    return ToolResult(status, shown, subagent_id=text(result, "agent_id") or None)


def _changes(changes: Record) -> Iterator[Edit]:
    for path in filter(None, changes):
        change = mapping(changes, path)
        moved_to, content = text(change, "move_path"), text(change, "content")
        if change.get("type") == "delete" or moved_to:
            yield Edit(path, FileAction.DELETED, hunks=diff(content, ""))
        if change.get("type") == "add":
            yield Edit(path, FileAction.CREATED, hunks=diff("", content), after=content)
        elif change.get("type") == "update":
            yield Edit(moved_to or path, hunks=parse_unified(text(change, "unified_diff")))


FORMAT = LogFormat(_recognises, _read)
