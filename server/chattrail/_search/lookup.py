"""Looking things up in the search index, with a cache that lasts from keystroke to keystroke."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import TypeVar, TypeVarTuple

from attrs import frozen

from chattrail._archive import search_index
from chattrail._archive.search_passages import INDEXED, Field, chats_of, field_of, id_range
from chattrail._query.catalog import Catalog
from chattrail._search.terms import Term

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

COMMON = 8000
"""A prefix of one or two letters with this many postings is quicker to find by reading."""
_SHORT_PREFIX = 2


@frozen(eq=False)
class Lookup:
    """What the index says about a term. Each list is of ascending passage ids."""

    whole: list[int]
    """The passages that hold it as a whole word."""
    sure: list[int]
    """Those, and the passages in which it begins a longer word."""
    maybe: list[int]
    """The passages that have its keys, so that only their text can tell."""
    unknown: frozenset[Field]
    """The fields in which it may be even where the index does not show it."""

    @property
    def is_absent(self) -> bool:
        return not (self.sure or self.unknown)


def per_revision(
    function: Callable[[Catalog, *Arguments], T], size: int = 64
) -> Callable[[Catalog, *Arguments], T]:
    """Keep the function's last `size` results for as long as the archive is unchanged."""
    recent: dict[object, T] = {}

    def cached(catalog: Catalog, *arguments: *Arguments) -> T:
        key = (catalog.revision, len(catalog.rows), len(catalog.unindexed), arguments)
        result = recent.pop(key, None)
        recent[key] = result = function(catalog, *arguments) if result is None else result
        for old in list(recent)[:-size] if len(recent) > size else ():
            recent.pop(old, None)
        return result

    return cached


@per_revision
def look_up(catalog: Catalog, term: Term, fields: frozenset[Field]) -> Lookup:
    """Return what the index says about the term in these fields."""
    db = catalog.db
    prefixes = _uncommon(db, term.prefixes)
    whole = search_index.with_any(db, term.keys)
    sure = sorted({*whole, *search_index.with_any(db, prefixes=prefixes)})
    is_known = len(prefixes) == len(term.prefixes)
    maybe = []
    if required := term.required:
        prefixes = _uncommon(db, required.prefixes)
        maybe = search_index.with_all(db, required.keys, prefixes)
        is_known = is_known and bool(required.keys or prefixes)
    if not fields >= INDEXED:
        whole, sure, maybe = (
            [id_ for id_ in ids if field_of(id_) in fields] for ids in (whole, sure, maybe)
        )
    return Lookup(whole, sure, maybe, fields - INDEXED if is_known else fields)


@per_revision
def possible_chats(catalog: Catalog, term: Term, fields: frozenset[Field]) -> set[int]:
    """Return the top-level chats that may hold a term, if the index knows all the fields."""
    lookup = look_up(catalog, term, fields)
    chats = {*chats_of(lookup.sure), *chats_of(lookup.maybe), *catalog.unindexed}
    rows = catalog.rows
    return {n if rows[n].parent is None else catalog.top(n) for n in chats & rows.keys()}


def ids_in(ids: list[int], chats: Sequence[int]) -> list[int]:
    """Return those of the ascending passage ids that are of these chats."""
    found = []
    for first, last in map(id_range, chats):
        found += ids[bisect_left(ids, first) : bisect_right(ids, last)]
    return found


def _uncommon(db: Connection, prefixes: Sequence[str]) -> list[str]:
    return [
        prefix
        for prefix in prefixes
        if len(prefix) > _SHORT_PREFIX
        or not prefix.isascii()
        or search_index.count_prefix(db, prefix, COMMON) < COMMON
    ]
