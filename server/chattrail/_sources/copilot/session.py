"""One session: requests, each a prompt and the parts of its response."""

from collections.abc import Iterator

from attrs import evolve

from chattrail._core.model import Chat, EditStatus, FileAction, FileRef, Image, Message
from chattrail._core.paths import same_file
from chattrail._sources.copilot.response import add_response
from chattrail._sources.cursor.uris import path_of
from chattrail._sources.source import StoreKind
from chattrail._sources.toolkit.dialogue import Dialogue, last_model, time_span
from chattrail._sources.toolkit.records import (
    Record,
    epoch_ms,
    items,
    mapping,
    mappings,
    number,
    text,
)

_KEPT, _UNDONE = 1, 2


def read_session(data: Record, fallback_id: str, source: StoreKind) -> Chat | None:
    dialogue = Dialogue()
    reviewed: dict[str, int] = {}
    for request in items(data, "requests"):
        if not isinstance(request, dict):
            dialogue.mark_gap()
            continue
        _review(dialogue.messages, mappings(request, "editedFileEvents"), reviewed)
        variables = mappings(mapping(request, "variableData"), "variables")
        dialogue.prompt(
            text(mapping(request, "message"), "text") or text(request, "message"),
            key=text(request, "requestId"),
            timestamp=epoch_ms(request.get("timestamp")),
            files=tuple(_attachments(variables)),
            images=tuple(Image(text(v, "name")) for v in variables if v.get("kind") == "image"),
        )
        add_response(dialogue, request)
    if not (messages := dialogue.finish()):
        return None
    first, last = time_span(messages)
    return Chat(
        text(data, "sessionId") or fallback_id,
        source,
        messages,
        text(data, "customTitle") or text(data, "computedTitle") or None,
        agent="copilot",
        created_at=epoch_ms(data.get("creationDate")) or first,
        updated_at=max(epoch_ms(data.get("lastMessageDate")) or 0, last or 0) or None,
        model=last_model(messages),
        mode=text(mapping(mapping(data, "inputState"), "mode"), "kind") or None,
    )


def _attachments(variables: list[Record]) -> Iterator[FileRef]:
    for variable in variables:
        value = mapping(variable, "value")
        is_file = variable.get("kind") in ("file", "symbol", "implicit") or variable.get("isFile")
        if is_file and (path := path_of(value.get("uri", value))):
            line = number(mapping(value, "range"), "startLineNumber")
            yield FileRef(path, FileAction.ATTACHED, line if line and line > 0 else None)


def _review(messages: list[Message], events: list[Record], reviewed: dict[str, int]) -> None:
    """Apply the user's Keep and Undo, each of which covers a file's edits since the last."""
    for event in events:
        path, verdict = path_of(event.get("uri")), number(event, "eventKind")
        if verdict == _UNDONE:
            for at in range(reviewed.get(path, 0), len(messages)):
                messages[at] = _undone(messages[at], path)
        if verdict in (_KEPT, _UNDONE):
            reviewed[path] = len(messages)


def _undone(message: Message, path: str) -> Message:
    edits = tuple(
        evolve(edit, status=EditStatus.REJECTED)
        if edit.status is EditStatus.APPLIED and same_file(edit.path, path)
        else edit
        for edit in message.edits
    )
    return evolve(message, edits=edits) if edits else message
