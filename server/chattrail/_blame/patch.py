"""A hunk in tokens: the code that it left, and which of that it really added."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby

from attrs import define, frozen

from chattrail._blame.tokens import Vocabulary
from chattrail._model import Hunk

_LAYOUT = re.compile(r"""[\s"'`\\]+|[,;]\s*$""")


@define(eq=False)
class Change:
    """Added lines that stand together, and the lines that they replaced."""

    start: int
    """Where it begins in the patch's code."""
    removed: list[str]
    added: int
    """How many lines."""


@frozen
class Patch:
    code: str
    """Context and added lines together. Lines without tokens play no part."""
    starts: list[int]
    """Where each line begins in `code`, and then where the last one ends."""
    written: list[Change | None]
    """For each line, the change that added it; None for context."""
    changes: list[Change]
    line: int | None
    """Where the hunk began in the file of its day."""


def to_patch(hunk: Hunk, vocabulary: Vocabulary) -> Patch:
    lines: list[str] = []
    written: list[Change | None] = []
    changes = []
    size = 0
    for is_context, group in groupby(hunk.lines, lambda line: line[:1] not in ("+", "-")):
        coded = [(line, code) for line in group if (code := vocabulary.encode(line[1:]))]
        for is_kept, old, new in [(True, [], _codes(coded))] if is_context else _parts(coded):
            change = None if is_kept else Change(size, old, len(new))
            if change:
                changes.append(change)
            lines += new
            written += [change] * len(new)
            size += sum(map(len, new))
    starts = list(accumulate(map(len, lines), initial=0))
    return Patch("".join(lines), starts, written, changes, hunk.new_start)


def _codes(coded: list[tuple[str, str]]) -> list[str]:
    return [code for _, code in coded]


def _parts(coded: list[tuple[str, str]]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Split "-" and "+" lines into what changed and what was only laid out anew (`True`)."""
    removed = [pair for pair in coded if pair[0][0] == "-"]
    added = [pair for pair in coded if pair[0][0] == "+"]
    old, new = _codes(removed), _codes(added)
    old_done = new_done = 0
    for old_start, old_end, new_start, new_end in _laid_out_anew(old, new) if old and new else ():
        is_one_line = old_end - old_start == 1 == new_end - new_start
        if is_one_line and _differ(removed[old_start][0], added[new_start][0]):
            continue
        if old_done < old_start or new_done < new_start:
            yield False, old[old_done:old_start], new[new_done:new_start]
        yield True, [], new[new_start:new_end]
        old_done, new_done = old_end, new_end
    if old_done < len(old) or new_done < len(new):
        yield False, old[old_done:], new[new_done:]


def _differ(old_line: str, new_line: str) -> bool:
    """Equal tokens can hide a real change, such as `(a + b) * c` for `a + b * c`."""
    return _LAYOUT.sub("", old_line[1:]) != _LAYOUT.sub("", new_line[1:])


def _laid_out_anew(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Whole lines of both sides, in order, that hold the same tokens however they are wrapped."""
    old_code, new_code = "".join(old), "".join(new)
    old_lines = {at: line for line, at in enumerate(accumulate(map(len, old), initial=0))}
    new_starts = list(accumulate(map(len, new), initial=0))
    cursor = first = 0
    while first < len(new):
        at = old_code.find(new[first], cursor)
        # A short line that turns up further on, such as a brace, is no sign of the same place.
        is_telling = at == cursor or len(new[first]) > 2
        last = first + 1
        while at in old_lines and is_telling and last <= len(new):
            code = new_code[new_starts[first] : new_starts[last]]
            if not old_code.startswith(code, at):
                break
            if at + len(code) in old_lines:
                cursor = at + len(code)
                yield old_lines[at], old_lines[cursor], first, last
                first = last - 1
                break
            last += 1
        first += 1
