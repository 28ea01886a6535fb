"""Running a search, from the typed text to the hits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from attrs import evolve, frozen

from chattrail._archive.search_passages import INDEXED, Field
from chattrail._core.errors import UsageError
from chattrail._query import filters
from chattrail._query.catalog import Catalog
from chattrail._search import hits, typos
from chattrail._search.matching import matching, plan_for
from chattrail._search.query import FIELD_KEYS, QueryFilter, SearchQuery, parse_query
from chattrail._search.results import SearchResult

_RERANKED = 24
"""How many of the first chats are ordered again, once their text shows how close the words are."""


@frozen
class SearchScope:
    """What a query's filters leave to be searched."""

    fields: frozenset[Field]
    chats: set[int]
    ignored: tuple[str, ...]
    """A sentence about each filter that made no sense."""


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
    if _is_empty(result) and (corrected := typos.corrected(catalog, typed, scope.fields)):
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
    chats = matching(catalog, plan_for(catalog, query, scope.fields), among)
    taken = None if limit is None else max(min(limit, len(among)) + 1, _RERANKED)
    found = [hits.scored(reader, matches, terms) for reader, matches in islice(chats, taken)]
    if not found:
        # Reading the output of every other project would take longer than the search itself.
        quick = scope.fields - {Field.OUTPUT}
        elsewhere = matching(catalog, plan_for(catalog, query, quick), others) if others else ()
        return SearchResult(hits=(), elsewhere=sum(1 for _ in elsewhere))
    if terms:
        found[:_RERANKED] = sorted(found[:_RERANKED], key=lambda match: -match.score)
    best = tuple(hits.hit(catalog, match, terms) for match in found[:limit])
    return SearchResult(hits=best, more=len(found) > len(best))


def _is_empty(result: SearchResult) -> bool:
    return not (result.hits or result.more or result.elsewhere)


def scope_of(catalog: Catalog, typed: Iterable[QueryFilter]) -> SearchScope:
    """Apply a query's filters. One that makes no sense, as when half typed, is only reported."""
    fields: dict[str, set[Field]] = defaultdict(set)
    alternatives: dict[object, set[int]] = defaultdict(set)
    chats = set(catalog.rows)
    ignored = []
    for one in typed:
        try:
            if one.key in FIELD_KEYS:
                chosen = filters.choose(one.value, FIELD_KEYS[one.key])
                fields["excluded" if one.negated else one.key] |= chosen
                continue
            passes = filters.typed_test(catalog, one.key, one.value)
        except UsageError as error:
            ignored.append(f"Ignored {one}. {error}")
            continue
        passing = {number for number, row in catalog.rows.items() if passes(row)}
        if one.negated:
            chats -= passing
        else:
            alternatives[one.key if filters.FILTERS[one.key].one_per_chat else one] |= passing
    searched = frozenset((fields["role"] or INDEXED) | fields["in"]) - fields["excluded"]
    return SearchScope(searched, chats.intersection(*alternatives.values()), tuple(ignored))
