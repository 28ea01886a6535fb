"""A hunk in tokens: the code that it left, and which of that it really added."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from attrs import define

from chattrail._blame.tokens import Vocabulary
from chattrail._core.model import Hunk

_GROUP = re.compile(r"[-+]+|[^-+]+")
_LAYOUT = re.compile(r"""[\s"'`\\]+|[,;]\s*$""")
_SHORT = 2
"""Tokens up to which a line, such as a brace, is no sign of one place rather than another."""


@define(eq=False)
class Change:
    """Added lines that stand together, and the lines that they replaced."""

    start: int
    """Where it begins in the patch's code."""
    removed: list[str]
    added: int
    """How many lines."""


class Patch(NamedTuple):
    code: str
    """Context and added lines together. Lines without tokens play no part."""
    starts: list[int]
    """Where each line begins in `code`, and then where the last one ends."""
    written: list[Change | None]
    """For each line, the change that added it; None for context."""
    changes: list[Change]
    line: int | None
    """Where the hunk began in the file of its day."""

    def lines_between(self, start: int, end: int) -> tuple[int, int]:
        """The first line that these tokens touch, and the one after the last."""
        return bisect_right(self.starts, start) - 1, bisect_left(self.starts, end)


def to_patch(hunk: Hunk, vocabulary: Vocabulary) -> Patch:
    texts = [line[1:] for line in hunk.lines]
    codes = vocabulary.encode(texts)
    signs = _without_shuffling([line[:1] or " " for line in hunk.lines], texts, codes)
    lines: list[str] = []
    written: list[Change | None] = []
    changes = []
    size = 0
    for group in _GROUP.finditer(signs):
        numbers = [at for at in range(*group.span()) if codes[at]]
        old = [at for at in numbers if signs[at] == "-"]
        new = [at for at in numbers if signs[at] != "-"]
        parts = _parts(old, new, texts, codes) if group[0][0] in "+-" else [(True, old, new)]
        for is_kept, removed, added in parts:
            change = None if is_kept else Change(size, [codes[at] for at in removed], len(added))
            changes += [change] if change else []
            written += [change] * len(added)
            for at in added:
                lines.append(codes[at])
                size += len(codes[at])
    starts = list(accumulate(map(len, lines), initial=0))
    return Patch("".join(lines), starts, written, changes, hunk.new_start)


def widened(patch: Patch, before: str, after: str) -> Patch:
    """The patch of a replacement within lines, given the code of the rest of those lines."""
    if (first := patch.written[0]) and first.removed:
        first.removed[0] = before + first.removed[0]
    if (last := patch.written[-1]) and last.removed:
        last.removed[-1] += after
    for change in patch.changes:
        change.start += len(before) if change.start else 0
    code = before + patch.code + after
    starts = [0, *(start + len(before) for start in patch.starts[1:-1]), len(code)]
    return patch._replace(code=code, starts=starts)


def _without_shuffling(signs: list[str], texts: list[str], codes: list[str]) -> str:
    """The signs, once a line that is removed here and added past some context is context itself.

    A diff of re-indented code pairs whichever lines happen to be equal, and so shuffles the rest.
    The removed twin loses its code.
    """
    if len("".join(signs).split()) < 2:
        return "".join(signs)
    groups = list(accumulate(sign == " " for sign in signs))
    removed: dict[str, list[int]] = {}
    for at, code in enumerate(codes):
        if signs[at] == "-" and len(code) >= _SHORT:
            removed.setdefault(code, []).append(at)
    for at, code in enumerate(codes):
        if signs[at] == "+" and removed.get(code):
            twin = removed[code].pop(0)
            if groups[twin] != groups[at] and not _differ(texts[twin], texts[at]):
                signs[at], codes[twin] = " ", ""
    return "".join(signs)


def _parts(
    old: list[int], new: list[int], texts: list[str], codes: list[str]
) -> Iterator[tuple[bool, list[int], list[int]]]:
    """Split removed and added lines into what changed and what was only laid out anew (`True`)."""
    old_done = new_done = 0
    same = _laid_out_anew([codes[at] for at in old], [codes[at] for at in new]) if old else ()
    for old_start, old_end, new_start, new_end in same:
        is_one_line = old_end - old_start == 1 == new_end - new_start
        if is_one_line and _differ(texts[old[old_start]], texts[new[new_start]]):
            continue
        if old_done < old_start or new_done < new_start:
            yield False, old[old_done:old_start], new[new_done:new_start]
        yield True, [], new[new_start:new_end]
        old_done, new_done = old_end, new_end
    if old_done < len(old) or new_done < len(new):
        yield False, old[old_done:], new[new_done:]


def _differ(old_line: str, new_line: str) -> bool:
    """Equal tokens can hide a real change, such as `(a + b) * c` for `a + b * c`."""
    return _LAYOUT.sub("", old_line) != _LAYOUT.sub("", new_line)


def _laid_out_anew(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Whole lines of both sides, in order, that hold the same tokens however they are wrapped."""
    old_code = "".join(old)
    old_lines = {at: line for line, at in enumerate(accumulate(map(len, old), initial=0))}
    cursor = done = 0
    for first, code in enumerate(new):
        start = old_code.find(code, cursor) if first >= done else -1
        if start not in old_lines or (start > cursor and len(code) <= _SHORT):
            continue
        end, last = start + len(code), first + 1
        while end not in old_lines and last < len(new) and old_code.startswith(new[last], end):
            end, last = end + len(new[last]), last + 1
        if end in old_lines:
            yield old_lines[start], old_lines[end], first, last
            cursor, done = end, last
