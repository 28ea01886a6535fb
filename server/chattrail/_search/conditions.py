"""The `key:value` parts of a query, turned into the chats and the fields to search."""

from collections import defaultdict
from collections.abc import Iterable

from attrs import frozen

from chattrail._archive.search_index import Field
from chattrail._core.errors import UsageError
from chattrail._query import filters
from chattrail._query.catalog import Catalog
from chattrail._search.lookup import INDEXED
from chattrail._search.query import FIELD_KEYS, QueryFilter


@frozen
class SearchScope:
    """What a query's filters leave to be searched."""

    fields: frozenset[Field]
    chats: set[int]
    ignored: tuple[str, ...]
    """A sentence about each filter that made no sense."""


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
