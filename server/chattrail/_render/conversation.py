"""A chat as the public JSON and JSONL, which `docs/schemas` describes."""

from collections.abc import Callable, Iterator
from typing import Any

from chattrail._core.diffs import count_lines
from chattrail._core.model import Edit, Role
from chattrail._query.catalog import Catalog
from chattrail._render import wording
from chattrail._render.detail import Detail
from chattrail._render.masking import Masker
from chattrail._render.transcript import Transcript, TranscriptEntry

Json = dict[str, Any]

_CHAT_FIELDS = (
    *("id", "title", "created_at", "updated_at", "message_count", "workspaces", "source"),
    *("archived", "state", "agent", "model", "mode", "branch", "prompts_only"),
)


def conversation(catalog: Catalog, number: int, detail: Detail, redact: bool) -> Json:
    """One entry of the JSON export."""
    return as_conversation(Transcript(catalog, number, detail, Masker() if redact else None))


def as_conversation(transcript: Transcript) -> Json:
    chat = transcript.summary
    fields = {name: getattr(chat, name) for name in _CHAT_FIELDS}
    return fields | {
        "workspaces": list(chat.workspaces),
        "state": chat.state.value,
        "messages": [as_message(entry, transcript.label) for entry in transcript.entries],
        "subagents": [
            as_conversation(item) for item in transcript.items if isinstance(item, Transcript)
        ],
    }


def as_lines(transcript: Transcript) -> Iterator[Json]:
    """One record a message. A subagent's stand where it ran, under its parent's session."""
    chat = transcript.summary
    known = {"title": chat.title, "project": transcript.project, "model": chat.model}
    about = {name: value for name, value in known.items() if value}
    for item in transcript.items:
        if isinstance(item, TranscriptEntry):
            line = as_line(chat.id, chat.agent, item, transcript.label)
            yield line | {name: line.get(name, value) for name, value in about.items()}
        else:
            for line in as_lines(item):
                subagent = line.get("subagent", item.summary.id)
                yield line | {"session": chat.id, "title": chat.title, "subagent": subagent}


def as_line(
    session: str, agent: str, entry: TranscriptEntry, label: Callable[[str], str] = str
) -> Json:
    """`label` shortens a path."""
    fields = as_message(entry, label)
    role, timestamp = fields.pop("role"), fields.pop("timestamp")
    line: Json = {"session": session}
    if timestamp is not None:
        line["timestamp"] = wording.iso_time(timestamp)
    line |= {"actor": "assistant", "kind": role} if role == "thinking" else {"actor": role}
    return line | fields | {"agent": agent}


def as_message(entry: TranscriptEntry, label: Callable[[str], str]) -> Json:
    position, message = entry
    fields: Json = {
        "role": message.role.value,
        "content": message.text,
        "timestamp": message.timestamp,
        "position": position,
    }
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
        fields["edits"] = [_edit(edit, label) for edit in message.edits]
    if message.images:
        fields["images"] = [image.name for image in message.images]
    if message.gap:
        fields["gap"] = True
    if message.dropped:
        fields["dropped"] = True
    return fields


def _edit(edit: Edit, label: Callable[[str], str]) -> Json:
    added, removed = count_lines(edit.hunks)
    return {
        "path": label(edit.path),
        "action": edit.action.value,
        "status": edit.status.value,
        "lines_added": added,
        "lines_removed": removed,
        "diff": wording.unified(edit),
    }
