"""Telling a sketch's new lines from the old ones that it repeats."""

from collections.abc import Iterable
from itertools import pairwise

from chattrail._core.model import Hunk

_COMMON = 20
"""Characters up to which a line is likely to be written more than once."""


def with_context(sketch: Iterable[Hunk], before: str) -> tuple[Hunk, ...]:
    """Old lines become context, but a short one amid new lines is a new use of a common line."""
    in_order = [text for line in before.split("\n") if (text := line.strip())]
    old, neighbours = set(in_order), set(pairwise(in_order))
    hunks = []
    for hunk in sketch:
        lines = list(hunk.lines)
        filled = [(at, text) for at, line in enumerate(lines) if (text := line[1:].strip())]
        texts = ["", *(text for _, text in filled), ""]
        for (at, text), previous, following in zip(filled, texts, texts[2:], strict=False):
            is_in_place = (previous, text) in neighbours or (text, following) in neighbours
            is_at_edge = not (previous and following)
            if text in old and (is_in_place or is_at_edge or len(text) > _COMMON):
                lines[at] = f" {lines[at][1:]}"
        hunks.append(Hunk(tuple(lines)))
    return tuple(hunks)
