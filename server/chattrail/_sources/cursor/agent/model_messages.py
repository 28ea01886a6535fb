"""The JSON messages that Cursor's agent sends to its model."""

from chattrail._core.diffs import parse_unified
from chattrail._core.model import Edit, Role, ToolKind, ToolStatus
from chattrail._sources.cursor.agent.wrappers import add_prompt, visible_reply
from chattrail._sources.toolkit.dialogue import (
    Call,
    Dialogue,
    Outcome,
    content_blocks,
    content_text,
)
from chattrail._sources.toolkit.records import Record, mapping, number, text
from chattrail._sources.toolkit.tools import describe, kind_of

_FAILURES = ("error", "failure", "timeout", "fileNotFound", "permissionDenied")


def add_model_message(dialogue: Dialogue, message: Record, key: str) -> None:
    options = _cursor_options(message)
    role, content = message.get("role"), message.get("content")
    if role == "user" and not options.get("isSummary"):
        add_prompt(dialogue, content_text(content), key)
    elif role == "assistant":
        for index, block in enumerate(content_blocks(content)):
            _add_block(dialogue, block, f"{key}:{index}")
    elif role == "tool":
        for block in content_blocks(content):
            if call := dialogue.waiting(text(block, "toolCallId")):
                result = mapping(options, "highLevelToolCallResult")
                dialogue.answer(call.key, _outcome(call, block, result))


def _add_block(dialogue: Dialogue, block: Record, key: str) -> None:
    model = text(_cursor_options(block), "modelName") or None
    match block.get("type"):
        case "text":
            dialogue.say(Role.ASSISTANT, visible_reply(text(block, "text")), key=key, model=model)
        case "reasoning":
            dialogue.say(Role.THINKING, text(block, "text"), key=key, model=model)
        case "tool-call":
            arguments = mapping(block, "args") or text(block, "args")
            call_id = text(block, "toolCallId") or key
            dialogue.call(Call(text(block, "toolName"), arguments, call_id, model=model))


def _outcome(call: Call, block: Record, result: Record) -> Outcome:
    shown = text(block, "result") or content_text(block.get("experimental_content"))
    output = mapping(result, "output")
    success = mapping(output, "success")
    if "rejected" in output:
        return Outcome(ToolStatus.REJECTED, shown)
    failed = result.get("isError") or output.get("isError") or number(success, "exitCode")
    # Early builds record no result but the text that the model saw.
    if failed or any(case in output for case in _FAILURES) or (not result and shown[:5] == "Error"):
        return Outcome(ToolStatus.FAILED, shown)
    match kind_of(call.name):
        case ToolKind.READ if _is_whole(call, success):
            return Outcome(output=text(success, "content"), whole_file=True)
        case ToolKind.EDIT:
            return _edit_outcome(call, shown, success)
        case ToolKind.SUBAGENT:
            return Outcome(output=shown, subagent_id=text(success, "agentId") or None)
    return Outcome(output=shown)


def _is_whole(call: Call, read: Record) -> bool:
    if not text(read, "content") or read.get("exceededLimit"):
        return False
    if span := mapping(read, "readRange"):
        first, last = number(span, "startLine"), number(span, "endLine")
        return first == 1 and last is not None and last == number(read, "totalLines")
    return "offset" not in call.arguments and "limit" not in call.arguments


def _edit_outcome(call: Call, shown: str, success: Record) -> Outcome:
    before, after = success.get("beforeFullFileContent"), success.get("afterFullFileContent")
    path, hunks = text(success, "path"), parse_unified(text(success, "diffString"))
    one_file = len(describe(call.name, call.arguments).edits) <= 1
    return Outcome(
        output=shown,
        before=before if isinstance(before, str) else None,
        after=after if isinstance(after, str) else None,
        edits=(Edit(path, hunks=hunks),) if path and hunks and one_file else (),
    )


def _cursor_options(record: Record) -> Record:
    return mapping(mapping(record, "providerOptions"), "cursor")
