"""Fuzzy search: finding the parts of a pattern in a text, both given as tokens.

The pattern is cut into the longest pieces that the text holds. Pieces that follow each other on
both sides are chained into matches. The gaps and edges of a match are then searched for shorter
pieces, which would mean nothing on their own.
"""

from collections import Counter
from collections.abc import Iterator
from math import log2
from typing import NamedTuple

from chattrail._core.cancel import check_cancelled

_SEED_LENGTH = 4
"""Tokens that must agree to start a match."""
_EDGE_REACHES = (120, 30, 6)
"""Tokens to look beyond the edge of a match, far first."""
_MAX_OCCURRENCES = 12
"""How many places are tried for a piece that repeats."""
_DISTANCE_RATIO = 4
"""How many times further from the expected place a second copy must be to be ruled out."""
_SCAN_BUDGET = 30_000_000
"""Tokens that one search for pieces may scan. Past it, the pattern is only sampled."""
_LOOK_BACK = 48
"""How many earlier pieces are tried as the one before a piece in its chain."""


class Run(NamedTuple):
    """A run of `size` equal tokens, at `source` in the pattern and at `target` in the text."""

    source: int
    target: int
    size: int


class CodeMatch(NamedTuple):
    """One place where the text holds the pattern, or a part of it."""

    runs: list[Run]
    """In order on both sides. Each is as long as possible, so neighbours may overlap."""
    ambiguous: bool
    """Another place in the text fits just as well."""

    @property
    def longest(self) -> Run:
        return max(self.runs, key=lambda run: run.size)


def align(pattern: str, text: str, near: int | None) -> list[CodeMatch]:
    """Return the matches, best first. `near` is where the pattern is expected, if known."""
    if not pattern:
        return []
    if places := _occurrences(pattern, text):
        (distance, target), *others = sorted((abs(at - (near or 0)), at) for at in places)
        is_clear = not others or (near is not None and others[0][0] > _DISTANCE_RATIO * distance)
        return [CodeMatch([Run(0, target, len(pattern))], ambiguous=not is_clear)]
    pieces = {
        Run(source, target, size)
        for source, _, size in _pieces(pattern, text, _SEED_LENGTH)
        for target in _occurrences(pattern[source : source + size], text)
    }
    matches = []
    taken = bytearray(len(pattern))
    for chain, ambiguous in _chains(sorted(pieces), near or 0):
        fresh = [run for run in chain if 2 * taken.count(1, run[0], run[0] + run[2]) < run.size]
        if fresh:
            runs = _with_short_runs(fresh, pattern, text)
            for source, _, size in runs:
                taken[source : source + size] = b"\1" * size
            matches.append(CodeMatch(runs, ambiguous))
    return matches


def _occurrences(piece: str, text: str) -> list[int]:
    found: list[int] = []
    at = text.find(piece)
    while at >= 0 and len(found) < _MAX_OCCURRENCES:
        found.append(at)
        at = text.find(piece, at + len(piece))
    return found


