"""Deciding which matches to trust, and which lines of the text a patch wrote."""

from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from chattrail._blame.matching.align import CodeMatch, Run
from chattrail._blame.matching.patch import Patch, TokenChange
from chattrail._blame.matching.tokens import Vocabulary

# Evidence, in letters of distinct uncommon words, that a match needs to be trusted.
_EVIDENCE_WHOLE = 5
"""The whole patch, with its context, in the one place where it fits."""
_EVIDENCE_MOST = 10
"""Half of the patch or more."""
_EVIDENCE_PART = 24
"""A smaller part of it."""
_EVIDENCE_MOVED = 36
"""A match in another file than the one that the patch changed."""
_EVIDENCE_EDGE = 4
"""A run that only adds to a match's edge, across a gap."""

_SIMILARITY = 0.8
"""The share of two lines that must agree for one to be a light change of the other."""
_NEAR = 40
"""Tokens that may have come between two lines of a patch that still count as neighbours."""


class Claim(NamedTuple):
    """A line of the text, and the change that wrote its tokens from `start` to `end`."""

    line: int
    start: int
    end: int
    change: TokenChange | None
    """None when the line is the patch's context, and so older than the patch."""
    intact: bool
    """False when the line has been lightly changed since."""
    source: int
    """Where those tokens begin in the patch."""
    alone: bool = False
    """The lines around it in the patch are not around it in the text."""


def trusted_runs(
    match: CodeMatch, patch: Patch, vocabulary: Vocabulary, *, moved: bool
) -> list[Run]:
    """Return a match's runs without its weak edges, or none if chance could explain it."""

    def has_evidence(letters: int, *runs: Run) -> bool:
        code = "".join([patch.code[at : at + size] for at, _, size in runs])
        return vocabulary.evidence(code) >= letters

    runs = list(match.runs)
    for edge in (0, -1):
        while len(runs) > 1 and not has_evidence(_EVIDENCE_EDGE, runs[edge]):
            del runs[edge]
    share = sum(run.size for run in runs) / len(patch.code)
    if moved:
        needed = _EVIDENCE_MOVED
    elif share == 1 and not match.ambiguous:
        needed = _EVIDENCE_WHOLE
    else:
        needed = _EVIDENCE_MOST if share >= 0.5 else _EVIDENCE_PART
    if match.ambiguous and share < 0.5:
        return []
    return runs if has_evidence(needed, *runs) else []


def claim_lines(
    runs: list[Run], patch: Patch, text: str, lines: list[int], vocabulary: Vocabulary
) -> list[Claim]:
    """Return a claim for each line that the runs cover. `lines` has the line of every token."""
    matched = bytearray(len(patch.code))
    for source, _, size in runs:
        matched[source : source + size] = b"\1" * size
    claimed = bytearray(len(patch.code))
    found: dict[int, Claim] = {}
    partly_matched: dict[tuple[int, int], list[Run]] = {}
    for run in runs:
        shift, run_end = run.source - run.target, run.target + run.size
        for start, end in _line_spans(run, lines):
            source = max(start, run.target) + shift
            stop = min(end, run_end) + shift
            first, last = patch.lines_between(source, stop)
            is_whole = matched.find(0, patch.starts[first], patch.starts[last]) < 0
            if stop - source < end - start or not is_whole:
                part = Run(source, source - shift, stop - source)
                partly_matched.setdefault((start, end), []).append(part)
            elif not claimed[source]:
                claimed[source:stop] = matched[source:stop]
                if last - first > 1:
                    first, source, stop = _added_part(patch, first, last, source, stop)
                change = patch.added_by[first]
                found[start] = Claim(
                    lines[start], source - shift, stop - shift, change, True, source
                )
    for (start, end), parts in partly_matched.items():
        if start not in found:
            line = text[start:end]
            if change := _lightly_changed(line, parts, patch, matched, claimed, vocabulary):
                source = max(0, parts[0].source - parts[0].target + start)
                found[start] = Claim(lines[start], start, end, change, False, source)
    return list(_without_lookalikes(list(found.values()), patch))


def _without_lookalikes(claims: list[Claim], patch: Patch) -> Iterator[Claim]:
    """Yield the claims less those on a line that only resembles the patch's, in another place.

    A line found without its neighbours is in doubt. It is dropped if it has also changed, or if
    its context is found elsewhere, unless it stands between the lines before and after it.
    """
    shifts = [claim.start - claim.source for claim in claims]
    if len(claims) == len(patch.added_by) and len(set(shifts)) == 1:
        yield from claims  # The whole patch, in one piece.
        return
    by_line: dict[int, list[Claim]] = {}
    for claim in sorted(claims, key=lambda claim: claim.source):
        line = patch.lines_between(claim.source, claim.source)[0]
        if patch.is_short(line):
            yield claim
        else:
            by_line.setdefault(line, []).append(claim)
    has_neighbours = sum(not patch.is_short(line) for line in range(len(patch.added_by))) > 1
    groups: list[list[Claim]] = [[], *by_line.values(), []]
    for before, group, after in zip(groups, groups[1:], groups[2:], strict=False):
        for claim in group:
            shift = claim.start - claim.source
            is_near = any(abs(it.start - it.source - shift) <= _NEAR for it in before + after)
            is_between = before and after and before[-1].start < claim.start < after[0].start
            if is_near or not (has_neighbours and claim.change):
                yield claim
            elif claim.intact and (is_between or all(it.change for it in before + after)):
                yield claim._replace(alone=True)


def _line_spans(run: Run, lines: list[int]) -> Iterator[tuple[int, int]]:
    """Return the start and end, in tokens, of each line that a run touches."""
    start, stop = run.target, run.target + run.size
    while start and lines[start - 1] == lines[run.target]:
        start -= 1
    while stop < len(lines) and lines[stop] == lines[stop - 1]:
        stop += 1
    sizes = [len(list(tokens)) for _, tokens in groupby(lines[start:stop])]
    return pairwise(accumulate(sizes, initial=start))


def _added_part(patch: Patch, first: int, last: int, start: int, end: int) -> tuple[int, int, int]:
    """Return the first added line and the span of added tokens, for lines joined by a formatter."""
    added = [line for line in range(first, last) if patch.added_by[line]]
    if not added:
        return first, start, end
    return added[0], max(start, patch.starts[added[0]]), min(end, patch.starts[added[-1] + 1])


def _lightly_changed(
    line: str,
    parts: list[Run],
    patch: Patch,
    matched: bytearray,
    claimed: bytearray,
    vocabulary: Vocabulary,
) -> TokenChange | None:
    """Return the change that wrote a line much like this one, if most of its part remains."""
    parts = [part for part in parts if not claimed[part.source]]
    if not parts:
        return None
    longest = max(parts, key=lambda part: part.size)
    first, last = patch.lines_between(longest.source, longest.source + longest.size)
    change = next(filter(None, patch.added_by[first:last]), None)
    if change is None:
        return None
    start, end = patch.starts[first], patch.starts[last]
    written, today = set(patch.code[start:end]), set(line)
    # Either may be one of several lines into which a formatter broke the other.
    remaining = today | {patch.code[at] for at in range(start, end) if matched[at]}
    explained = written.union(*(patch.code[at : at + size] for at, _, size in parts))
    weight = vocabulary.weight
    difference = weight(written - remaining) + weight(today - explained)
    if difference > (1 - _SIMILARITY) * (weight(written) + weight(today)):
        return None
    replaced = max(change.removed, key=lambda old: weight(written.intersection(old)), default="")
    brought = written.difference(replaced)
    return change if 2 * weight(brought & remaining) > weight(brought) else None
