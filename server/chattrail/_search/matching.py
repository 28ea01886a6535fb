"""Finding the chats that match a query, most promising first, reading as little text as will do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from attrs import frozen

from chattrail._archive import search_index
from chattrail._archive.search_passages import (
    INDEXED,
    Field,
    Passage,
    chat_of,
    field_of,
    passages_of,
    split_chat,
)
from chattrail._core.cancel import check_cancelled
from chattrail._core.model import Role
from chattrail._query.catalog import Catalog
from chattrail._search import rank
from chattrail._search.lookup import Lookup, look_up
from chattrail._search.query import SearchQuery
from chattrail._search.terms import FoldedText, Term, word_term

TermMatches = dict[Lookup, dict[int, float]]
"""For each term, the passages that hold it, with the quality of each match."""

_MESSAGES_AT_ONCE = 512
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_MOST_VARIANT_READS = 60
_LONGEST_JOINED = 4


@frozen
class SearchPlan:
    """A query's terms, each with what the index knows about it."""

    wanted: tuple[Lookup, ...]
    """The terms that a chat must hold, rarest first."""
    optional: tuple[Lookup, ...]
    """Terms that raise the score of a chat that has them."""
    excluded: tuple[Lookup, ...]


class ChatReader:
    """Tests one chat and its subagents for terms, and keeps the passages that it has read."""

    def __init__(self, catalog: Catalog, top: int, variant_read_budget: Iterator[object]) -> None:
        """Each passage read for a variant spelling takes one item of the search's shared budget."""
        self.catalog = catalog
        self.top = top
        self.members = catalog.family(top)
        self._variant_read_budget = variant_read_budget
        self._read: dict[int, tuple[Passage, FoldedText]] = {}
        self._unindexed_ids: list[int] = []
        for member in sorted(catalog.unindexed.intersection(self.members)):
            for id_, passage in split_chat(catalog.chat(member), member).items():
                self._read[id_] = passage, FoldedText(passage.text)
                self._unindexed_ids.append(id_)

    def match(self, wanted: Sequence[Lookup], excluded: Sequence[Lookup]) -> TermMatches | None:
        """Return where the wanted terms are, or None if the chat does not match."""
        check_cancelled()
        matches: TermMatches = {}
        for lookup in wanted:
            matches[lookup] = self.passages_with(lookup)
            if not matches[lookup] and Field.OUTPUT not in lookup.unknown:
                return None
        if any(map(self.passages_with, excluded)):
            return None
        missing = [lookup for lookup in wanted if not matches[lookup]]
        unchecked_exclusions = [lookup for lookup in excluded if Field.OUTPUT in lookup.unknown]
        for id_, passage in self._outputs() if missing or unchecked_exclusions else ():
            text = FoldedText(passage.text)
            if any(lookup.term.is_in(text) for lookup in unchecked_exclusions):
                return None
            for lookup in [lookup for lookup in missing if lookup.term.is_in(text)]:
                missing.remove(lookup)
                matches[lookup] = {id_: rank.WHOLE}
                self._read[id_] = passage, text
            if not missing and not unchecked_exclusions:
                break
        return None if missing else matches

    def passages_with(self, lookup: Lookup) -> dict[int, float]:
        """Return the passages that the index is sure of, or else the first whose text matches."""
        ids = [id_ for member in self.members for id_ in lookup.ids_in(member)]
        if sure := {id_: lookup.sure[id_] for id_ in ids if id_ in lookup.sure}:
            return sure
        for id_ in self._worth_reading(lookup, ids):
            if lookup.term.is_in(self.passage(id_)[1]):
                return {id_: rank.PREFIX if lookup.term.keys else rank.WHOLE}
        return {}

    def passage(self, passage_id: int) -> tuple[Passage, FoldedText]:
        if passage_id not in self._read:
            passage = search_index.passage(self.catalog.db, passage_id)
            self._read[passage_id] = passage, FoldedText(passage.text)
        return self._read[passage_id]

    @cached_property
    def passage_ids(self) -> list[int]:
        db = self.catalog.db
        stored = [id_ for member in self.members for id_ in search_index.passage_ids(db, member)]
        return stored + self._unindexed_ids

    def _worth_reading(self, lookup: Lookup, maybe: list[int]) -> Iterable[int]:
        """Yield the passages whose text may hold the term, likeliest first."""
        if lookup.term.required and lookup.term.required.is_variant:
            yield from (id_ for id_, _ in zip(maybe, self._variant_read_budget, strict=False))
        else:
            yield from maybe
        yield from (id_ for id_ in self._unindexed_ids if field_of(id_) in lookup.fields)
        if lookup.unknown:
            yield from (id_ for id_ in self.passage_ids if field_of(id_) in lookup.unknown)

    def _outputs(self) -> Iterator[tuple[int, Passage]]:
        """Yield passages of tool output, made from the messages, since the index has none."""
        serial = 0
        for member in self.members:
            for start in range(0, self.catalog.rows[member].length, _MESSAGES_AT_ONCE):
                check_cancelled()
                messages = self.catalog.messages(member, start, start + _MESSAGES_AT_ONCE)
                for dropped in (False, True):
                    outputs = [
                        (position, _COLOUR.sub("", message.text))
                        for position, message in enumerate(messages, start)
                        if message.role is Role.TOOL and message.dropped == dropped
                    ]
                    for passage in passages_of(Field.OUTPUT, dropped, outputs):
                        serial += 1
                        yield passage.id(member, serial), passage


