"""Turning a matching chat into a hit: its best turn, the best place in that, and a snippet."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from chattrail._archive import search_index
from chattrail._archive.search_passages import (
    SEPARATOR,
    Field,
    body_of,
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
# A snippet may have half a pair of stars. Those of `2**8`, `src/**` and `**kwargs` stay.
_BOLD_OR_HEADING = re.compile(
    r"(?<![\w/({])\*\*(?![\s/]|kw)|(?<![\s/({])\*\*(?![\w/])|(?<![\w#])##+ ", re.ASCII
)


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
    literal = _literal_place(reader, query) if holds_all else None
    # The output that had a pasted error counts as its literal match, whatever names it quotes.
    errors = _passages_with_error(reader, ranking.shares) if query.is_error else set[int]()
    place = literal if literal and field_of(literal.passage) != Field.TITLE and not errors else None
    marked = _marked_terms(reader, query, ranking)
    if not place:
        turn = _best_turn(reader, ranking, errors)
        marked |= {term: ranking.rarity[term] for term in _synonyms_in(reader, query, turn)}
        place = _best_place(reader, marked, turn)

    position, snippet = _snippet(reader, place) if place else (0, "")
    number = chat_of(place.passage) if place else top
    in_subagent = number != top
    share = ranking.best_share(top)
    hit = Hit(
        chat=catalog.summary(top),
        match=Match.ALL if holds_all else Match.PARTIAL if share >= _ENOUGH else Match.WEAK,
        detail=Detail.FULL if place and field_of(place.passage) in _FULL_ONLY else Detail.TOOLS,
        message=_call_to(catalog, top, number) if in_subagent else position,
        snippet=snippet,
        marks=tuple(term_marks(marked, snippet)),
        title_marks=tuple(term_marks(marked, catalog.rows[top].title)),
        words=_as_query(marked, query, snippet),
        dropped=bool(place and is_dropped(place.passage)),
        subagent_id=catalog.rows[number].id if in_subagent else None,
        subagent_message=position if in_subagent else None,
    )
    return ScoredHit(
        hit, ranking.scores.get(top, 0) + _LITERAL_BONUS * bool(literal or errors), share
    )


def _marked_terms(reader: ChatReader, query: SearchQuery, ranking: Ranking) -> dict[Term, float]:
    """Return the rarest terms that the chat holds, with their rarity.

    Where it lacks a typed term, such as a sentence of Chinese, the words of it that it has count.
    """
    found: list[Term] = []
    for term in query.content_terms:
        own = (word for word in ranking_words(term) if word in ranking.rarity)
        found += [term] if reader.passages_with(term) else filter(reader.indexed_with, own)
    rarity = {t: sum(ranking.rarity.get(w, 0) for w in ranking_words(t)) or 1 for t in found}
    rarest = sorted(rarity, key=lambda term: -rarity[term])[:_MOST_MARKED]
    return {term: rarity[term] for term in rarity if term in rarest}


def _synonyms_in(reader: ChatReader, query: SearchQuery, turn: set[int]) -> Iterator[Term]:
    """Yield the synonyms that a turn has in place of a word."""
    for word, others in query.synonyms.items():
        if turn.isdisjoint(reader.indexed_with(word)) and turn & {*reader.indexed_with(others)}:
            yield others


def _as_query(marked: Collection[Term], query: SearchQuery, snippet: str) -> str:
    """Return the marked terms as a query. Of synonyms, it has only those in the snippet."""
    others = [term for term in query.synonyms.values() if term in marked]
    shown = [snippet[start:end] for start, end in term_marks(others, snippet)]
    return " ".join(dict.fromkeys([term.text for term in marked if term not in others] + shown))


def _literal_place(reader: ChatReader, query: SearchQuery) -> _Place | None:
    """Return where the chat has the whole query as typed, preferring any place to the title."""
    if query.literal is None or not query.ranking_words:
        return None
    first, *others = map(reader.indexed_with, query.ranking_words)
    with_all = sorted(
        set(first).intersection(*others),
        key=lambda id_: (field_of(id_) == Field.TITLE, *_order(reader, id_)),
    )
    for id_ in with_all[:_LITERAL_READS]:
        if span := next(query.literal.find(reader.text(id_)), None):
            return _Place(id_, span)
    return None


def _passages_with_error(reader: ChatReader, weights: Mapping[Term, float]) -> set[int]:
    """Return the passages of error lines that hold nearly all of the words."""
    shares: dict[int, float] = defaultdict(float)
    for word, weight in weights.items():
        for id_ in set(reader.indexed_with(word)):
            shares[id_] += weight * (field_of(id_) == Field.ERROR)
    return {id_ for id_, share in shares.items() if share >= NEARLY_ALL}


def _best_turn(reader: ChatReader, ranking: Ranking, errors: set[int]) -> set[int]:
    """Return the passages of the best section or, if there are `errors`, the best of those."""
    scores = ranking.section_scores(reader.top)
    sections = map(section_of, errors) if errors else scores
    for section in sorted(sorted(sections), key=scores.__getitem__, reverse=True):
        # A hit shows its title anyway.
        body = body_of(section)
        if any(not body.isdisjoint(reader.indexed_with(term)) for term in ranking.rarity):
            return body & errors or body
    return set()


def _best_place(reader: ChatReader, marked: Mapping[Term, float], turn: set[int]) -> _Place | None:
    """Return the place in the turn with most of the rare words near it."""
    held: dict[int, dict[Term, float]] = defaultdict(dict)
    for term, weight in marked.items():
        for word in term, *ranking_words(term):
            for id_ in turn.intersection(reader.indexed_with(word)):
                held[id_][term] = weight
    unindexed = [term for term in marked if not reader.indexed_with(term)]
    for id_ in chain.from_iterable(reader.passages_with(term) for term in unindexed):
        held[id_] = dict(marked)
    most, place = 0.0, None
    for id_ in sorted(held, key=lambda id_: _order(reader, id_)):
        # A passage with too few of the words to do better is not read.
        if field_of(id_) != Field.TITLE and math.fsum(held[id_].values()) > most:
            for weight, found in _rated_places(reader, id_, held[id_]):
                if weight > most:
                    most, place = weight, found
    if place:
        return place
    in_title = (i for t in marked for i in reader.indexed_with(t) if field_of(i) == Field.TITLE)
    opening = reader.passages_in(frozenset(Field) - {Field.TITLE})
    return next((_Place(id_, (0, 0)) for id_ in chain(in_title, opening)), None)


def _order(reader: ChatReader, passage_id: int) -> tuple[bool, float, int]:
    """Return a key that puts a chat's most telling passages first."""
    return chat_of(passage_id) != reader.top, -passage_weight(passage_id), passage_id


def _rated_places(
    reader: ChatReader, passage_id: int, weights: Mapping[Term, float]
) -> Iterator[tuple[float, _Place]]:
    """Yield places of a passage's rarest term, each with the weight of the terms in its snippet."""
    text = reader.text(passage_id)
    rarest_first = sorted(weights, key=weights.__getitem__, reverse=True)
    found = (list(islice(term.find(text), _PLACES_TRIED)) for term in rarest_first)
    for span in next(filter(None, found), ()):
        first, last = _message_around(text.plain, span)
        start = max(first, span[0] - _LEAD)
        shown = text.folded[start : min(last, max(start + _WIDTH, span[1]))]
        weight = math.fsum([one for term, one in weights.items() if term.regex.search(shown)])
        yield weight, _Place(passage_id, span)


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
    line = _line(text.original, span)
    is_markdown = field_of(place.passage) == Field.REPLY
    return position, _BOLD_OR_HEADING.sub("", line) if is_markdown else line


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