def _pieces(pattern: str, text: str, shortest: int) -> Iterator[Run]:
    """Cut the pattern into the longest pieces that the text holds."""
    # A piece that only a finer step would find is too short to vouch for a long pattern.
    step = min(1 + len(pattern) // 24, 2 * _SEED_LENGTH)
    stride = len(pattern) * len(text) // _SCAN_BUDGET
    source = 0
    while source + shortest <= len(pattern):
        target, size = -1, shortest - 1
        while source + size < len(pattern):
            longer = text.find(pattern[source : source + size + 1], target + 1)
            if longer < 0:
                break
            target, size = longer, _common_length(pattern, source, text, longer)
        if target < 0:
            source += max(step, stride)
        else:
            back = _common_length_before(pattern, source, text, target)
            yield Run(source - back, target - back, back + size)
            source += max(size, stride)


def _chains(pieces: list[Run], near: int) -> Iterator[CodeMatch]:
    """Chain pieces that are in order on both sides, best first. Wide gaps lower the score."""
    scores: list[float] = []
    links: list[int | None] = []
    firsts: list[int] = []
    for index, (source, target, size) in enumerate(pieces):
        best, link = float(size), None
        for earlier in range(max(0, index - _LOOK_BACK), index):
            before = pieces[earlier]
            if before.source < source and before.target < target:
                skipped, added = source - before.source, target - before.target
                overlap = max(0, before.size - min(skipped, added))
                gap = max(0, max(skipped, added) - before.size)
                score = scores[earlier] + size - overlap - log2(1 + gap)
                if score > best:
                    best, link = score, earlier
        scores.append(best)
        links.append(link)
        firsts.append(index if link is None else firsts[link])

    def rank(index: int) -> tuple[float, int]:
        return -scores[index], abs(pieces[index].target - pieces[index].source - near)

    ends = [(score, piece.source) for score, piece in zip(scores, pieces, strict=True)]
    # Chains that share no piece, yet score the same up to the same point of the pattern.
    ties = Counter(end for end, _ in set(zip(ends, firsts, strict=True)))
    used = set()
    for last in sorted(range(len(pieces)), key=rank):
        chain = []
        at: int | None = last
        while at is not None and at not in used:
            used.add(at)
            chain.append(pieces[at])
            at = links[at]
        if chain:
            yield CodeMatch(chain[::-1], ambiguous=ties[ends[last]] > 1)


def _with_short_runs(chain: list[Run], pattern: str, text: str) -> list[Run]:
    """Return a chain together with the shorter runs beyond its edges and in its gaps."""
    while run := _run_beyond(chain[0], pattern, text, backwards=True):
        chain.insert(0, run)
    while run := _run_beyond(chain[-1], pattern, text, backwards=False):
        chain.append(run)
    runs = chain[:1]
    pending = chain[:0:-1]
    while pending:
        (source, target, size), following = runs[-1], pending[-1]
        window = (source + size, following.source, target + size, following.target)
        if run := _longest_run(pattern, text, *window):
            pending.append(run)
        else:
            runs.append(pending.pop())
    return list(dict.fromkeys(_widened(run, pattern, text) for run in runs))


def _run_beyond(edge: Run, pattern: str, text: str, *, backwards: bool) -> Run | None:
    source, target, size = edge
    room = source if backwards else len(pattern) - source - size
    for reach in dict.fromkeys(min(reach, 2 * room) for reach in _EDGE_REACHES):
        if backwards:
            window = (max(0, source - reach), source, max(0, target - reach), target)
        else:
            window = (source + size, source + size + reach, target + size, target + size + reach)
        if run := _longest_run(pattern, text, *window):
            return run
    return None


def _longest_run(
    pattern: str, text: str, start: int, end: int, first: int, last: int
) -> Run | None:
    """Return the longest run within a window, unless chance would explain one so short."""
    check_cancelled()
    width = max(end - start, last - first)
    shortest = 2 if width <= 12 else 3 if width <= 60 else 5 if width <= 2000 else 12
    if min(end - start, last - first) < shortest:
        return None
    found = _pieces(pattern[start:end], text[first:last], shortest)
    run = max(found, key=lambda run: run.size, default=None)
    return run and Run(start + run.source, first + run.target, run.size)


def _widened(run: Run, pattern: str, text: str) -> Run:
    source, target, size = run
    back = _common_length_before(pattern, source, text, target)
    size += _common_length(pattern, source + size, text, target + size)
    return Run(source - back, target - back, back + size)


def _common_length(pattern: str, source: int, text: str, target: int) -> int:
    """Return how many tokens agree from these two positions on."""
    size, step, most = 0, 8, len(pattern) - source
    while step and size < most:
        piece = pattern[source + size : source + size + step]
        if text.startswith(piece, target + size):
            size, step = size + len(piece), step * 2
        else:
            step = len(piece) // 2
    return size


def _common_length_before(pattern: str, source: int, text: str, target: int) -> int:
    size, most = 0, min(source, target)
    while size < most and pattern[source - size - 1] == text[target - size - 1]:
        size += 1
    return size
