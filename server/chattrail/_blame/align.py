"""Where the parts of one stretch of code stand in another.

The pattern is cut into the longest pieces that the text holds. Pieces that follow each other on
both sides are chained into blocks, and the gaps and edges of a block are then searched for
shorter pieces, which would mean nothing on their own.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from math import log2
from typing import NamedTuple

from chattrail._core.cancel import check_cancelled

_SEED = 4
"""Tokens that must agree to start a block."""
_EDGES = (120, 30, 6)
"""Tokens to look beyond the edge of a block, far first."""
_PLACES = 12
"""Of a piece that repeats, the places that are tried."""
_CLEARLY = 4
"""How many times further from where it was expected a twin must be, to be ruled out."""
_EFFORT = 30_000_000
"""Tokens that one cutting may scan. Past it a pattern is sampled, and its gaps filled later."""
_LOOK_BACK = 48


class Run(NamedTuple):
    """`size` equal tokens, from `source` in the pattern and from `target` in the text."""

    source: int
    target: int
    size: int


class Block(NamedTuple):
    runs: list[Run]
    """In order on both sides. Each is as long as can be, so neighbours may overlap."""
    rivalled: bool
    """Another place in the text fits just as well."""

    @property
    def longest(self) -> Run:
        return max(self.runs, key=lambda run: run.size)


def align(pattern: str, text: str, near: int | None) -> list[Block]:
    """Blocks, best first. `near` is about where the pattern is expected to start, if known."""
    if not pattern:
        return []
    if places := _places(pattern, text):
        (distance, target), *others = sorted((abs(at - (near or 0)), at) for at in places)
        is_clear = not others or (near is not None and others[0][0] > _CLEARLY * distance)
        return [Block([Run(0, target, len(pattern))], rivalled=not is_clear)]
    pieces = {
        Run(source, target, size)
        for source, _, size in _pieces(pattern, text, _SEED)
        for target in _places(pattern[source : source + size], text)
    }
    blocks = []
    taken = bytearray(len(pattern))
    for chain, rivalled in _chains(sorted(pieces), near or 0):
        fresh = [run for run in chain if 2 * taken.count(1, run[0], run[0] + run[2]) < run.size]
        if fresh:
            runs = _completed(fresh, pattern, text)
            for source, _, size in runs:
                taken[source : source + size] = b"\1" * size
            blocks.append(Block(runs, rivalled))
    return blocks


def _places(piece: str, text: str) -> list[int]:
    def search() -> Iterator[int]:
        at = text.find(piece)
        while at >= 0:
            yield at
            at = text.find(piece, at + len(piece))

    return list(islice(search(), _PLACES))


def _pieces(pattern: str, text: str, shortest: int) -> Iterator[Run]:
    """Cut the pattern into the longest pieces that the text holds."""
    # A piece that only a finer step would find is too short to vouch for a long pattern.
    step = min(1 + len(pattern) // 24, 2 * _SEED)
    stride = len(pattern) * len(text) // _EFFORT
    source = 0
    while source + shortest <= len(pattern):
        target, size = -1, shortest - 1
        while source + size < len(pattern):
            longer = text.find(pattern[source : source + size + 1], target + 1)
            if longer < 0:
                break
            target, size = longer, _agreement(pattern, source, text, longer)
        if target < 0:
            source += max(step, stride)
        else:
            back = _agreement_before(pattern, source, text, target)
            yield Run(source - back, target - back, back + size)
            source += max(size, stride)


def _chains(pieces: list[Run], near: int) -> Iterator[Block]:
    """Sequences of pieces that rise on both sides, best first. Wide gaps count against one."""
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
            yield Block(chain[::-1], rivalled=ties[ends[last]] > 1)


def _completed(chain: list[Run], pattern: str, text: str) -> list[Run]:
    """A chain with the shorter runs beyond its edges and in its gaps."""
    while run := _beyond(chain[0], pattern, text, backwards=True):
        chain.insert(0, run)
    while run := _beyond(chain[-1], pattern, text, backwards=False):
        chain.append(run)
    runs = chain[:1]
    pending = chain[:0:-1]
    while pending:
        (source, target, size), following = runs[-1], pending[-1]
        window = (source + size, following.source, target + size, following.target)
        if run := _longest(pattern, text, *window):
            pending.append(run)
        else:
            runs.append(pending.pop())
    return list(dict.fromkeys(_widened(run, pattern, text) for run in runs))


def _beyond(edge: Run, pattern: str, text: str, *, backwards: bool) -> Run | None:
    source, target, size = edge
    room = source if backwards else len(pattern) - source - size
    for reach in dict.fromkeys(min(reach, 2 * room) for reach in _EDGES):
        if backwards:
            window = (max(0, source - reach), source, max(0, target - reach), target)
        else:
            window = (source + size, source + size + reach, target + size, target + size + reach)
        if run := _longest(pattern, text, *window):
            return run
    return None


def _longest(pattern: str, text: str, start: int, end: int, first: int, last: int) -> Run | None:
    """The longest run within a window, if it is more than so wide a window holds by chance."""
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
    back = _agreement_before(pattern, source, text, target)
    size += _agreement(pattern, source + size, text, target + size)
    return Run(source - back, target - back, back + size)


def _agreement(pattern: str, source: int, text: str, target: int) -> int:
    """How many tokens agree from these two places on."""
    size, step, most = 0, 8, len(pattern) - source
    while step and size < most:
        piece = pattern[source + size : source + size + step]
        if text.startswith(piece, target + size):
            size, step = size + len(piece), step * 2
        else:
            step = len(piece) // 2
    return size


def _agreement_before(pattern: str, source: int, text: str, target: int) -> int:
    size, most = 0, min(source, target)
    while size < most and pattern[source - size - 1] == text[target - size - 1]:
        size += 1
    return size
