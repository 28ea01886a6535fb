"""The steps of a turn, which are protobuf messages of Cursor's agent."""

from attrs import evolve

from chattrail._core.diffs import parse_unified
from chattrail._core.model import Edit, Role, ToolStatus
from chattrail._sources.cursor.agent.wire import Fields
from chattrail._sources.toolkit.dialogue import Call, Dialogue, Outcome
from chattrail._sources.toolkit.records import BadRecord, epoch_ms

_REPLY, _TOOL_CALL, _THINKING = 1, 2, 3
_ARGUMENTS, _RESULT, _CALL_ID, _STARTED_AT = 1, 2, 57, 59
_SUCCESS, _SHELL_FAILURE = 1, 2
_SHELL, _READ, _EDIT = 1, 8, 12
_TOOLS = {
    _SHELL: ("Shell", {1: "command"}),
    3: ("Delete", {1: "path"}),
    4: ("Glob", {2: "glob_pattern"}),
    5: ("Grep", {1: "pattern", 2: "path"}),
    _READ: ("Read", {1: "path"}),
    9: ("TodoWrite", {}),
    _EDIT: ("Edit", {1: "path"}),
    13: ("LS", {1: "path"}),
    15: ("MCP", {1: "name"}),
    16: ("SemanticSearch", {1: "query"}),
    17: ("CreatePlan", {1: "plan"}),
    19: ("Task", {1: "description", 2: "prompt"}),
}
"""By field of a tool call: the tool's name in transcripts, and its arguments by field."""
_REJECTIONS = {_SHELL: 4, _EDIT: 6}


def add_step(dialogue: Dialogue, step: Fields) -> None:
    dialogue.say(Role.THINKING, step.child(_THINKING).text(1))
    dialogue.say(Role.ASSISTANT, step.child(_REPLY).text(1))
    if _TOOL_CALL in step.present:
        dialogue.did(*_tool_call(step.child(_TOOL_CALL)))


def edit_diff(tool_call: bytes) -> str:
    """The unified diff in an encoded tool call, or nothing."""
    try:
        return Fields(tool_call).child(_EDIT).child(_RESULT).child(_SUCCESS).text(5)
    except BadRecord:
        return ""


def _tool_call(fields: Fields) -> tuple[Call, Outcome]:
    key, started_at = fields.text(_CALL_ID), epoch_ms(fields.number(_STARTED_AT))
    tool = next((field for field in fields.present if field in _TOOLS), None)
    if tool is None:
        return Call("", {}, key, started_at), Outcome()
    name, argument_names = _TOOLS[tool]
    body = fields.child(tool)
    given = body.child(_ARGUMENTS)
    arguments: dict[str, object] = {word: given.text(at) for at, word in argument_names.items()}
    if tool == _READ:
        arguments["offset"] = given.number(2)
    return Call(name, arguments, key, started_at), _outcome(tool, given, body.child(_RESULT))


def _outcome(tool: int, arguments: Fields, result: Fields) -> Outcome:
    if not result.present:
        return Outcome(ToolStatus.CANCELLED)
    if _REJECTIONS.get(tool) in result.present:
        return Outcome(ToolStatus.REJECTED)
    succeeded = _SUCCESS in result.present
    outcome = Outcome(ToolStatus.DONE if succeeded else ToolStatus.FAILED)
    if tool == _SHELL:
        ran = result.child(_SUCCESS if succeeded else _SHELL_FAILURE)
        return evolve(outcome, output=ran.text(5) + ran.text(6))
    success = result.child(_SUCCESS)
    if tool == _READ:
        return evolve(outcome, output=success.text(1))
    if tool == _EDIT and (path := success.text(1) or arguments.text(1)):
        before, after = (success.text(at) if at in success.present else None for at in (6, 7))
        edit = Edit(path, hunks=parse_unified(success.text(5)))
        return evolve(outcome, before=before, after=after, edits=(edit,))
    return outcome
