"""What the index knows about one term, before any text is read."""

import math
from bisect import bisect_left, bisect_right
from contextlib import suppress
from sqlite3 import Connection

from attrs import frozen

from chattrail._archive import search_lookup
from chattrail._archive.search_index import CHAT_SHIFT, Field, field_of, id_range
from chattrail._query.catalog import Catalog
from chattrail._search.rank import BEGUN, UNSEEN, WHOLE, weight
from chattrail._search.terms import Need, Term

INDEXED = frozenset(field for field in Field if field < Field.THINKING)
COMMON = 8000
"""A prefix with this many postings is quicker to find in a chat's text than in the index."""
_REMEMBERED = 24


@frozen(eq=False)
class Lookup:
    term: Term
    sure: dict[int, float]
    """The passages that hold the term, and how well."""
    maybe: set[int]
    """The passages whose text has to tell."""
    unknown: frozenset[Field]
    """The fields about which the index could not tell everything."""
    ids: list[int]
    """Those of `sure` and `maybe`, in order."""
    hopes: dict[int, float]
    """For each chat of `ids`, the strength of its most promising passage."""
    rarity: float

    def ids_in(self, chat: int) -> list[int]:
        first, last = id_range(chat)
        return self.ids[bisect_left(self.ids, first) : bisect_right(self.ids, last)]

    @property
    def floor(self) -> float:
        """What to hope of a chat that is not in `hopes`."""
        return UNSEEN if self.unknown else 0


# Each keystroke asks again about every word before the last.
_recent: dict[object, Lookup] = {}


def look_up(catalog: Catalog, term: Term, fields: frozenset[Field]) -> Lookup:
    key = (catalog.revision, len(catalog.rows), term, fields)
    lookup = _recent.pop(key, None) or _ask(catalog, term, fields)
    _recent[key] = lookup
    for stale in list(_recent)[:-_REMEMBERED]:
        with suppress(KeyError):
            del _recent[stale]
    return lookup


def _ask(catalog: Catalog, term: Term, fields: frozenset[Field]) -> Lookup:
    db, unknown = catalog.db, fields - INDEXED
    whole = search_lookup.with_any(db, term.keys) if term.keys else []
    begun: set[int] = set()
    for prefix in term.prefixes:
        ids = None if len(whole) > COMMON // 2 else search_lookup.with_prefix(db, prefix, COMMON)
        if ids is None:
            unknown = fields
        begun.update(search_lookup.leads_with_prefix(db, prefix) if ids is None else ids)
    maybe = _meeting(db, term.need) if term.need else set()
    if maybe is None:
        maybe, unknown = set(), fields
    if not fields >= INDEXED:
        whole = [id_ for id_ in whole if field_of(id_) in fields]
        begun, maybe = ({id_ for id_ in ids if field_of(id_) in fields} for ids in (begun, maybe))

    begun.difference_update(whole)
    sure = dict.fromkeys(whole, WHOLE) | dict.fromkeys(begun, BEGUN)
    maybe.difference_update(sure)
    hopes = _strongest(whole, WHOLE)
    for group, quality in ((begun, BEGUN), (maybe, BEGUN if term.keys else WHOLE)):
        for chat, hope in _strongest(sorted(group), quality).items():
            hopes[chat] = max(hope, hopes.get(chat, 0))
    chats = len(catalog.rows) if unknown >= fields & INDEXED else len(hopes)
    rarity = math.log(1.5 + len(catalog.rows) / (1 + chats))
    return Lookup(term, sure, maybe, unknown, sorted([*sure, *maybe]), hopes, rarity)


def _meeting(db: Connection, need: Need) -> set[int] | None:
    """None when the need rules no passage out."""
    met = set(search_lookup.with_all(db, need.keys)) if need.keys else None
    for prefix in need.prefixes:
        if met != set() and (ids := search_lookup.with_prefix(db, prefix, COMMON)) is not None:
            met = ids if met is None else met & ids
    return met


def _strongest(ordered: list[int], quality: float) -> dict[int, float]:
    firsts = {id_ >> CHAT_SHIFT: id_ for id_ in reversed(ordered)}
    return {chat: quality * weight(id_) for chat, id_ in firsts.items()}
