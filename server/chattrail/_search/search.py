"""Running a search: applying its filters, collecting its hits, and retrying after a typo."""

import difflib
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from sqlite3 import Connection

from attrs import evolve

from chattrail._archive import search_index
from chattrail._archive.search_passages import INDEXED, Field
from chattrail._core.errors import UsageError
from chattrail._query import filters
from chattrail._query.catalog import Catalog
from chattrail._search import hits
from chattrail._search.lookup import look_up
from chattrail._search.matching import matching
from chattrail._search.query import FIELD_KEYS, QueryFilter, SearchQuery, parse_query
from chattrail._search.results import SearchResult

_SHORTEST_CORRECTED = 4
_HEAD = 3
_TWO_TYPOS_FROM = 7
_RERANKED = 24
"""How many of the first chats are ordered again, once their text shows how close the words are."""


def search(
    catalog: Catalog,
    query: str,
    among: Sequence[int],
    limit: int | None,
    others: Sequence[int] = (),
) -> SearchResult:
    """Search top-level chats, given newest first. If none matches, count the `others` that do."""
    typed = parse_query(query)
    fields, passing, ignored = _apply_filters(catalog, typed.filters)
    among, others = ([number for number in chats if number in passing] for chats in (among, others))
    taken = None if limit is None else max(min(limit, len(among)) + 1, _RERANKED)

    def run(query: SearchQuery) -> SearchResult | None:
        chats = islice(matching(catalog, query, fields, among), taken)
        found = [hits.scored_hit(reader, matches, query.terms) for reader, matches in chats]
        if not found:
            # Reading the output of every other project would take longer than the search itself.
            elsewhere = sum(1 for _ in matching(catalog, query, fields - {Field.OUTPUT}, others))
            return SearchResult(hits=(), elsewhere=elsewhere) if elsewhere else None
        if query.terms:
            found[:_RERANKED] = sorted(found[:_RERANKED], key=lambda scored: -scored[0])
        best = tuple(hit for _, hit in found[:limit])
        return SearchResult(hits=best, more=len(found) > len(best))

    result = run(typed)
    if result is None and (corrected := _corrected(catalog, typed, fields)):
        result = run(parse_query(corrected))
        result = result and evolve(result, corrected=corrected)
    return evolve(result or SearchResult(hits=()), ignored=ignored)


def _apply_filters(
    catalog: Catalog, typed: Iterable[QueryFilter]
) -> tuple[frozenset[Field], set[int], tuple[str, ...]]:
    """Return the fields and chats to search, and a sentence on each filter that made no sense."""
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
    return searched, chats.intersection(*alternatives.values()), tuple(ignored)


def _corrected(catalog: Catalog, query: SearchQuery, fields: frozenset[Field]) -> str | None:
    """Return the query with each word that no chat holds replaced, or None if none can be."""
    text = query.text
    for word in reversed(query.words):
        lookup = look_up(catalog, word.term, fields | INDEXED)
        is_absent = not lookup.sure and not lookup.unknown & INDEXED
        if word.term.name and is_absent and (meant := _nearest_word(catalog.db, word.term.name)):
            text = text[: word.start] + meant + text[word.end :]
    return text if text != query.text else None


def _nearest_word(db: Connection, word: str) -> str | None:
    """Return the commonest word one typo away or, for a long word, the most similar one."""
    if len(word) < _SHORTEST_CORRECTED or not word.isalpha():
        return None
    variants = _one_typo_away(word)
    head = word[:_HEAD]
    # Words that begin alike are one range of the index. The few others are asked for by name.
    alike = search_index.keys_with_prefix(db, head, range(len(word) - 2, len(word) + 3))
    near = {key: count for key, count in alike.items() if key in variants}
    near |= search_index.keys_among(db, sorted(s for s in variants if not s.startswith(head)))
    near.pop(word, None)
    if near:
        return max(near, key=lambda key: (sorted(key) == sorted(word), near[key]))
    if len(word) < _TWO_TYPOS_FROM:
        return None
    return next(iter(difflib.get_close_matches(word, alike.keys() - {word}, 1, 0.75)), None)


def _one_typo_away(word: str) -> set[str]:
    """Return the word with one letter left out, added, replaced, or swapped with the next."""
    letters = {*(string.ascii_lowercase if word.isascii() else word), ""}
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    swapped = {left + right[1::-1] + right[2:] for left, right in splits}
    return swapped | {
        left + letter + rest
        for left, right in splits
        for rest in (right, right[1:])
        for letter in letters
    }
