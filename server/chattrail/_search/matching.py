"""Finding the chats that match a query, most promising first, reading as little text as will do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from chattrail._archive import search_index, search_passages
from chattrail._archive.chats import ChatRow
from chattrail._archive.search_passages import INDEXED, Field, Passage, chat_of, field_of
from chattrail._core.cancel import check_cancelled
from chattrail._core.model import Role
from chattrail._core.times import DAY
from chattrail._query.catalog import Catalog
from chattrail._search.lookup import PREFIX, SUBAGENT, WHOLE, Lookup, look_up
from chattrail._search.query import SearchQuery
from chattrail._search.terms import FoldedText, Term, word_term

TermMatches = dict[Lookup, dict[int, float]]
"""For each term, the passages that hold it, with the quality of each match."""

_MESSAGES_AT_ONCE = 512
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_MOST_VARIANT_READS = 60
_LONGEST_JOINED = 4
_ONE_PASSAGE_BOOST = 1.4
_FRESH_BONUS = 0.15
_HALF_FRESH = 30 * DAY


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
            for id_, passage in search_passages.split_chat(catalog.chat(member), member).items():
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
                matches[lookup] = {id_: WHOLE}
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
                return {id_: PREFIX if lookup.term.keys else WHOLE}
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
                    for passage in search_passages.passages_of(Field.OUTPUT, dropped, outputs):
                        serial += 1
                        yield passage.id(member, serial), passage


def matching(
    catalog: Catalog, query: SearchQuery, fields: frozenset[Field], among: Sequence[int]
) -> Iterator[tuple[ChatReader, TermMatches]]:
    """Yield the matching chats one by one, since confirming a chat may mean reading it."""
    wanted = [look_up(catalog, term, fields) for term in query.terms]
    wanted.sort(key=lambda lookup: -lookup.rarity)
    optional = [look_up(catalog, term, fields & INDEXED) for term in _joined(query)]
    excluded = [look_up(catalog, term, fields) for term in query.excluded]
    variant_read_budget = iter(range(_MOST_VARIANT_READS))
    for top in _by_promise(catalog, wanted, optional, among) if wanted else among:
        reader = ChatReader(catalog, top, variant_read_budget)
        if (matches := reader.match(wanted, excluded)) is not None:
            yield reader, matches | {lookup: reader.passages_with(lookup) for lookup in optional}


def recency_boost(row: ChatRow, now: int) -> float:
    """Return a factor that orders equal matches by age, too small to lift a reply over a prompt."""
    age = max(now - (row.updated_at or row.created_at or 0), 0)
    return 1 + _FRESH_BONUS * _HALF_FRESH / (_HALF_FRESH + age)


def _joined(query: SearchQuery) -> list[Term]:
    """Return the words joined into one term, since `access token` may well mean accessToken."""
    names = [term.name or "" for term in query.terms]
    if not (1 < len(names) <= _LONGEST_JOINED and all(names)):
        return []
    joined = word_term("".join(names), prefix=True)
    return [joined] if joined and joined.name else []


def _by_promise(
    catalog: Catalog, wanted: list[Lookup], optional: list[Lookup], among: Sequence[int]
) -> list[int]:
    """Return the chats that may match, by the score that the index alone suggests."""
    now, rows = catalog.machine.now(), catalog.rows
    subagents = {number: catalog.top(number) for number, row in rows.items() if row.parent}
    unindexed = {catalog.top(number) for number in catalog.unindexed if number in rows}
    scores = dict.fromkeys(among, 0.0)
    for lookup in wanted + optional:
        best, default = dict(lookup.best_scores), lookup.default_score
        for number, top in subagents.items():
            if number in best:
                best[top] = max(best.get(top, 0), SUBAGENT * best[number])
        keep_all = default or lookup in optional
        scores = {
            top: score + lookup.rarity * best.get(top, default)
            for top, score in scores.items()
            if keep_all or top in best or top in unindexed
        }
    if len(wanted) > 1:
        with_all = set(wanted[0].ids).intersection(*(lookup.ids for lookup in wanted[1:]))
        for top in scores.keys() & map(chat_of, with_all):
            scores[top] *= _ONE_PASSAGE_BOOST
    return sorted(scores, key=lambda top: -scores[top] * recency_boost(rows[top], now))