def plan_for(catalog: Catalog, query: SearchQuery, fields: frozenset[Field]) -> SearchPlan:
    """Look up each of the query's terms in these fields."""
    wanted = [look_up(catalog, term, fields) for term in query.terms]
    return SearchPlan(
        tuple(sorted(wanted, key=lambda lookup: -lookup.rarity)),
        tuple(look_up(catalog, term, fields & INDEXED) for term in _joined(query)),
        tuple(look_up(catalog, term, fields) for term in query.excluded),
    )


def matching(
    catalog: Catalog, plan: SearchPlan, among: Sequence[int]
) -> Iterator[tuple[ChatReader, TermMatches]]:
    """Yield the matching chats one by one, since confirming a chat may mean reading it."""
    variant_read_budget = iter(range(_MOST_VARIANT_READS))
    for top in _by_promise(catalog, plan, among) if plan.wanted else among:
        reader = ChatReader(catalog, top, variant_read_budget)
        if (matches := reader.match(plan.wanted, plan.excluded)) is not None:
            yield (
                reader,
                matches | {lookup: reader.passages_with(lookup) for lookup in plan.optional},
            )


def _joined(query: SearchQuery) -> list[Term]:
    """Return the words joined into one term, since `access token` may well mean accessToken."""
    names = [term.name or "" for term in query.terms]
    if not (1 < len(names) <= _LONGEST_JOINED and all(names)):
        return []
    joined = word_term("".join(names), prefix=True)
    return [joined] if joined and joined.name else []


def _by_promise(catalog: Catalog, plan: SearchPlan, among: Sequence[int]) -> list[int]:
    """Return the chats that may match, by the score that the index alone suggests."""
    subagents = [
        (number, catalog.top(number)) for number, row in catalog.rows.items() if row.parent
    ]
    unindexed = {catalog.top(number) for number in catalog.unindexed if number in catalog.rows}
    scores = dict.fromkeys(among, 0.0)
    for lookup in plan.wanted + plan.optional:
        best_scores, default_score = (
            _with_subagents(lookup.best_scores, subagents),
            lookup.default_score,
        )
        keep_all = default_score or lookup in plan.optional
        scores = {
            top: score + lookup.rarity * best_scores.get(top, default_score)
            for top, score in scores.items()
            if keep_all or top in best_scores or top in unindexed
        }
    for top in _together(plan.wanted) & scores.keys():
        scores[top] *= rank.TOGETHER
    now, rows = catalog.machine.now(), catalog.rows
    return sorted(scores, key=lambda top: -scores[top] * rank.recency_boost(rows[top], now))


def _with_subagents(
    best_scores: dict[int, float], subagents: list[tuple[int, int]]
) -> dict[int, float]:
    """Return the scores with each subagent's credited to its top-level chat."""
    merged = dict(best_scores)
    for number, top in subagents:
        if number in best_scores:
            merged[top] = max(merged.get(top, 0), rank.SUBAGENT * best_scores[number])
    return merged


def _together(lookups: Sequence[Lookup]) -> set[int]:
    """Return the chats with one passage that may hold every term."""
    if len(lookups) < 2:
        return set()
    shared = set(lookups[0].ids).intersection(*(lookup.ids for lookup in lookups[1:]))
    return {chat_of(id_) for id_ in shared}
