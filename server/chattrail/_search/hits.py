"""Turning a matching chat into a hit: its best turn, the best place in that, and a snippet."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from chattrail._archive import search_index
from chattrail._archive.search_passages import (
    SEPARATOR,
    Field,
    chat_of,
    field_of,
    is_dropped,
    section_of,
)
from chattrail._core import words
from chattrail._query.catalog import Catalog
from chattrail._query.transcript import Detail
from chattrail._search.matching import ChatReader
from chattrail._search.query import SearchQuery, term_marks
from chattrail._search.ranking import Ranking, passage_weight
from chattrail._search.results import Hit, Match
from chattrail._search.terms import Term, TextSpan, ranking_words

_LITERAL_BONUS = 1.0
_ENOUGH = 0.45
"""The share of the words, by rarity, that one turn must hold for a hit to be more than a guess."""
NEARLY_ALL = 0.9
"""The share at which an error is taken for the same one."""
_FULL_ONLY = (Field.THINKING, Field.OUTPUT, Field.ERROR)
_MOST_MARKED = 8
_LITERAL_READS = 8
_PLACES_TRIED = 5
_LEAD = 40
_WIDTH = 160
_BLANKS = re.compile(r"[\s\0-\x1f\x7f-\x9f]+")
_FENCE = re.compile("^ *```+", re.MULTILINE)

_Held = dict[int, set[Term]]
"""For each passage, the query's words that it holds."""


class _Place(NamedTuple):
    passage: int
    span: TextSpan


class ScoredHit(NamedTuple):
    hit: Hit
    score: float
    share: float
    """The most of the query's words, by rarity, that one turn holds along with the title."""


def scored_hit(
    reader: ChatReader, query: SearchQuery, ranking: Ranking, *, holds_all: bool
) -> ScoredHit:
    """Return a chat's hit, with its final score."""
    catalog, top = reader.catalog, reader.top
    held: _Held = defaultdict(set)
    for word in query.ranking_words:
        for id_ in reader.indexed_with(word):
            held[id_].add(word)
    marked = _marked_terms(reader, query, ranking, held)
    literal = _literal_place(reader, query, held) if holds_all else None
    place = literal if literal and field_of(literal.passage) != Field.TITLE else None
    # The output that had a pasted error counts as its literal match, whatever names it quotes.
    errors = {
        id_: found
        for id_, found in held.items()
        if query.is_error
        and field_of(id_) == Field.ERROR
        and _share(query, ranking, [found]) >= NEARLY_ALL
    }
    if errors or not place:
        place = _best_place(reader, ranking, marked, errors or held)

    position, snippet = _snippet(reader, place) if place else (0, "")
    number = chat_of(place.passage) if place else top
    in_subagent = number != top
    share = _share(query, ranking, _words_by_section(held))
    hit = Hit(
        chat=catalog.summary(top),
        match=Match.ALL if holds_all else Match.PARTIAL if share >= _ENOUGH else Match.WEAK,
        detail=Detail.FULL if place and field_of(place.passage) in _FULL_ONLY else Detail.TOOLS,
        message=_call_to(catalog, top, number) if in_subagent else position,
        snippet=snippet,
        marks=tuple(term_marks(marked, snippet)),
        title_marks=tuple(term_marks(marked, catalog.rows[top].title)),
        words=" ".join(term.text for term in marked),
        dropped=bool(place and is_dropped(place.passage)),
        subagent_id=catalog.rows[number].id if in_subagent else None,
        subagent_message=position if in_subagent else None,
    )
    return ScoredHit(
        hit, ranking.scores.get(top, 0) + _LITERAL_BONUS * bool(literal or errors), share
    )


def _marked_terms(
    reader: ChatReader, query: SearchQuery, ranking: Ranking, held: _Held
) -> dict[Term, float]:
    """Return the rarest terms that the chat holds, with their rarity.

    Where it lacks a typed term, such as a sentence of Chinese, the words of it that it has count.
    """
    present = set[Term]().union(*held.values())
    found: list[Term] = []
    for term in query.content_terms:
        own = [word for word in ranking_words(term) if word in present]
        found += [term] if reader.passages_with(term) else own
    rarity = {t: sum(ranking.rarity.get(w, 0) for w in ranking_words(t)) or 1 for t in found}
    rarest = sorted(rarity, key=lambda term: -rarity[term])[:_MOST_MARKED]
    return {term: rarity[term] for term in rarity if term in rarest}


def _words_by_section(held: _Held) -> Iterable[set[Term]]:
    """Return the words that each section holds, with those of the title."""
    title = set[Term]().union(*(held[id_] for id_ in held if field_of(id_) == Field.TITLE))
    sections: dict[int, set[Term]] = defaultdict(title.copy)
    for id_, found in held.items():
        sections[section_of(id_)] |= found
    return sections.values()


