"""A matching chat as a hit: its best message, its snippet and its final score."""

from collections import defaultdict
from typing import NamedTuple

from chattrail._archive import search_lookup
from chattrail._archive.search_index import CHAT_SHIFT, DROPPED, Field, field_of
from chattrail._query.catalog import Catalog
from chattrail._search import rank
from chattrail._search.query import term_marks
from chattrail._search.reading import Evidence, Reading
from chattrail._search.results import Hit
from chattrail._search.snippets import Snippet, snippet
from chattrail._search.terms import Term


class Shown(NamedTuple):
    """What is kept of a matching chat, so that its text can be let go."""

    top: int
    passage_id: int
    snippet: Snippet
    score: float


def shown(reading: Reading, evidence: Evidence, terms: list[Term]) -> Shown:
    typed = {lookup: ids for lookup, ids in evidence.items() if lookup.term in terms}
    weights = {id_: _weight(reading, id_) for id_ in set[int]().union(*evidence.values())}
    id_ = _best_passage(reading, typed, weights)
    present = [lookup for lookup, ids in typed.items() if id_ in ids]
    anchor = max(present, key=lambda lookup: lookup.rarity).term if present else None
    cut = snippet(*reading.passage(id_), anchor, terms) if id_ else Snippet(0, "", 0)
    score = sum(
        lookup.rarity * max([quality * weights[id_] for id_, quality in ids.items()])
        for lookup, ids in evidence.items()
        if ids
    )
    catalog = reading.catalog
    nudge = rank.nudge(catalog.rows[reading.top], catalog.machine.now())
    return Shown(reading.top, id_, cut, score * (1 + _closeness(cut, typed)) * nudge)


def hit(catalog: Catalog, found: Shown, terms: list[Term]) -> Hit:
    top = found.top
    number = found.passage_id >> CHAT_SHIFT or top
    inside = number != top
    return Hit(
        chat=catalog.summary(top),
        message=_call_to(catalog, top, number) if inside else found.snippet.position,
        snippet=found.snippet.text,
        marks=tuple(term_marks(terms, found.snippet.text)),
        title_marks=tuple(term_marks(terms, catalog.rows[top].title)),
        dropped=bool(found.passage_id & DROPPED),
        subagent_id=catalog.rows[number].id if inside else None,
        subagent_message=found.snippet.position if inside else None,
    )


def _best_passage(reading: Reading, evidence: Evidence, weights: dict[int, float]) -> int:
    """Where the most is found, and among equals the weightiest. 0 while it awaits indexing."""
    found: dict[int, float] = defaultdict(float)
    for lookup, ids in evidence.items():
        for id_, quality in ids.items():
            found[id_] += lookup.rarity * quality
    if not found:
        return next((id_ for id_ in reading.passage_ids if field_of(id_) != Field.TITLE), 0)
    # A hit shows its title anyway.
    body = [id_ for id_ in found if field_of(id_) != Field.TITLE] or found
    return max(body, key=lambda id_: found[id_] ** 3 * weights[id_])


def _closeness(cut: Snippet, evidence: Evidence) -> float:
    """The words of one title are as close as words get."""
    titled = all(Field.TITLE in map(field_of, ids) for ids in evidence.values())
    return 1 if titled and len(evidence) > 1 else cut.closeness


def _weight(reading: Reading, passage_id: int) -> float:
    own = passage_id >> CHAT_SHIFT == reading.top
    return rank.weight(passage_id) * (1 if own else rank.SUBAGENT)


def _call_to(catalog: Catalog, top: int, subagent: int) -> int:
    """The message of the top chat that led to a subagent, or its first if none says so."""
    row = catalog.rows[subagent]
    while row.parent is not None and row.parent != top:
        row = catalog.rows[row.parent]
    return search_lookup.subagent_call(catalog.db, top, row.id) or 0
