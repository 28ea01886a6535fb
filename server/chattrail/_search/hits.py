"""Turning a matching chat into a hit: its score, its best message, and a snippet of that."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, pairwise

from chattrail._archive import search_index
from chattrail._archive.search_passages import SEPARATOR, Field, chat_of, field_of, is_dropped
from chattrail._core import words
from chattrail._query.catalog import Catalog
from chattrail._search.lookup import SUBAGENT, weight
from chattrail._search.matching import ChatReader, TermMatches, recency_boost
from chattrail._search.query import term_marks
from chattrail._search.results import Hit
from chattrail._search.terms import FoldedText, Term, TextSpan

_LEAD = 40
_WIDTH = 160
_PLACES_TRIED = 5
_BLANKS = re.compile(r"[\s\0-\x1f\x7f-\x9f]+")
_FENCE = re.compile("^ *```+", re.MULTILINE)


def scored_hit(reader: ChatReader, matches: TermMatches, terms: list[Term]) -> tuple[float, Hit]:
    """Return a matching chat's score and its hit."""
    catalog, top = reader.catalog, reader.top
    typed = {lookup: ids for lookup, ids in matches.items() if lookup.term in terms}
    all_ids = set[int]().union(*matches.values())
    weights = {id_: weight(id_) * (1 if chat_of(id_) == top else SUBAGENT) for id_ in all_ids}
    best = _best_passage(reader, typed, weights)
    present = [lookup for lookup, ids in typed.items() if best in ids]
    anchor = max(present, key=lambda lookup: lookup.rarity).term if present else None
    position, snippet, closeness = _snippet(reader, best, anchor, terms) if best else (0, "", 0)
    if len(typed) > 1 and all(Field.TITLE in map(field_of, ids) for ids in typed.values()):
        closeness = 1
    score = sum(
        lookup.rarity * max(quality * weights[id_] for id_, quality in ids.items())
        for lookup, ids in matches.items()
        if ids
    )
    number = chat_of(best) or top
    in_subagent = number != top
    hit = Hit(
        chat=catalog.summary(top),
        message=_call_to(catalog, top, number) if in_subagent else position,
        snippet=snippet,
        marks=tuple(term_marks(terms, snippet)),
        title_marks=tuple(term_marks(terms, catalog.rows[top].title)),
        dropped=is_dropped(best),
        subagent_id=catalog.rows[number].id if in_subagent else None,
        subagent_message=position if in_subagent else None,
    )
    return score * (1 + closeness) * recency_boost(catalog.rows[top], catalog.machine.now()), hit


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


def _call_to(catalog: Catalog, top: int, subagent: int) -> int:
    """Return the position of the top chat's message that led to a subagent, or 0 if unknown."""
    row = catalog.rows[subagent]
    while row.parent is not None and row.parent != top:
        row = catalog.rows[row.parent]
    return search_index.subagent_call(catalog.db, top, row.id) or 0


def _snippet(
    reader: ChatReader, passage_id: int, anchor: Term | None, terms: Sequence[Term]
) -> tuple[int, str, float]:
    """Return the message, the line and the closeness where most terms are near `anchor`."""
    passage, text = reader.passage(passage_id)
    places = list(islice(anchor.find(text), _PLACES_TRIED)) if anchor else []
    others = [term for term in terms if term is not anchor]
    # A lone word has no neighbours to go by, only how often it comes up.
    frequency = len(places) / _PLACES_TRIED / 4
    rated = ((_closeness(text, one, others) if others else frequency, one) for one in places)
    closeness, place = max(rated, key=lambda pair: pair[0], default=(0, (0, 0)))
    position = passage.positions[text.plain.count(SEPARATOR, 0, place[0])]
    if len(text.plain) != len(text.original):
        origin = words.origins(text.original)
        place = origin[place[0]], origin[place[1]]
    return position, _line(text.original, place), closeness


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
