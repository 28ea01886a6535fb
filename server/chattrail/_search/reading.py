"""Confirming that a chat matches, by reading as little of its text as will do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from chattrail._archive import search_lookup
from chattrail._archive.search_index import Field, Passage, field_of
from chattrail._core.cancel import check_cancelled
from chattrail._core.model import Role
from chattrail._query.catalog import Catalog
from chattrail._search.indexing import passages_of
from chattrail._search.lookup import Lookup
from chattrail._search.rank import BEGUN, WHOLE
from chattrail._search.terms import Text

Evidence = dict[Lookup, dict[int, float]]
"""For each term, passages that hold it and how well."""

_MESSAGES_AT_ONCE = 512
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Reading:
    """One chat with its subagents, and the passages of them that were read so far."""

    def __init__(self, catalog: Catalog, top: int, remote_chances: Iterator[object]) -> None:
        """Reading for a remote spelling takes one of `remote_chances`, which a search shares."""
        self.catalog = catalog
        self.top = top
        self.members = catalog.family(top)
        self._remote_chances = remote_chances
        self._read: dict[int, tuple[Passage, Text]] = {}

    def evidence(self, wanted: Sequence[Lookup], excluded: Sequence[Lookup]) -> Evidence | None:
        """None unless it holds every wanted term and no excluded one."""
        check_cancelled()
        evidence: Evidence = {}
        for lookup in wanted:
            evidence[lookup] = self.holding(lookup)
            if not evidence[lookup] and Field.OUTPUT not in lookup.unknown:
                return None
        if any(map(self.holding, excluded)):
            return None
        missing = [lookup for lookup in wanted if not evidence[lookup]]
        feared = [lookup for lookup in excluded if Field.OUTPUT in lookup.unknown]
        for id_, passage in self._outputs() if missing or feared else ():
            text = Text(passage.text)
            if any(lookup.term.is_in(text) for lookup in feared):
                return None
            for lookup in [lookup for lookup in missing if lookup.term.is_in(text)]:
                missing.remove(lookup)
                evidence[lookup] = {id_: WHOLE}
                self._read[id_] = passage, text
            if not missing and not feared:
                break
        return None if missing else evidence

    def holding(self, lookup: Lookup) -> dict[int, float]:
        """The passages that the index vouches for, or else the first whose text holds the term."""
        ids = [id_ for member in self.members for id_ in lookup.ids_in(member)]
        if sure := {id_: lookup.sure[id_] for id_ in ids if id_ in lookup.sure}:
            return sure
        for id_ in self._worth_reading(lookup, ids):
            if lookup.term.is_in(self.passage(id_)[1]):
                return {id_: BEGUN if lookup.term.keys else WHOLE}
        return {}

    def passage(self, passage_id: int) -> tuple[Passage, Text]:
        if passage_id not in self._read:
            passage = search_lookup.passage(self.catalog.db, passage_id)
            self._read[passage_id] = passage, Text(passage.text)
        return self._read[passage_id]

    @cached_property
    def passage_ids(self) -> list[int]:
        db = self.catalog.db
        return [id_ for member in self.members for id_ in search_lookup.passage_ids(db, member)]

    def _worth_reading(self, lookup: Lookup, maybe: list[int]) -> Iterable[int]:
        if lookup.term.need and lookup.term.need.remote:
            yield from (id_ for id_, _ in zip(maybe, self._remote_chances, strict=False))
        else:
            yield from maybe
        if lookup.unknown:
            yield from (id_ for id_ in self.passage_ids if field_of(id_) in lookup.unknown)

    def _outputs(self) -> Iterator[tuple[int, Passage]]:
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
