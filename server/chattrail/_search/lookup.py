"""Looking things up in the search index, with a cache that lasts from keystroke to keystroke."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from sqlite3 import Connection
from typing import TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

from attrs import frozen

from chattrail._archive import search_index
from chattrail._archive.search_passages import INDEXED, Field, by_chat, field_of
from chattrail._query.catalog import Catalog
from chattrail._search.terms import Term

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

COMMON = 8000
"""A prefix of one or two letters with this many postings is quicker to find by reading."""
_SHORT_PREFIX = 2


IdsByChat = dict[int, list[int]]
"""For each top-level chat, the ids of some passages of it and of its subagents."""


@frozen(eq=False)
class Lookup:
    """What the index says about a term."""

    whole: IdsByChat
    """The passages that hold it as a whole word."""
    begun: IdsByChat
    """Those in which it begins a longer word."""
    maybe: IdsByChat
    """Those that have its keys, so that only their text can tell."""
    unknown: frozenset[Field]
    """The fields in which it may be even where the index does not show it."""

    @property
    def is_absent(self) -> bool:
        return not (self.whole or self.begun or self.unknown)

    def sure(self, top: int) -> list[int]:
        """Return a chat's passages that the index is sure of. One may be there twice."""
        whole = self.whole.get(top, [])
        return whole + self.begun[top] if top in self.begun else whole


def per_revision(
    function: Callable[[Catalog, *Arguments], T], size: int = 32
) -> Callable[[Catalog, *Arguments], T]:
    """Keep the function's last `size` results for as long as the archive is unchanged.

    A request keeps all of its own, since a long query asks for each of them at every hit.
    """
    slots = lru_cache(size)(lambda *_key: list[T]())
    by_request: WeakKeyDictionary[Catalog, dict[object, T]] = WeakKeyDictionary()

    def cached(catalog: Catalog, *arguments: *Arguments) -> T:
        own = by_request.setdefault(catalog, {})
        if (result := own.get(arguments)) is None:
            slot = slots(catalog.revision, len(catalog.rows), len(catalog.unindexed), arguments)
            if not slot:
                slot.append(function(catalog, *arguments))
            result = own[arguments] = slot[0]
        return result

    return cached


@per_revision
def look_up(catalog: Catalog, term: Term, fields: frozenset[Field]) -> Lookup:
    """Return what the index says about the term in these fields."""
    db = catalog.db
    prefixes = _uncommon(db, term.prefixes)
    whole = search_index.with_any(db, term.keys)
    begun = search_index.with_prefix(db, prefixes, term.keys)
    is_known = len(prefixes) == len(term.prefixes)
    maybe = []
    if required := term.required:
        prefixes = _uncommon(db, required.prefixes)
        maybe = search_index.with_all(db, required.keys, prefixes)
        is_known = is_known and bool(required.keys or prefixes)
    return Lookup(
        _by_top_chat(catalog, whole, fields),
        _by_top_chat(catalog, begun, fields),
        _by_top_chat(catalog, maybe, fields),
        fields - INDEXED if is_known else fields,
    )


@per_revision
def possible_chats(catalog: Catalog, term: Term, fields: frozenset[Field]) -> set[int]:
    """Return the top-level chats that may hold a term, if the index knows all the fields."""
    lookup, unindexed = look_up(catalog, term, fields), catalog.unindexed & catalog.rows.keys()
    return {*lookup.whole, *lookup.begun, *lookup.maybe, *map(catalog.top, unindexed)}


def _by_top_chat(catalog: Catalog, ids: list[int], fields: frozenset[Field]) -> IdsByChat:
    if not fields >= INDEXED:
        ids = [id_ for id_ in ids if field_of(id_) in fields]
    found = {chat: own for chat, own in by_chat(ids) if chat in catalog.rows}
    for subagent in [chat for chat in found if catalog.rows[chat].parent is not None]:
        found.setdefault(catalog.top(subagent), []).extend(found.pop(subagent))
    return found


def _uncommon(db: Connection, prefixes: Sequence[str]) -> list[str]:
    return [
        prefix
        for prefix in prefixes
        if len(prefix) > _SHORT_PREFIX
        or not prefix.isascii()
        or search_index.count_prefix(db, prefix, COMMON) < COMMON
    ]
