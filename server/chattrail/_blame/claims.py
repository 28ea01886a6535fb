"""Which lines of a text a patch accounts for. Every threshold of blame is here."""

from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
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

    def has_evidence(letters: int, *runs: Run) -> bool:
        code = "".join([patch.code[at : at + size] for at, _, size in runs])
        return vocabulary.has_evidence(code, letters)

    runs = list(block.runs)
    for edge in (0, -1):
        while len(runs) > 1 and not has_evidence(EDGE, runs[edge]):
            del runs[edge]
    share = sum(run.size for run in runs) / len(patch.code)
    if moved:
        needed = ELSEWHERE
    elif share == 1 and not block.rivalled:
        needed = WHOLE
    else:
        needed = MOST if share >= 0.5 else PART
    if block.rivalled and share < 0.5:
        return []
    return runs if has_evidence(needed, *runs) else []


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
        shift, run_end = run.source - run.target, run.target + run.size
        for start, end in _lines_of(run, lines):
            source = (start if start > run.target else run.target) + shift
            stop = (end if end < run_end else run_end) + shift
            first, last = patch.lines_between(source, stop)
            is_whole = matched.find(0, patch.starts[first], patch.starts[last]) < 0
            if stop - source < end - start or not is_whole:
                part = Run(source, source - shift, stop - source)
                doubtful.setdefault((start, end), []).append(part)
            elif not spent[source]:
                spent[source:stop] = matched[source:stop]
                if last - first > 1:
                    first, source, stop = _added_part(patch, first, last, source, stop)
                change = patch.written[first]
                found[start] = Claim(lines[start], source - shift, stop - shift, change, True)
    for (start, end), parts in doubtful.items():
        if start not in found:
            line = text[start:end]
            if change := _lightly_changed(line, parts, patch, matched, spent, vocabulary):
                found[start] = Claim(lines[start], start, end, change, intact=False)
    return list(found.values())


def _lines_of(run: Run, lines: list[int]) -> Iterator[tuple[int, int]]:
    """Where each line that a run touches starts and ends."""
    start, stop = run.target, run.target + run.size
    while start and lines[start - 1] == lines[run.target]:
        start -= 1
    while stop < len(lines) and lines[stop] == lines[stop - 1]:
        stop += 1
    sizes = [len(list(tokens)) for _, tokens in groupby(lines[start:stop])]
    return pairwise(accumulate(sizes, initial=start))


def _added_part(patch: Patch, first: int, last: int, start: int, end: int) -> tuple[int, int, int]:
    """Of written lines that a formatter has joined: the first added one, and the added tokens."""
    added = [line for line in range(first, last) if patch.written[line]]
    if not added:
        return first, start, end
    return added[0], max(start, patch.starts[added[0]]), min(end, patch.starts[added[-1] + 1])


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
    first, last = patch.lines_between(longest.source, longest.source + longest.size)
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
