"""The text of files as a chat has shown them, so that an edit is credited with its change alone."""

from attrs import evolve

from chattrail._core.diffs import split_lines
from chattrail._core.model import Edit, EditStatus, FileAction, Hunk
from chattrail._sources.toolkit.tools import rewrite

_VERSIONS_BUDGET = 32 * 2**20
"""Each replayed edit makes a copy of its file, so a small log could fill the memory."""


class KnownFiles:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._certain: set[str] = set()
        self._excerpts: dict[str, str] = {}
        self._budget = _VERSIONS_BUDGET

    def saw(self, path: str, text: str) -> None:
        self._texts[path] = text
        self._certain.add(path)

    def glimpsed(self, path: str, output: str) -> None:
        """A read has shown some of the file's lines, among lines of its own."""
        self._excerpts[path] = output

    def doubt(self) -> None:
        """A person or a command has had the chance to change any file."""
        self._certain.clear()

    def complete(self, edit: Edit, after: str | None = None) -> Edit:
        """Add what is known to the chat's next edit, which may have left the file as `after`."""
        path, before = edit.path, self._texts.get(edit.path)
        if after is not None and before is None and edit.hunks and not edit.blind:
            edit = evolve(edit, after=after)
        elif after is not None:
            edit = rewrite(path, before, after, edit.status)
        elif edit.blind and edit.after is not None and before is not None:
            edit = rewrite(path, before, edit.after, edit.status)
        elif edit.blind and edit.after is None:
            edit = _without_old_lines(edit, before or self._excerpts.get(path, ""))
        if edit.status is not EditStatus.APPLIED:
            return edit
        if edit.action is FileAction.DELETED:
            self.saw(path, "")
        elif edit.after is not None:
            self.saw(path, edit.after)
        elif before is None or (replayed := _replay(before, edit)) is None:
            self._texts.pop(path, None)
        else:
            self._texts[path] = replayed
            # Hunks do not say whether a removed line took its line break along.
            if not all(_side(hunk, "-") for hunk in edit.hunks):
                self._certain.discard(path)
            # A doubtful text is still the best base for a diff, but no version to show as fact.
            if path in self._certain and self._budget > 0:
                self._budget -= len(replayed)
                return rewrite(path, before, replayed, edit.status)
        return edit


def _without_old_lines(sketch: Edit, earlier: str) -> Edit:
    """A sketch of an edit repeats lines of the file to say where the new ones go."""
    old = {f"+{line}" for line in split_lines(earlier) if line}
    hunks = (
        Hunk(tuple(f" {line[1:]}" if line in old else line for line in hunk.lines))
        for hunk in sketch.hunks
        if not old.issuperset(hunk.lines)
    )
    return evolve(sketch, hunks=tuple(hunks))


def _replay(text: str, edit: Edit) -> str | None:
    """Make each hunk's replacement, which may be of part of a line. None unless each fits once."""
    if edit.blind or not edit.hunks:
        return None
    for hunk in edit.hunks:
        old = _side(hunk, "+")
        if not old or text.count(old) != 1:
            return None
        text = text.replace(old, _side(hunk, "-"))
    return text


def _side(hunk: Hunk, without: str) -> str:
    return "\n".join(line[1:] for line in hunk.lines if line[:1] != without)
