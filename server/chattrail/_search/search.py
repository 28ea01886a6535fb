"""Running a search: applying its filters, correcting its typos, and collecting its hits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, filterfalse, islice

from attrs import evolve, frozen

from chattrail._archive.search_passages import INDEXED, Field
from chattrail._core.errors import UsageError
from chattrail._query import filters
from chattrail._query.catalog import Catalog
from chattrail._search import hits, typos
from chattrail._search.lookup import look_up, possible_chats
from chattrail._search.matching import ChatReader
from chattrail._search.query import (
    FIELD_KEYS,
    QueryFilter,
    SearchQuery,
    parse_error,
    parse_paste,
    parse_query,
)
from chattrail._search.ranking import Ranking
from chattrail._search.results import Hit, Match, SearchResult
from chattrail._search.terms import Term

_RERANKED = 24
"""How many of the first chats are ordered again, once their text shows a literal match."""


@frozen
class _Scope:
    """The top-level chats to search, newest first, and the kinds of text in them."""

    catalog: Catalog
    chats: Sequence[int]
    fields: frozenset[Field]

    def matching(
        self, query: SearchQuery, chats: Iterable[int], terms: Sequence[Term]
    ) -> Iterator[ChatReader]:
        """Yield, of the chats, those that hold the terms and none that the query excludes."""
        possible = self.possible(terms)
        for chat in chats if possible is None else filter(possible.__contains__, chats):
            reader = ChatReader(self.catalog, chat, self.fields)
            if all(map(reader.passages_with, terms)) and not any(
                map(reader.passages_with, query.excluded)
            ):
                yield reader

    def with_every_word(self, query: SearchQuery) -> Iterator[ChatReader]:
        return self.matching(query, self.chats, query.terms)

    def possible(self, terms: Sequence[Term]) -> set[int] | None:
        """Return the chats that the index leaves open, or None if it rules none out."""
        possible = None
        for term in terms:
            if possible != set() and not look_up(self.catalog, term, self.fields).unknown:
                chats = possible_chats(self.catalog, term, self.fields)
                possible = chats if possible is None else possible & chats
        return possible


def search(
    catalog: Catalog,
    text: str,
    among: Sequence[int],
    limit: int | None,
    *,
    every_word: bool,
    others: Callable[[], Sequence[int]] = tuple,
) -> SearchResult:
    """Search top-level chats, given newest first. Without a good hit, count those of `others`."""
    query = (not every_word and parse_paste(text)) or parse_query(text)
    fields, passes, ignored = _apply_filters(catalog, query.filters)
    scope = _Scope(catalog, passes(among), fields)
    # Text that has no keys cannot be ranked, only read.
    every_word = every_word or not fields <= INDEXED

    corrected = typos.corrected(catalog, query)
    if corrected and any(scope.with_every_word(query)):
        corrected = None
    meant = parse_query(corrected) if corrected else query
    is_meant_here = bool(corrected) and any(scope.with_every_word(meant))
    found = _hits(scope, meant if is_meant_here else query, limit, every_word=every_word)

    elsewhere = 0
    if all(one.hit.match is Match.WEAK for one in found):
        # Reading the output of every other project would take longer than the search itself.
        beyond = _Scope(catalog, passes(others()), fields - {Field.OUTPUT})
        elsewhere = sum(1 for _ in beyond.with_every_word(meant)) if beyond.chats else 0
    shown = tuple(one.hit for one in found[:limit])
    return SearchResult(
        hits=shown,
        more=len(found) > len(shown),
        corrected=corrected if is_meant_here or (elsewhere and not found) else None,
        elsewhere=elsewhere,
        ignored=(*ignored, *query.notes),
    )


def match_error(catalog: Catalog, message: str, among: Sequence[int]) -> tuple[str, Hit] | None:
    """Return a query for an error message and its best hit, if one turn has nearly all of it."""
    query = parse_error(message)
    found = _hits(_Scope(catalog, among, INDEXED), query, 1, every_word=False)
    return next(((query.text, one.hit) for one in found if one.share >= hits.NEARLY_ALL), None)


def _hits(
    scope: _Scope, query: SearchQuery, limit: int | None, *, every_word: bool
) -> list[hits.ScoredHit]:
    """Return the best hits, guesses last: more than `limit` of them, if there are more."""
    required = query.terms if every_word else query.phrases
    ranking = Ranking(scope.catalog, query, scope.fields, frozenset(scope.chats))
    ranked = ranking.best_first(scope.possible(required))
    # The index may not show a chat's words: punctuation, thinking, or a very common prefix.
    unranked = filterfalse(ranking.scores.__contains__, scope.chats)
    readers = chain(
        scope.matching(query, ranked, required),
        scope.matching(query, unranked, query.terms),
    )
    taken = None if limit is None else max(min(limit, len(scope.chats)) + 1, _RERANKED)
    found = [
        hits.scored_hit(one, query, ranking, holds_all=all(map(one.passages_with, query.terms)))
        for one in islice(readers, taken)
    ]
    found[:_RERANKED] = sorted(found[:_RERANKED], key=lambda one: -one.score)
    return _guesses_last(found)


def _guesses_last(found: list[hits.ScoredHit]) -> list[hits.ScoredHit]:
    """Set the guesses apart. What ranks below a guess is one too, unless it has nearly all."""
    good: list[hits.ScoredHit] = []
    guesses: list[hits.ScoredHit] = []
    for one in found:
        is_sure = one.hit.match is Match.ALL or one.share >= hits.NEARLY_ALL
        if is_sure or (one.hit.match is Match.PARTIAL and not guesses):
            good.append(one)
        else:
            guesses.append(one._replace(hit=evolve(one.hit, match=Match.WEAK)))
    return good + guesses


def _apply_filters(
    catalog: Catalog, typed: Iterable[QueryFilter]
) -> tuple[frozenset[Field], Callable[[Sequence[int]], Sequence[int]], list[str]]:
    """Return the fields to search, a filter of chats, and a sentence on each senseless filter."""
    fields: dict[str, set[Field]] = defaultdict(set)
    alternatives: dict[object, list[filters.ChatTest]] = defaultdict(list)
    refusals: list[filters.ChatTest] = []
    ignored = []
    for one in typed:
        try:
            if one.key in FIELD_KEYS:
                chosen = filters.choose(one.value, FIELD_KEYS[one.key])
                fields["excluded" if one.negated else one.key] |= chosen
                continue
            test = filters.typed_test(catalog, one.key, one.value)
        except UsageError as error:
            ignored.append(f"Ignored {one}. {error}")
            continue
        group = one.key if filters.FILTERS[one.key].one_per_chat else one
        (refusals if one.negated else alternatives[group]).append(test)

    def passes(chats: Sequence[int]) -> Sequence[int]:
        for tests in alternatives.values():
            chats = [chat for chat in chats if any(test(catalog.rows[chat]) for test in tests)]
        for refuses in refusals:
            chats = [chat for chat in chats if not refuses(catalog.rows[chat])]
        return chats

    searched = frozenset((fields["role"] or INDEXED) | fields["in"]) - fields["excluded"]
    return searched, passes, ignored
