"""A search, from the typed text to the hits."""

from collections.abc import Sequence
from itertools import islice

from attrs import evolve

from chattrail._archive.search_index import Field
from chattrail._query.catalog import Catalog
from chattrail._search import hits, typos
from chattrail._search.conditions import SearchScope, scope_of
from chattrail._search.lookup import INDEXED, look_up
from chattrail._search.matching import matching, plan_for
from chattrail._search.query import SearchQuery, parse_query
from chattrail._search.results import SearchResult

_RERANKED = 24
"""The first chats are ordered again once their text shows how close the words stand."""


def search(
    catalog: Catalog,
    query: str,
    among: Sequence[int],
    limit: int | None,
    others: Sequence[int] = (),
) -> SearchResult:
    """Search top-level chats, given newest first. If none matches, count the `others` that do."""
    typed = parse_query(query)
    scope = scope_of(catalog, typed.filters)
    among, others = ([n for n in chats if n in scope.chats] for chats in (among, others))
    result = _run(catalog, typed, scope, among, limit, others)
    if _is_empty(result) and (corrected := _corrected(catalog, typed, scope)) != typed.text:
        second = _run(catalog, parse_query(corrected), scope, among, limit, others)
        result = result if _is_empty(second) else evolve(second, corrected=corrected)
    return evolve(result, ignored=scope.ignored)


def _run(
    catalog: Catalog,
    query: SearchQuery,
    scope: SearchScope,
    among: Sequence[int],
    limit: int | None,
    others: Sequence[int],
) -> SearchResult:
    terms = query.terms
    matches = matching(catalog, plan_for(catalog, query, scope), among)
    taken = None if limit is None else max(min(limit, len(among)) + 1, _RERANKED)
    found = [hits.shown(reading, evidence, terms) for reading, evidence in islice(matches, taken)]
    if not found:
        # Reading the output of every other project would take longer than the search itself.
        quick = evolve(scope, fields=scope.fields - {Field.OUTPUT})
        elsewhere = matching(catalog, plan_for(catalog, query, quick), others) if others else ()
        return SearchResult(hits=(), elsewhere=sum(1 for _ in elsewhere))
    if terms:
        found[:_RERANKED] = sorted(found[:_RERANKED], key=lambda shown: -shown.score)
    best = tuple(hits.hit(catalog, shown, terms) for shown in found[:limit])
    return SearchResult(hits=best, more=len(found) > len(best))


def _corrected(catalog: Catalog, query: SearchQuery, scope: SearchScope) -> str:
    """The query with each word that is in no chat at all replaced by a word that is."""
    text = query.text
    for word in reversed(query.words):
        lookup = look_up(catalog, word.term, scope.fields | INDEXED)
        unheard = not lookup.sure and not lookup.unknown & INDEXED
        if word.term.name and unheard and (meant := typos.meant(catalog.db, word.term.name)):
            text = text[: word.start] + meant + text[word.end :]
    return text


def _is_empty(result: SearchResult) -> bool:
    return not (result.hits or result.more or result.elsewhere)


def containing(catalog: Catalog, among: Sequence[int], text: str) -> list[int]:
    return list(among)
