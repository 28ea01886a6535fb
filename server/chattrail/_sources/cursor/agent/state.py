"""Read the agent's own copy of a chat: a protobuf state that refers to blobs by their hashes.

It holds the chat twice. The model's messages are the richer form, and the turns stand in when
those have been summarised or pruned away.
"""

from collections.abc import Callable, Iterator

from attrs import evolve, frozen

from chattrail._core import model
from chattrail._core.diffs import parse_unified
from chattrail._sources.cursor.agent.model_messages import add_model_message
from chattrail._sources.cursor.agent.protobuf import ProtobufMessage
from chattrail._sources.toolkit.dialogue import Dialogue, ToolRequest, ToolResult
from chattrail._sources.toolkit.records import BadRecord, epoch_ms, parse_record

BlobReader = Callable[[str], bytes | None]

_MESSAGES, _EARLY_MESSAGES, _TURNS, _ARCHIVES = 1, 2, 8, 13
_WORKSPACE_URIS, _REPOSITORIES, _STARTED_AT = 9, 21, 26
_HASH_SIZE = 32
_REPEAT_BUDGET, _REPEAT_COST = 64 * 2**20, 2**11
"""Equal messages share a blob, so repeats are normal, but a small graph could ask for billions."""
_REPLY, _TOOL_CALL, _THINKING = 1, 2, 3
_ARGUMENTS, _RESULT, _CALL_ID, _CALL_STARTED_AT = 1, 2, 57, 59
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


@frozen
class AgentState:
    messages: tuple[model.Message, ...] = ()
    clues: tuple[model.Clue, ...] = ()
    branch: str | None = None
    started_at: int | None = None
    damage: tuple[BadRecord, ...] = ()


def read_state(state: bytes, blob: BlobReader) -> AgentState:
    """Read a root blob. `blob` returns the bytes of a hex hash, or None if they are missing."""
    try:
        root = ProtobufMessage(state)
        repositories = root.children(_REPOSITORIES)
    except BadRecord as bad:
        return AgentState(damage=(bad,))
    messages, damage = _BlobWalker(blob).model_messages(root)
    if damage or _count_prompts(messages) < len(root.payloads(_TURNS)):
        from_turns, turn_damage = _BlobWalker(blob).turns(root)
        if _count_prompts(from_turns) > _count_prompts(messages) or (turn_damage and not messages):
            messages, damage = from_turns, turn_damage
    clues = [
        model.Clue(model.Evidence.REPOSITORY, repository.text(1)) for repository in repositories
    ]
    clues += [
        model.Clue(model.Evidence.REPOSITORY, uri.decode(errors="replace"))
        for uri in root.payloads(_WORKSPACE_URIS)
    ]
    return AgentState(
        messages,
        tuple(clue for clue in clues if clue.value),
        next(filter(None, (repository.text(2) for repository in repositories)), None),
        epoch_ms(root.number(_STARTED_AT)),
        damage,
    )


def _count_prompts(messages: tuple[model.Message, ...]) -> int:
    return sum(message.role is model.Role.USER for message in messages)


