"""Where the parts of one stretch of code stand in another."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from chattrail._cancel import check_cancelled

_SEED = 4
"""Tokens that must agree to start a block."""
_REACH = 160
"""Tokens that may have been changed, added or removed between two runs of a block."""
_RIVALS = 12


class Run(NamedTuple):
    """`size` equal tokens, from `source` in the pattern and from `target` in the text."""

    source: int
    target: int
    size: int


class Block(NamedTuple):
    runs: list[Run]
    """Close together and in order on both sides. Each is as long as can be, so they may overlap."""
    rivalled: bool
    """Another place in the text fits just as well."""

    @property
    def size(self) -> int:
        return sum(run.size for run in self.runs)


def align(pattern: str, text: str, near: int) -> list[Block]:
    """The best place in `text` for each part of `pattern`; of equals, the closest to `near`."""
    if not pattern:
        return []
    if places := _places(pattern, text):
        return [_best([[Run(0, place, len(pattern))] for place in places], near)]
    blocks = []
    taken = bytearray(len(pattern))
    for source, size in sorted(_longest_pieces(pattern, text), key=lambda piece: -piece[1]):
        middle = source + size // 2
        if taken[middle]:
            continue
        start = taken.rfind(1, 0, middle) + 1
        end = (taken.find(1, middle) + 1 or len(pattern) + 1) - 1
        anchors = (Run(source, at, size) for at in _places(pattern[source : source + size], text))
        block = _best([_grow(anchor, pattern, text, start, end) for anchor in anchors], near)
        start, end = block.runs[0].source, block.runs[-1].source + block.runs[-1].size
        taken[start:end] = b"\1" * (end - start)
        blocks.append(block)
    return blocks


def _best(candidates: list[list[Run]], near: int) -> Block:
    if len(candidates) == 1:
        return Block(candidates[0], rivalled=False)
    ranked = sorted(
        (-sum(run.size for run in runs), abs(runs[0].target - runs[0].source - near), runs)
        for runs in candidates
    )
    return Block(ranked[0][2], rivalled=ranked[0][0] == ranked[1][0])


def _places(piece: str, text: str) -> list[int]:
    def search() -> Iterator[int]:
        at = text.find(piece)
        while at >= 0:
            yield at
            at = text.find(piece, at + len(piece))

    return list(islice(search(), _RIVALS))


def _longest_pieces(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    """Cut the pattern into the longest pieces that the text holds: their starts and sizes."""
    # A piece that only a finer step would find is too short to vouch for a long pattern.
    step = min(1 + len(pattern) // 24, 2 * _SEED)
    source = 0
    while source + _SEED <= len(pattern):
        check_cancelled()
        at, size = -1, _SEED - 1
        while source + size < len(pattern):
            longer = text.find(pattern[source : source + size + 1], at + 1)
            if longer < 0:
                break
            at, size = longer, _agreement(pattern, source, text, longer)
        if at < 0:
            source += step
        else:
            back = _agreement_before(pattern, source, text, at)
            yield source - back, size + back
            source += size


def _grow(anchor: Run, pattern: str, text: str, start: int, end: int) -> list[Run]:
    """Follow the match outwards from an anchor, within `pattern[start:end]`."""
    source, target, size = anchor
    window = text[max(0, target - 2 * (source - start) - _REACH) : target]
    before = [
        (source - ahead - 1, target - there - 1)
        for ahead, there in _rejoin(pattern[start:source][::-1], window[::-1])
    ]
    source, target = source + size, target + size
    window = text[target : target + 2 * max(0, end - source) + _REACH]
    after = [
        (source + ahead, target + there) for ahead, there in _rejoin(pattern[source:end], window)
    ]
    runs = []
    for source, target in (*reversed(before), anchor[:2], *after):
        back = _agreement_before(pattern, source, text, target)
        size = back + _agreement(pattern, source, text, target)
        runs.append(Run(source - back, target - back, size))
    return list(dict.fromkeys(runs))


def _rejoin(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    """Each place where two strings, read from their starts, agree again after differing."""
    source = target = 0
    while True:
        found, shortest = None, _REACH
        for skipped in range(min(_REACH, len(pattern) - source - 1)):
            if skipped >= shortest:
                break
            # The wider the gap, the more must agree beyond it.
            for size, reach in ((2, 3), (3, 16), (5, _REACH)):
                at = source + skipped
                if skipped <= reach and at + size <= len(pattern):
                    stop = target + min(reach, shortest - skipped - 1) + size
                    if (there := text.find(pattern[at : at + size], target, stop)) >= 0:
                        found, shortest = (at, there), skipped + there - target
        if found is None:
            return
        yield found
        size = _agreement(pattern, found[0], text, found[1])
        source, target = found[0] + size, found[1] + size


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
