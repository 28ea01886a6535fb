"""Turning a matching chat into a hit: its score, its best message, and a snippet of that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from attrs import frozen

from chattrail._archive import search_index
from chattrail._archive.search_passages import (
    SEPARATOR,
    Field,
    Passage,
    chat_of,
    field_of,
    is_dropped,
)
from chattrail._core import words
from chattrail._query.catalog import Catalog
from chattrail._search import rank
from chattrail._search.matching import ChatReader, TermMatches
from chattrail._search.query import term_marks
from chattrail._search.results import Hit
from chattrail._search.terms import FoldedText, Term, TextSpan

_LEAD = 40
_WIDTH = 160
_PLACES_TRIED = 5
_BLANKS = re.compile(r"[\s\0-\x1f\x7f-\x9f]+")
_FENCE = re.compile("^ *```+", re.MULTILINE)


@frozen
class Snippet:
    """The line of a passage that shows best why it matched."""

    position: int
    """The position of the message that it is from."""
    text: str
    closeness: float
    """From 0 to 1: how many of the terms it shows, and whether they stand side by side."""


class ScoredMatch(NamedTuple):
    """What is kept of a matching chat, so that its text can be freed."""

    top: int
    passage_id: int
    snippet: Snippet
    score: float


def scored(reader: ChatReader, matches: TermMatches, terms: list[Term]) -> ScoredMatch:
    """Score a matching chat, and cut the snippet of its best passage."""
    typed = {lookup: ids for lookup, ids in matches.items() if lookup.term in terms}
    weights = {id_: _weight(reader, id_) for id_ in set[int]().union(*matches.values())}
    id_ = _best_passage(reader, typed, weights)
    present = [lookup for lookup, ids in typed.items() if id_ in ids]
    anchor = max(present, key=lambda lookup: lookup.rarity).term if present else None
    cut = snippet(*reader.passage(id_), anchor, terms) if id_ else Snippet(0, "", 0)
    score = sum(
        lookup.rarity * max([quality * weights[id_] for id_, quality in ids.items()])
        for lookup, ids in matches.items()
        if ids
    )
    catalog = reader.catalog
    recency = rank.recency_boost(catalog.rows[reader.top], catalog.machine.now())
    return ScoredMatch(reader.top, id_, cut, score * (1 + _match_closeness(cut, typed)) * recency)


def hit(catalog: Catalog, found: ScoredMatch, terms: list[Term]) -> Hit:
    """Return the hit for a match, with the query's words marked."""
    top = found.top
    number = chat_of(found.passage_id) or top
    inside = number != top
    return Hit(
        chat=catalog.summary(top),
        message=_call_to(catalog, top, number) if inside else found.snippet.position,
        snippet=found.snippet.text,
        marks=tuple(term_marks(terms, found.snippet.text)),
        title_marks=tuple(term_marks(terms, catalog.rows[top].title)),
        dropped=is_dropped(found.passage_id),
        subagent_id=catalog.rows[number].id if inside else None,
        subagent_message=found.snippet.position if inside else None,
    )


def _best_passage(reader: ChatReader, matches: TermMatches, weights: dict[int, float]) -> int:
    """Return the passage with most of the terms, the weightiest among equals, or 0 if none."""
    found: dict[int, float] = defaultdict(float)
    for lookup, ids in matches.items():
        for id_, quality in ids.items():
            found[id_] += lookup.rarity * quality
    if not found:
        return next((id_ for id_ in reader.passage_ids if field_of(id_) != Field.TITLE), 0)
    # A hit shows its title anyway.
    body = [id_ for id_ in found if field_of(id_) != Field.TITLE] or found
    return max(body, key=lambda id_: found[id_] ** 3 * weights[id_])


def _match_closeness(cut: Snippet, matches: TermMatches) -> float:
    """Return how close together the terms stand, from 0 to 1. All in the title counts as 1."""
    titled = all(Field.TITLE in map(field_of, ids) for ids in matches.values())
    return 1 if titled and len(matches) > 1 else cut.closeness


def _weight(reader: ChatReader, passage_id: int) -> float:
    own = chat_of(passage_id) == reader.top
    return rank.weight(passage_id) * (1 if own else rank.SUBAGENT)


def _call_to(catalog: Catalog, top: int, subagent: int) -> int:
    """Return the position of the top chat's message that led to a subagent, or 0 if unknown."""
    row = catalog.rows[subagent]
    while row.parent is not None and row.parent != top:
        row = catalog.rows[row.parent]
    return search_index.subagent_call(catalog.db, top, row.id) or 0


def snippet(
    passage: Passage, text: FoldedText, anchor: Term | None, terms: Sequence[Term]
) -> Snippet:
    """Cut the line where most terms are near `anchor` or, without one, the passage's start."""
    places = islice(anchor.find(text), _PLACES_TRIED) if anchor else ()
    closeness, place = _best_place(text, places, [term for term in terms if term is not anchor])
    position = passage.positions[text.plain.count(SEPARATOR, 0, place[0])]
    if len(text.plain) != len(text.original):
        origin = words.origins(text.original)
        place = origin[place[0]], origin[place[1]]
    return Snippet(position, _line(text.original, place), closeness)


def _best_place(
    text: FoldedText, places: Iterable[TextSpan], others: Sequence[Term]
) -> tuple[float, TextSpan]:
    if not others:
        # A lone word has no neighbours to go by, only how often it comes up.
        found = list(places)
        return len(found) / _PLACES_TRIED / 4, found[0] if found else (0, 0)
    best: tuple[float, TextSpan] | None = None
    for place in places:
        closeness = _closeness(text, place, others)
        if best is None or closeness > best[0]:
            best = closeness, place
        if closeness == 1:
            break
    return best or (0, (0, 0))


def _closeness(text: FoldedText, place: TextSpan, others: Sequence[Term]) -> float:
    """Return how many of the other terms are near `place` and adjoin, from 0 to 1."""
    first, last = _message_around(text.plain, place)
    start, stop = max(first, place[0] - _LEAD), min(last, place[0] - _LEAD + _WIDTH)
    near = [spans for term in others if (spans := list(term.find(text, start, stop)))]
    ordered = sorted([place, *(span for spans in near for span in spans)])
    joints = sum(0 <= after[0] - before[1] <= 1 for before, after in pairwise(ordered))
    return (len(near) + min(joints, len(near))) / (2 * len(others))


def _line(text: str, place: TextSpan) -> str:
    """Return the text around `place`, cut between words so that masking still sees a secret."""
    first, last = _message_around(text, place)
    start = max(first, place[0] - _LEAD)
    if start > first and (blank := _BLANKS.search(text, start - 1, place[0])):
        start = blank.end()
    stop = min(last, max(start + _WIDTH, place[1]))
    if stop < last:
        blank_at = max(text.rfind(blank, place[1], stop + 1) for blank in " \n")
        stop = blank_at if blank_at > start else stop
    line = _BLANKS.sub(" ", _FENCE.sub("", text[start:stop])).strip()
    return "…" * (start > first) + line + "…" * (stop < last)


def _message_around(text: str, place: TextSpan) -> TextSpan:
    end = text.find(SEPARATOR, place[0])
    return text.rfind(SEPARATOR, 0, place[0]) + 1, len(text) if end < 0 else end
