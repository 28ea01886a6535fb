"""The agent's own copy of a chat: a protobuf state that refers to blobs by their hashes.

It holds the chat twice. The model's messages are the richer form, and the turns stand in when
those have been summarised or pruned away.
"""

from collections.abc import Callable, Iterator

from attrs import frozen

from chattrail._core.model import Clue, Evidence, FileAction, FileRef, Message, ProblemKind, Role
from chattrail._sources.cursor.agent.model_messages import add_model_message
from chattrail._sources.cursor.agent.steps import add_step
from chattrail._sources.cursor.agent.wire import Fields
from chattrail._sources.toolkit.dialogue import Call, Dialogue, Outcome
from chattrail._sources.toolkit.records import BadRecord, epoch_ms, parse_record

BlobReader = Callable[[str], bytes | None]

_MESSAGES, _EARLY_MESSAGES, _TURNS, _ARCHIVES = 1, 2, 8, 13
_WORKSPACE_URIS, _REPOSITORIES, _STARTED_AT = 9, 21, 26
_HASH_SIZE = 32
_REPEAT_BUDGET, _REPEAT_COST = 64 * 2**20, 2**11
"""Equal messages share a blob, so repeats are normal, but a small graph could ask for billions."""


@frozen
class State:
    messages: tuple[Message, ...] = ()
    clues: tuple[Clue, ...] = ()
    branch: str | None = None
    started_at: int | None = None
    damage: tuple[BadRecord, ...] = ()


def read_state(state: bytes, blob: BlobReader) -> State:
    """Read a root. `blob` gives the bytes of a hex hash, or None when they are missing."""
    try:
        root = Fields(state)
        repositories = root.children(_REPOSITORIES)
    except BadRecord as bad:
        return State(damage=(bad,))
    messages, damage = _Walk(blob).model_messages(root)
    if damage or _prompts(messages) < len(root.payloads(_TURNS)):
        from_turns, turn_damage = _Walk(blob).turns(root)
        if _prompts(from_turns) > _prompts(messages) or (turn_damage and not messages):
            messages, damage = from_turns, turn_damage
    clues = [Clue(Evidence.REPOSITORY, repository.text(1)) for repository in repositories]
    clues += [
        Clue(Evidence.REPOSITORY, uri.decode(errors="replace"))
        for uri in root.payloads(_WORKSPACE_URIS)
    ]
    return State(
        messages,
        tuple(clue for clue in clues if clue.value),
        next(filter(None, (repository.text(2) for repository in repositories)), None),
        epoch_ms(root.number(_STARTED_AT)),
        damage,
    )


def _prompts(messages: tuple[Message, ...]) -> int:
    return sum(message.role is Role.USER for message in messages)


class _Walk:
    """One pass over the graph. A bad blob costs a gap, and what only it refers to."""

    def __init__(self, blob: BlobReader) -> None:
        self._blob = blob
        self._dialogue = Dialogue()
        self._damage: list[BadRecord] = []
        self._seen: set[bytes] = set()
        self._budget = _REPEAT_BUDGET

    def model_messages(self, root: Fields) -> tuple[tuple[Message, ...], tuple[BadRecord, ...]]:
        for archive in root.payloads(_ARCHIVES):
            self._guarded(self._add_archive, archive)
        self._add_window(root.payloads(_MESSAGES) or root.payloads(_EARLY_MESSAGES))
        return self._dialogue.finish(), tuple(self._damage)

    def turns(self, root: Fields) -> tuple[tuple[Message, ...], tuple[BadRecord, ...]]:
        for turn in root.payloads(_TURNS):
            self._guarded(self._add_turn, turn)
        return self._dialogue.finish(), tuple(self._damage)

    def _add_archive(self, ref: bytes) -> None:
        if ref not in self._seen:
            archive = Fields(self._load(ref))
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
                raise BadRecord(ProblemKind.BAD_RECORD, "a blob refers to itself")
            else:
                lists.add(ref)
                inner = Fields(data)
                pending.extend(
                    reversed(inner.payloads(_MESSAGES) + inner.payloads(_EARLY_MESSAGES))
                )

        while pending:
            ref = pending.pop()
            # A window may open with the last messages of the one before.
            if len(self._dialogue.messages) > known or ref not in self._seen:
                self._guarded(add, ref)

    def _add_turn(self, ref: bytes) -> None:
        turn = Fields(self._load(ref))
        if 2 in turn.present:
            command, output = (Fields(self._load(turn.child(2).payload(at))) for at in (1, 2))
            outcome = Outcome(output=output.text(1) + output.text(2))
            self._dialogue.did(Call("Shell", command.text(1)), outcome)
        self._guarded(self._add_prompt, turn.child(1).payload(1))
        for step in turn.child(1).payloads(2):
            self._guarded(lambda ref: add_step(self._dialogue, Fields(self._load(ref))), step)

    def _add_prompt(self, ref: bytes) -> None:
        prompt = Fields(self._load(ref))
        simulated = prompt.number(5)
        if not simulated:
            text = prompt.text(1) or self._load(prompt.payload(18)).decode(errors="replace")
            files = tuple(file for file in _attachments(prompt.child(3)) if file.path)
            self._dialogue.prompt(text, key=prompt.text(2), files=files)

    def _load(self, ref: bytes) -> bytes:
        """Anything but a hash is the value itself, as early builds wrote it."""
        if len(ref) != _HASH_SIZE:
            return ref
        repeated = ref in self._seen
        if repeated and self._budget < 0:
            raise BadRecord(ProblemKind.OVER_LIMIT, "refers to the same blobs too often")
        self._seen.add(ref)
        data = self._blob(ref.hex())
        self._budget -= repeated * (len(data or b"") + _REPEAT_COST)
        if data is None:
            raise BadRecord(ProblemKind.BAD_RECORD, f"blob {ref[:8].hex()} is missing")
        return b"" if data == b"\0" else data

    def _guarded(self, add: Callable[[bytes], None], ref: bytes) -> None:
        try:
            add(ref)
        except BadRecord as bad:
            self._dialogue.mark_gap()
            if not self._damage or self._damage[-1].args != bad.args:
                self._damage.append(bad.with_traceback(None))


def _attachments(context: Fields) -> Iterator[FileRef]:
    for file in context.children(4):
        yield FileRef(file.text(2), FileAction.ATTACHED)
    for selection in context.children(5):
        yield FileRef(selection.text(2), FileAction.ATTACHED, excerpt=selection.text(1))
