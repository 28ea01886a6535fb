"""A place in a file as a chat saw it, and the line where that is today."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chattrail._blame.patch import to_patch
from chattrail._blame.rewind import Rewind
from chattrail._core.diffs import split_lines
from chattrail._core.model import Hunk

_AROUND = 6


class Spot(NamedTuple):
    lines: list[str]
    """The text around it, as far as it is known."""
    offset: int
    """Which of `lines` it is."""
    line: int | None
    """Its number at the time."""


def spot_in(text: str, line: int, first_line: int = 1) -> Spot | None:
    """A line of a text that begins at `first_line` of its file."""
    lines, offset = split_lines(text), line - first_line
    if not 0 <= offset < len(lines):
        return None
    start = max(0, offset - _AROUND)
    return Spot(lines[start : offset + 3 * _AROUND], offset - start, line)


def spots_of(hunks: Iterable[Hunk]) -> Iterator[Spot]:
    """For each hunk, the first line that it added, or else the place where it removed some."""
    for hunk in hunks:
        kept = [line for line in hunk.lines if line[:1] != "-"]
        added = (at for at, line in enumerate(kept) if line[:1] == "+" and line[1:].strip())
        changed = next((at for at, line in enumerate(hunk.lines) if line[:1] != " "), 0)
        offset = next(added, changed)
        line = hunk.new_start + offset if hunk.new_start else None
        yield Spot([line[1:] for line in kept], offset, line)


def find_line(text: str, spots: list[Spot]) -> int | None:
    """The line of the first spot that is still there; else, of one whose surroundings are."""
    if not any(spot.lines for spot in spots):
        return None
    rewind = Rewind(split_lines(text))
    nearby = None
    for lines, offset, line in spots:
        hunk = Hunk(tuple(f" {one}" for one in lines), new_start=line and line - offset)
        blocks = rewind.find(to_patch(hunk, rewind.vocabulary))
        runs = sorted(run for block in blocks for run in block.runs)
        wanted = sum(map(len, rewind.vocabulary.encode(lines[:offset])))
        if inside := [run for run in runs if run.source <= wanted < run.source + run.size]:
            source, target, _ = max(inside, key=lambda run: run.size)
            return rewind.line_at(target + wanted - source) + 1
        if runs and nearby is None:
            before = [run for run in runs if run.source < wanted]
            token = before[-1].target + before[-1].size if before else runs[0].target
            nearby = rewind.line_at(token) + 1
    return nearby
