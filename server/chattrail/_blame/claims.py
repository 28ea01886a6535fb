"""Which lines of a text a patch accounts for. Every threshold of blame is here."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from chattrail._blame.align import Block, Run
from chattrail._blame.patch import Change, Patch
from chattrail._blame.tokens import Vocabulary

# Evidence, in letters of distinct uncommon words, that a block needs to be believed.
WHOLE = 5
"""The whole patch, with its context, in the one place where it fits."""
MOST = 10
"""Half of the patch or more."""
PART = 24
"""A smaller part of it."""
ELSEWHERE = 36
"""A block in another file than the one that the patch changed."""
EDGE = 4
"""A run that only adds to a block's edge, across a gap."""

ALIKE = 0.8
"""The share of two lines that must agree for one to be a light change of the other."""


class Claim(NamedTuple):
    """A line of the text, whose tokens `start` to `end` a change wrote."""

    line: int
    start: int
    end: int
    change: Change | None
    """None when the line is the patch's context, and so older than the patch."""
    intact: bool


def believable(block: Block, patch: Patch, vocabulary: Vocabulary, *, moved: bool) -> list[Run]:
    """The runs of a block that chance does not explain: all but weak edges, or none."""

    def evidence(*runs: Run) -> int:
        return vocabulary.evidence("".join([patch.code[at : at + size] for at, _, size in runs]))

    runs = list(block.runs)
    for edge in (0, -1):
        while len(runs) > 1 and evidence(runs[edge]) < EDGE:
            del runs[edge]
    share = sum(run.size for run in runs) / len(patch.code)
    if moved:
        needed = ELSEWHERE
    elif share == 1 and not block.rivalled:
        needed = WHOLE
    else:
        needed = MOST if share >= 0.5 else PART
    if block.rivalled and (patch.line is None or share < 0.5):
        return []
    return runs if evidence(*runs) >= needed else []


def claims(
    runs: list[Run], patch: Patch, text: str, lines: list[int], vocabulary: Vocabulary
) -> list[Claim]:
    """Judge each line that the runs touch. `lines` holds the line of every token in `text`."""
    matched = bytearray(len(patch.code))
    for source, _, size in runs:
        matched[source : source + size] = b"\1" * size
    spent = bytearray(len(patch.code))
    found: dict[int, Claim] = {}
    doubtful: dict[tuple[int, int], list[Run]] = {}
    for run in runs:
        for start, end, part in _lines_of(run, lines):
            source, stop = part.source, part.source + part.size
            first, last = _written_lines(patch, source, stop)
            is_whole = matched.find(0, patch.starts[first], patch.starts[last]) < 0
            if part.size < end - start or not is_whole:
                doubtful.setdefault((start, end), []).append(part)
            elif not spent[source]:
                spent[source:stop] = b"\1" * part.size
                found[start] = _intact(lines[start], part, patch, first, last)
    for (start, end), parts in doubtful.items():
        if start not in found:
            line = text[start:end]
            if change := _lightly_changed(line, parts, patch, matched, spent, vocabulary):
                found[start] = Claim(lines[start], start, end, change, intact=False)
    return list(found.values())


def _lines_of(run: Run, lines: list[int]) -> Iterator[tuple[int, int, Run]]:
    """Each line that a run touches: where it starts and ends, and the run's part of it."""
    source, target, size = run
    start, stop, count = target, target + size, len(lines)
    while start and lines[start - 1] == lines[target]:
        start -= 1
    at = target
    while at < stop:
        line, end = lines[at], at + 1
        while end < count and lines[end] == line:
            end += 1
        yield start, end, Run(source + at - target, at, min(end, stop) - at)
        start = at = end


def _written_lines(patch: Patch, start: int, end: int) -> tuple[int, int]:
    return bisect_right(patch.starts, start) - 1, bisect_left(patch.starts, end)


def _intact(line: int, part: Run, patch: Patch, first: int, last: int) -> Claim:
    """A formatter may have joined added lines with context, so the claim can be narrower."""
    source, target, size = part
    if last - first > 1 and (added := [at for at in range(first, last) if patch.written[at]]):
        first = added[0]
        start = max(source, patch.starts[first])
        end = min(source + size, patch.starts[added[-1] + 1])
        target, size = target + start - source, end - start
    return Claim(line, target, target + size, patch.written[first], True)


def _lightly_changed(
    line: str,
    parts: list[Run],
    patch: Patch,
    matched: bytearray,
    spent: bytearray,
    vocabulary: Vocabulary,
) -> Change | None:
    """The change that wrote a line much like this one, if what it brought to the line remains."""
    parts = [part for part in parts if not spent[part.source]]
    if not parts:
        return None
    longest = max(parts, key=lambda part: part.size)
    first, last = _written_lines(patch, longest.source, longest.source + longest.size)
    change = next(filter(None, patch.written[first:last]), None)
    if change is None:
        return None
    start, end = patch.starts[first], patch.starts[last]
    written, today = set(patch.code[start:end]), set(line)
    # Either may be one of several lines into which a formatter broke the other.
    remaining = today | {patch.code[at] for at in range(start, end) if matched[at]}
    explained = written.union(*(patch.code[at : at + size] for at, _, size in parts))
    weight = vocabulary.weight
    difference = weight(written - remaining) + weight(today - explained)
    if difference > (1 - ALIKE) * (weight(written) + weight(today)):
        return None
    replaced = max(change.removed, key=lambda old: weight(written.intersection(old)), default="")
    brought = written.difference(replaced)
    return change if 2 * weight(brought & remaining) > weight(brought) else None
