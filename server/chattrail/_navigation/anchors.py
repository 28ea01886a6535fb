"""Finding today's line number for a line that a chat saw, by the text around it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chattrail._blame.matching.matcher import EditMatcher
from chattrail._blame.matching.patch import to_patch
from chattrail._core.diffs import split_lines
from chattrail._core.model import Hunk

_CONTEXT_LINES = 6


class Anchor(NamedTuple):
    """A line of a file as a chat saw it."""

    lines: list[str]
    """The text around it, as far as it is known."""
    offset: int
    """Its index in `lines`."""
    line: int | None
    """Its line number when the chat saw it."""


def line_anchor(text: str, line: int, first_line: int = 1) -> Anchor | None:
    """Return an anchor for `line`, if it is within a text that begins at `first_line`."""
    lines, offset = split_lines(text), line - first_line
    if not 0 <= offset < len(lines):
        return None
    start = max(0, offset - _CONTEXT_LINES)
    return Anchor(lines[start : offset + 3 * _CONTEXT_LINES], offset - start, line)


def hunk_anchors(hunks: Iterable[Hunk]) -> Iterator[Anchor]:
    """Yield an anchor for each hunk: its first added line, or else where it removed lines."""
    for hunk in hunks:
        kept = [line for line in hunk.lines if line[:1] != "-"]
        added = (at for at, line in enumerate(kept) if line[:1] == "+" and line[1:].strip())
        changed = next((at for at, line in enumerate(hunk.lines) if line[:1] != " "), 0)
        offset = next(added, changed)
        line = hunk.new_start + offset if hunk.new_start else None
        yield Anchor([line[1:] for line in kept], offset, line)


def find_line(text: str, anchors: list[Anchor]) -> int | None:
    """Return the line of the first anchor still in the text, or else of one's surroundings."""
    if not any(anchor.lines for anchor in anchors):
        return None
    matcher = EditMatcher(split_lines(text))
    nearby = None
    for lines, offset, line in anchors:
        hunk = Hunk(tuple(f" {one}" for one in lines), new_start=line and line - offset)
        matches = matcher.find(to_patch(hunk, matcher.vocabulary))
        runs = sorted(run for match in matches for run in match.runs)
        wanted = sum(map(len, matcher.vocabulary.encode(lines[:offset])))
        if inside := [run for run in runs if run.source <= wanted < run.source + run.size]:
            source, target, _ = max(inside, key=lambda run: run.size)
            return matcher.line_at(target + wanted - source) + 1
        if runs and nearby is None:
            before = [run for run in runs if run.source < wanted]
            token = before[-1].target + before[-1].size if before else runs[0].target
            nearby = matcher.line_at(token) + 1
    return nearby
