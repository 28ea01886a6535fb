"""A chat as the public JSON and JSONL, which `docs/schemas` describes."""

from collections.abc import Callable, Iterator
from typing import Any

from chattrail._core import wording
from chattrail._core.diffs import count_lines
from chattrail._core.model import Edit, Role
from chattrail._query.transcript import Transcript, TranscriptEntry

Json = dict[str, Any]

_CHAT_FIELDS = (
    *("id", "title", "created_at", "updated_at", "message_count", "workspaces", "source"),
    *("archived", "state", "agent", "model", "mode", "branch", "prompts_only"),
)


def chat_record(transcript: Transcript) -> Json:
    """Return a chat as one entry of the JSON export."""
    chat = transcript.summary
    fields = {name: getattr(chat, name) for name in _CHAT_FIELDS}
    return fields | {
        "workspaces": list(chat.workspaces),
        "state": chat.state.value,
        "messages": [message_record(entry, transcript.label) for entry in transcript.entries],
        "subagents": [
            chat_record(item) for item in transcript.items if isinstance(item, Transcript)
        ],
    }


def chat_lines(transcript: Transcript) -> Iterator[Json]:
    """Yield a JSONL line for each message. A subagent's lines carry its parent's session."""
    chat = transcript.summary
    known = {"title": chat.title, "project": transcript.project, "model": chat.model}
    about = {name: value for name, value in known.items() if value}
    for item in transcript.items:
        if isinstance(item, TranscriptEntry):
            line = message_line(chat.id, chat.agent, item, transcript.label)
            yield line | {name: line.get(name, value) for name, value in about.items()}
        else:
            for line in chat_lines(item):
                subagent = line.get("subagent", item.summary.id)
                yield line | {"session": chat.id, "title": chat.title, "subagent": subagent}


def message_line(
    session: str, agent: str, entry: TranscriptEntry, label: Callable[[str], str] = str
) -> Json:
    """Return a message as one line of the JSONL export. `label` shortens a path."""
    fields = message_record(entry, label)
    role, timestamp = fields.pop("role"), fields.pop("timestamp")
    line: Json = {"session": session}
    if timestamp is not None:
        line["timestamp"] = wording.iso_time(timestamp)
    line |= {"actor": "assistant", "kind": role} if role == "thinking" else {"actor": role}
    return line | fields | {"agent": agent}


def message_record(entry: TranscriptEntry, label: Callable[[str], str]) -> Json:
    """Return a message as the JSON export holds it. `label` shortens a path."""
    message = entry.message
    fields: Json = {
        "role": message.role.value,
        "content": message.text,
        "timestamp": message.timestamp,
        "position": entry.position,
    }
    if message.id:
        fields["id"] = message.id
    if message.model:
        fields["model"] = message.model
    if tool := message.tool:
        subject = wording.subject(tool, label)
        if message.role is Role.TOOL:
            parts = (f"{wording.verb(tool)} {subject}".rstrip(), tool.details, message.text)
            fields["content"] = "\n\n".join(filter(None, parts))
        kind, status = tool.kind.value, tool.status.value
        fields["tool"] = {"name": tool.name, "kind": kind, "status": status, "subject": subject}
        if tool.subagent_id:
            fields["tool"]["subagent"] = tool.subagent_id
    if message.files:
        fields["files"] = [
            {"path": label(file.path), "action": file.action.value, "line": file.line}
            for file in message.files
        ]
    if message.edits:
        fields["edits"] = [_edit_record(edit, label) for edit in message.edits]
    if message.images:
        fields["images"] = [image.name for image in message.images]
    if message.gap:
        fields["gap"] = True
    if message.dropped:
        fields["dropped"] = True
    return fields


def _edit_record(edit: Edit, label: Callable[[str], str]) -> Json:
    added, removed = count_lines(edit.hunks)
    return {
        "path": label(edit.path),
        "action": edit.action.value,
        "status": edit.status.value,
        "lines_added": added,
        "lines_removed": removed,
        "diff": wording.unified_diff(edit),
    }
