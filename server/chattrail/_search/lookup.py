"""Looking one term up in the search index, and scoring chats for it before any text is read."""

import math
from bisect import bisect_left, bisect_right
from sqlite3 import Connection

from attrs import frozen

from chattrail._archive import search_index
from chattrail._archive.search_passages import (
    INDEXED,
    Field,
    chat_of,
    field_of,
    id_range,
    is_dropped,
)
from chattrail._query.catalog import Catalog
from chattrail._search.terms import RequiredKeys, Term

COMMON = 8000
"""A prefix with this many postings is quicker to find in a chat's text than in the index."""
_REMEMBERED = 24

# The quality of a match: a whole word, the start of a longer one, or one that only text can show.
WHOLE = 1.0
PREFIX = 0.6
_UNCONFIRMED = 0.3
SUBAGENT = 0.4
"""The factor for a match in a subagent, whose title and prompt are not the user's words."""
_FIELD_WEIGHTS: dict[int, float] = {
    Field.TITLE: 5.0,
    Field.PROMPT: 3.5,
    Field.REPLY: 1.6,
    Field.ATTACHMENT: 1.5,
    Field.PATH: 1.4,
    Field.COMMAND: 1.3,
    Field.CODE: 1.2,
    Field.THINKING: 0.8,
    Field.OUTPUT: 0.5,
}
_DROPPED_SHARE = 0.3


@frozen(eq=False)
class Lookup:
    term: Term
    fields: frozenset[Field]
    sure: dict[int, float]
    """The passages that certainly hold the term, each with the quality of its match."""
    unknown: frozenset[Field]
    """The fields in which the term may be even where the index does not show it."""
    ids: list[int]
    """Those of `sure` and the passages that may hold the term, in ascending order."""
    best_scores: dict[int, float]
    """For each chat of `ids`, the score of its most promising passage."""
    rarity: float

    def ids_in(self, chat: int) -> list[int]:
        first, last = id_range(chat)
        return self.ids[bisect_left(self.ids, first) : bisect_right(self.ids, last)]

    @property
    def default_score(self) -> float:
        """The score to expect of a chat that the index did not return."""
        return _UNCONFIRMED if self.unknown else 0


def weight(passage_id: int) -> float:
    """Return how much a match in this passage counts."""
    return _FIELD_WEIGHTS[field_of(passage_id)] * (_DROPPED_SHARE if is_dropped(passage_id) else 1)


# Each keystroke asks again about every word before the last.
_recent: dict[object, Lookup] = {}


def look_up(catalog: Catalog, term: Term, fields: frozenset[Field]) -> Lookup:
    """Return what the index knows about the term in these fields, cached between keystrokes."""
    key = (catalog.revision, len(catalog.rows), len(catalog.unindexed), term, fields)
    lookup = _recent.pop(key, None) or _ask(catalog, term, fields)
    _recent[key] = lookup
    for old in list(_recent)[:-_REMEMBERED]:
        _recent.pop(old, None)
    return lookup


def _ask(catalog: Catalog, term: Term, fields: frozenset[Field]) -> Lookup:
    db, unknown = catalog.db, fields - INDEXED
    whole = search_index.with_any(db, term.keys) if term.keys else []
    begun: set[int] = set()
    for prefix in term.prefixes:
        ids = None if len(whole) > COMMON // 2 else search_index.with_prefix(db, prefix, COMMON)
        if ids is None:
            unknown = fields
        begun.update(search_index.leads_with_prefix(db, prefix) if ids is None else ids)
    maybe = _with_required_keys(db, term.required) if term.required else set()
    if maybe is None:
        maybe, unknown = set(), fields
    if not fields >= INDEXED:
        whole = [id_ for id_ in whole if field_of(id_) in fields]
        begun, maybe = ({id_ for id_ in ids if field_of(id_) in fields} for ids in (begun, maybe))

    begun.difference_update(whole)
    sure = dict.fromkeys(whole, WHOLE) | dict.fromkeys(begun, PREFIX)
    maybe.difference_update(sure)
    best_scores = _best_scores(whole, WHOLE)
    for group, quality in ((begun, PREFIX), (maybe, PREFIX if term.keys else WHOLE)):
        for chat, score in _best_scores(sorted(group), quality).items():
            best_scores[chat] = max(score, best_scores.get(chat, 0))
    chats = len(catalog.rows) if unknown >= fields & INDEXED else len(best_scores)
    rarity = math.log(1.5 + len(catalog.rows) / (1 + chats))
    return Lookup(term, fields, sure, unknown, sorted([*sure, *maybe]), best_scores, rarity)


def _with_required_keys(db: Connection, required: RequiredKeys) -> set[int] | None:
    """Return the passages that have all the keys, or None if the keys rule no passage out."""
    met = set(search_index.with_all(db, required.keys)) if required.keys else None
    for prefix in required.prefixes:
        if met != set() and (ids := search_index.with_prefix(db, prefix, COMMON)) is not None:
            met = ids if met is None else met & ids
    return met


def _best_scores(ordered: list[int], quality: float) -> dict[int, float]:
    """Return each chat's best score among ascending ids, whose first is its weightiest."""
    firsts = {chat_of(id_): id_ for id_ in reversed(ordered)}
    return {chat: quality * weight(id_) for chat, id_ in firsts.items()}