def _share(query: SearchQuery, ranking: Ranking, places: Iterable[set[Term]]) -> float:
    """Return the most of the query that one of the places holds, from 0 to 1.

    A word weighs its rarity squared, as in a cosine similarity, so that a few ordinary words
    cannot make up for the one that names the subject.
    """
    weights = {word: one**2 for word, one in ranking.rarity.items() if word not in query.symbols}
    most = max((sum(weights.get(word, 0) for word in found) for found in places), default=0)
    return most / (sum(weights.values()) or 1)


def _literal_place(reader: ChatReader, query: SearchQuery, held: _Held) -> _Place | None:
    """Return where the chat has the whole query as typed, preferring any place to the title."""
    if query.literal is None:
        return None
    with_all = [id_ for id_ in held if len(held[id_]) == len(query.ranking_words)]
    with_all.sort(key=lambda id_: (field_of(id_) == Field.TITLE, *_order(reader, id_)))
    for id_ in with_all[:_LITERAL_READS]:
        if span := next(query.literal.find(reader.text(id_)), None):
            return _Place(id_, span)
    return None


def _best_place(
    reader: ChatReader, ranking: Ranking, marked: Mapping[Term, float], held: _Held
) -> _Place | None:
    """Return the place in the best turn with most of the rare words near it."""
    scores = ranking.section_scores(reader.top)
    # A hit shows its title anyway.
    body = [id_ for id_ in held if field_of(id_) != Field.TITLE]
    best = max(sorted(map(section_of, body)), key=lambda one: scores.get(one, 0), default=None)
    passages = {id_ for id_ in body if section_of(id_) == best}
    passages.update(*(reader.passages_with(t)[:1] for t in marked if not reader.indexed_with(t)))
    most, place = 0.0, None
    for id_ in sorted(passages, key=lambda id_: _order(reader, id_)):
        weights = {term: one for term, one in marked.items() if _may_hold(term, held.get(id_))}
        # A passage with too few of the words to do better is not read.
        if field_of(id_) != Field.TITLE and math.fsum(weights.values()) > most:
            for weight, found in _rated_places(reader, id_, weights):
                if weight > most:
                    most, place = weight, found
    if place:
        return place
    in_title = (id_ for id_ in held if field_of(id_) == Field.TITLE)
    opening = reader.passages_in(frozenset(Field) - {Field.TITLE})
    return next((_Place(id_, (0, 0)) for id_ in chain(in_title, opening)), None)


def _may_hold(term: Term, words: set[Term] | None) -> bool:
    """Whether a term is worth looking for in a passage that the index shows these words in."""
    own = ranking_words(term)
    return not (own and words) or not words.isdisjoint(own)


def _order(reader: ChatReader, passage_id: int) -> tuple[bool, float, int]:
    """Return a key that puts a chat's most telling passages first."""
    return chat_of(passage_id) != reader.top, -passage_weight(passage_id), passage_id


def _rated_places(
    reader: ChatReader, passage_id: int, weights: Mapping[Term, float]
) -> Iterator[tuple[float, _Place]]:
    """Yield each place of a term, with the weight of the terms that its snippet would show."""
    text = reader.text(passage_id)
    found = [(span, term) for term in weights for span in islice(term.find(text), _PLACES_TRIED)]
    found.sort(key=lambda one: one[0])
    for first, (span, _) in enumerate(found):
        stop = span[0] - _LEAD + _WIDTH
        if (end := text.plain.find(SEPARATOR, span[0], stop)) >= 0:
            stop = end
        shown = dict.fromkeys(term for (at, _), term in found[first:] if at < stop)
        yield math.fsum(map(weights.__getitem__, shown)), _Place(passage_id, span)


def _call_to(catalog: Catalog, top: int, subagent: int) -> int:
    """Return the position of the top chat's message that led to a subagent, or 0 if unknown."""
    row = catalog.rows[subagent]
    while row.parent is not None and row.parent != top:
        row = catalog.rows[row.parent]
    return search_index.subagent_calls(catalog.db, top).get(row.id, 0)


def _snippet(reader: ChatReader, place: _Place) -> tuple[int, str]:
    """Return the position of the message at a place, and the line around it."""
    text, span = reader.text(place.passage), place.span
    position = reader.passage(place.passage).positions[text.plain.count(SEPARATOR, 0, span[0])]
    if text.plain != text.original:
        origin = words.origins(text.original)
        span = origin[span[0]], origin[span[1]]
    return position, _line(text.original, span)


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
