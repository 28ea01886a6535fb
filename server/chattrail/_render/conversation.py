"""A chat as the public JSON and JSONL, which `docs/schemas` describes."""

from collections.abc import Iterator
from typing import Any

from chattrail._diffs import count_lines
from chattrail._model import Edit, Role
from chattrail._projects.catalog import Catalog
from chattrail._render import wording
from chattrail._render.detail import Detail
from chattrail._render.masking import Masker
from chattrail._render.transcript import Entry, Transcript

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
        "messages": [_message(transcript, entry) for entry in transcript.entries],
        "subagents": [
            as_conversation(item) for item in transcript.items if isinstance(item, Transcript)
        ],
    }


def as_lines(transcript: Transcript) -> Iterator[Json]:
    """One record a message. A subagent's stand where it ran, under its parent's session."""
    chat = transcript.summary
    for item in transcript.items:
        if isinstance(item, Transcript):
            inside = {"session": chat.id, "title": chat.title}
            yield from ({"subagent": item.summary.id} | line | inside for line in as_lines(item))
            continue
        message = _message(transcript, item)
        role, timestamp = message.pop("role"), message.pop("timestamp")
        line: Json = {"session": chat.id}
        if timestamp is not None:
            line["timestamp"] = wording.iso_time(timestamp)
        line |= {"actor": "assistant", "kind": role} if role == "thinking" else {"actor": role}
        line |= {"content": message["content"], "agent": chat.agent, "title": chat.title}
        if transcript.project:
            line["project"] = transcript.project
        if chat.model:
            line["model"] = chat.model
        yield line | message


def _message(transcript: Transcript, entry: Entry) -> Json:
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
        subject = wording.subject(tool, transcript.label)
        if message.role is Role.TOOL:
            parts = (f"{wording.verb(tool)} {subject}".rstrip(), tool.details, message.text)
            fields["content"] = "\n\n".join(filter(None, parts))
        kind, status = tool.kind.value, tool.status.value
        fields["tool"] = {"name": tool.name, "kind": kind, "status": status, "subject": subject}
        if tool.subagent_id:
            fields["tool"]["subagent"] = tool.subagent_id
    if message.files:
        fields["files"] = [
            {"path": transcript.label(file.path), "action": file.action.value, "line": file.line}
            for file in message.files
        ]
    if message.edits:
        fields["edits"] = [_edit(transcript, edit) for edit in message.edits]
    if message.images:
        fields["images"] = [image.name for image in message.images]
    if message.gap:
        fields["gap"] = True
    if message.dropped:
        fields["dropped"] = True
    return fields


def _edit(transcript: Transcript, edit: Edit) -> Json:
    added, removed = count_lines(edit.hunks)
    return {
        "path": transcript.label(edit.path),
        "action": edit.action.value,
        "status": edit.status.value,
        "lines_added": added,
        "lines_removed": removed,
        "diff": wording.unified(edit),
    }
