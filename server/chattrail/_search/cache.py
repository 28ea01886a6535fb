"""Remembering answers between keystrokes, each of which asks again about the earlier words."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from chattrail._archive.search_passages import Field
from chattrail._query.catalog import Catalog
from chattrail._search.terms import Term

T = TypeVar("T")
_AboutTerm = Callable[[Catalog, Term, frozenset[Field]], T]

_REMEMBERED = 64


def per_revision(function: _AboutTerm[T]) -> _AboutTerm[T]:
    """Keep the function's latest results for as long as the archive is unchanged."""
    recent: dict[object, T] = {}

    @wraps(function)
    def cached(catalog: Catalog, term: Term, fields: frozenset[Field]) -> T:
        key = (catalog.revision, len(catalog.rows), len(catalog.unindexed), term, fields)
        result = recent.pop(key, None)
        recent[key] = result = function(catalog, term, fields) if result is None else result
        for old in list(recent)[:-_REMEMBERED]:
            recent.pop(old, None)
        return result

    return cached
