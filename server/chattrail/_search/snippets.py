"""Cutting from a passage the line that shows best why it matched."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from attrs import frozen

from chattrail._archive.search_index import SEPARATOR, Passage
from chattrail._core import words
from chattrail._search.terms import Span, Term, Text

_LEAD = 40
_WIDTH = 160
_PLACES_TRIED = 5
_BLANKS = re.compile(r"[\s\0-\x1f\x7f-\x9f]+")
_FENCE = re.compile("^ *```+", re.MULTILINE)


@frozen
class Snippet:
    position: int
    """Of the message that it is from."""
    text: str
    closeness: float
    """From 0 to 1: how many of the terms it shows, and whether they stand side by side."""


def snippet(passage: Passage, text: Text, anchor: Term | None, terms: Sequence[Term]) -> Snippet:
    """Show `anchor` where most of the terms are near it, or without one the passage's start."""
    places = islice(anchor.find(text), _PLACES_TRIED) if anchor else ()
    closeness, place = _best_place(text, places, [term for term in terms if term is not anchor])
    position = passage.positions[text.plain.count(SEPARATOR, 0, place[0])]
    if len(text.plain) != len(text.original):
        origin = words.origins(text.original)
        place = origin[place[0]], origin[place[1]]
    return Snippet(position, _line(text.original, place), closeness)


def _best_place(text: Text, places: Iterable[Span], others: Sequence[Term]) -> tuple[float, Span]:
    if not others:
        # A lone word has no neighbours to go by, only how often it comes up.
        found = list(places)
        return len(found) / _PLACES_TRIED / 4, found[0] if found else (0, 0)
    best: tuple[float, Span] | None = None
    for place in places:
        closeness = _closeness(text, place, others)
        if best is None or closeness > best[0]:
            best = closeness, place
        if closeness == 1:
            break
    return best or (0, (0, 0))


def _closeness(text: Text, place: Span, others: Sequence[Term]) -> float:
    first, last = _message(text.plain, place)
    start, stop = max(first, place[0] - _LEAD), min(last, place[0] - _LEAD + _WIDTH)
    near = [spans for term in others if (spans := list(term.find(text, start, stop)))]
    ordered = sorted([place, *(span for spans in near for span in spans)])
    joints = sum(0 <= after[0] - before[1] <= 1 for before, after in pairwise(ordered))
    return (len(near) + min(joints, len(near))) / (2 * len(others))


def _line(text: str, place: Span) -> str:
    """It is cut between words, where there are any, so that no secret is cut past recognition."""
    first, last = _message(text, place)
    start = max(first, place[0] - _LEAD)
    if start > first and (blank := _BLANKS.search(text, start - 1, place[0])):
        start = blank.end()
    stop = min(last, max(start + _WIDTH, place[1]))
    if stop < last:
        blank_at = max(text.rfind(blank, place[1], stop + 1) for blank in " \n")
        stop = blank_at if blank_at > start else stop
    line = _BLANKS.sub(" ", _FENCE.sub("", text[start:stop])).strip()
    return "…" * (start > first) + line + "…" * (stop < last)


def _message(text: str, place: Span) -> Span:
    end = text.find(SEPARATOR, place[0])
    return text.rfind(SEPARATOR, 0, place[0]) + 1, len(text) if end < 0 else end
