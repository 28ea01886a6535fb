"""The whole text of a file at some point of a chat, as far as the chat tells."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from chattrail._core.diffs import undo
from chattrail._core.model import Edit, EditStatus, FileAction, Hunk, Message, ToolStatus

Step = Edit | str
"""What a chat learned of a file: an applied edit, or its whole text."""

_OPPOSITE = {"+": "-", "-": "+", " ": " "}


def steps(messages: Iterable[Message], is_file: Callable[[str], bool]) -> list[Step]:
    return [step for message in messages for path, step in learned(message) if is_file(path)]


def learned(message: Message) -> Iterator[tuple[str, Step]]:
    if (tool := message.tool) and tool.whole_file and tool.status is ToolStatus.DONE:
        yield from ((ref.path, message.text) for ref in message.files)
    yield from ((edit.path, edit) for edit in message.edits if edit.status is EditStatus.APPLIED)


def text_after(earlier: Sequence[Step]) -> str | None:
    """The file after these steps: its last whole text, with the edits since then applied."""
    for at in reversed(range(len(earlier))):
        if (text := whole_text(earlier[at])) is not None:
            break
    else:
        return None
    for edit in earlier[at + 1 :]:
        if text is not None and isinstance(edit, Edit):
            text = redo(text, edit.hunks) if edit.hunks and not edit.blind else None
    return text


def text_before(later: Sequence[Step]) -> str | None:
    """The file before these steps: the first whole text among them, with their edits undone."""
    edits: list[Edit] = []
    for step in later:
        if isinstance(step, Edit):
            if step.blind or not step.hunks:
                return None
            edits.append(step)
        if (text := whole_text(step)) is not None:
            for edit in reversed(edits):
                text = None if text is None else undo(text, edit.hunks)
            return text
    return None


def whole_text(step: Step) -> str | None:
    if isinstance(step, str):
        return step
    if step.action is FileAction.DELETED:
        return ""
    if step.after is None and step.action is FileAction.CREATED:
        return redo("", step.hunks) if step.hunks else None
    return step.after


def redo(before: str, hunks: Iterable[Hunk]) -> str | None:
    """The text after `hunks` were applied, or None when they do not fit `before`."""
    return undo(before, map(_reversed, hunks))


def passages(hunks: Iterable[Hunk], without: str) -> str:
    """One side of the hunks, for when that is all that a chat holds of the file."""
    sides = ((line[1:] for line in hunk.lines if line[:1] != without) for hunk in hunks)
    return "⋯\n".join("".join(f"{line}\n" for line in side) for side in sides)


def _reversed(hunk: Hunk) -> Hunk:
    lines = tuple(_OPPOSITE.get(line[:1], " ") + line[1:] for line in hunk.lines)
    return Hunk(lines, old_start=hunk.new_start, new_start=hunk.old_start)