class _BlobWalker:
    """Follows the references from a root once. A bad blob leaves a gap in the messages."""

    def __init__(self, blob: BlobReader) -> None:
        self._blob = blob
        self._dialogue = Dialogue()
        self._damage: list[BadRecord] = []
        self._seen: set[bytes] = set()
        self._budget = _REPEAT_BUDGET

    def model_messages(
        self, root: ProtobufMessage
    ) -> tuple[tuple[model.Message, ...], tuple[BadRecord, ...]]:
        for archive in root.payloads(_ARCHIVES):
            self._add_or_mark_gap(self._add_archive, archive)
        self._add_window(root.payloads(_MESSAGES) or root.payloads(_EARLY_MESSAGES))
        return self._dialogue.finish(), tuple(self._damage)

    def turns(
        self, root: ProtobufMessage
    ) -> tuple[tuple[model.Message, ...], tuple[BadRecord, ...]]:
        for turn in root.payloads(_TURNS):
            self._add_or_mark_gap(self._add_turn, turn)
        return self._dialogue.finish(), tuple(self._damage)

    def _add_archive(self, ref: bytes) -> None:
        if ref not in self._seen:
            archive = ProtobufMessage(self._load(ref))
            self._add_window(archive.payloads(_MESSAGES))
            self._seen.add(archive.payload(4))  # Its summary, which opens the next window.

    def _add_window(self, refs: list[bytes]) -> None:
        """Add the messages that were in the model's context at one time."""
        known = len(self._dialogue.messages)
        pending = refs[::-1]
        lists: set[bytes] = set()

        def add(ref: bytes) -> None:
            data = self._load(ref)
            if data.startswith(b"{"):
                add_model_message(self._dialogue, parse_record(data), ref[:8].hex())
            elif ref in lists:
                raise BadRecord(model.ProblemKind.BAD_RECORD, "a blob refers to itself")
            else:
                lists.add(ref)
                inner = ProtobufMessage(data)
                pending.extend(
                    reversed(inner.payloads(_MESSAGES) + inner.payloads(_EARLY_MESSAGES))
                )

        while pending:
            ref = pending.pop()
            # A window may open with the last messages of the one before.
            if len(self._dialogue.messages) > known or ref not in self._seen:
                self._add_or_mark_gap(add, ref)

    def _add_turn(self, ref: bytes) -> None:
        turn = ProtobufMessage(self._load(ref))
        if 2 in turn.present:
            command, output = (
                ProtobufMessage(self._load(turn.child(2).payload(at))) for at in (1, 2)
            )
            outcome = ToolResult(output=output.text(1) + output.text(2))
            self._dialogue.add_tool_call(ToolRequest("Shell", command.text(1)), outcome)
        self._add_or_mark_gap(self._add_prompt, turn.child(1).payload(1))
        for step in turn.child(1).payloads(2):
            self._add_or_mark_gap(
                lambda ref: add_step(self._dialogue, ProtobufMessage(self._load(ref))), step
            )

    def _add_prompt(self, ref: bytes) -> None:
        prompt = ProtobufMessage(self._load(ref))
        simulated = prompt.number(5)
        if not simulated:
            text = prompt.text(1) or self._load(prompt.payload(18)).decode(errors="replace")
            files = tuple(file for file in _attachments(prompt.child(3)) if file.path)
            self._dialogue.add_prompt(text, key=prompt.text(2), files=files)

    def _load(self, ref: bytes) -> bytes:
        """Return the blob behind a hash. Early builds wrote the value itself in its place."""
        if len(ref) != _HASH_SIZE:
            return ref
        repeated = ref in self._seen
        if repeated and self._budget < 0:
            raise BadRecord(model.ProblemKind.OVER_LIMIT, "refers to the same blobs too often")
        self._seen.add(ref)
        data = self._blob(ref.hex())
        self._budget -= repeated * (len(data or b"") + _REPEAT_COST)
        if data is None:
            raise BadRecord(model.ProblemKind.BAD_RECORD, f"blob {ref[:8].hex()} is missing")
        return b"" if data == b"\0" else data

    def _add_or_mark_gap(self, add: Callable[[bytes], None], ref: bytes) -> None:
        try:
            add(ref)
        except BadRecord as bad:
            self._dialogue.mark_gap()
            if not self._damage or self._damage[-1].args != bad.args:
                self._damage.append(bad.with_traceback(None))


def _attachments(context: ProtobufMessage) -> Iterator[model.FileRef]:
    for file in context.children(4):
        yield model.FileRef(file.text(2), model.FileAction.ATTACHED)
    for selection in context.children(5):
        yield model.FileRef(selection.text(2), model.FileAction.ATTACHED, excerpt=selection.text(1))


def add_step(dialogue: Dialogue, step: ProtobufMessage) -> None:
    dialogue.add_text(model.Role.THINKING, step.child(_THINKING).text(1))
    dialogue.add_text(model.Role.ASSISTANT, step.child(_REPLY).text(1))
    if _TOOL_CALL in step.present:
        dialogue.add_tool_call(*_tool_call(step.child(_TOOL_CALL)))


def edit_diff(tool_call: bytes) -> str:
    """Return the unified diff in an encoded tool call, or an empty string."""
    try:
        return ProtobufMessage(tool_call).child(_EDIT).child(_RESULT).child(_SUCCESS).text(5)
    except BadRecord:
        return ""


def _tool_call(fields: ProtobufMessage) -> tuple[ToolRequest, ToolResult]:
    key, started_at = fields.text(_CALL_ID), epoch_ms(fields.number(_CALL_STARTED_AT))
    tool = next((field for field in fields.present if field in _TOOLS), None)
    if tool is None:
        return ToolRequest("", {}, key, started_at), ToolResult()
    name, argument_names = _TOOLS[tool]
    body = fields.child(tool)
    given = body.child(_ARGUMENTS)
    arguments: dict[str, object] = {word: given.text(at) for at, word in argument_names.items()}
    if tool == _READ:
        arguments["offset"] = given.number(2)
    return ToolRequest(name, arguments, key, started_at), _tool_result(
        tool, given, body.child(_RESULT)
    )


def _tool_result(tool: int, arguments: ProtobufMessage, result: ProtobufMessage) -> ToolResult:
    if not result.present:
        return ToolResult(model.ToolStatus.CANCELLED)
    if _REJECTIONS.get(tool) in result.present:
        return ToolResult(model.ToolStatus.REJECTED)
    succeeded = _SUCCESS in result.present
    outcome = ToolResult(model.ToolStatus.DONE if succeeded else model.ToolStatus.FAILED)
    if tool == _SHELL:
        ran = result.child(_SUCCESS if succeeded else _SHELL_FAILURE)
        return evolve(outcome, output=ran.text(5) + ran.text(6))
    success = result.child(_SUCCESS)
    if tool == _READ:
        return evolve(outcome, output=success.text(1))
    if tool == _EDIT and (path := success.text(1) or arguments.text(1)):
        before, after = (success.text(at) if at in success.present else None for at in (6, 7))
        edit = model.Edit(path, hunks=parse_unified(success.text(5)))
        return evolve(outcome, before=before, after=after, edits=(edit,))
    return outcome
