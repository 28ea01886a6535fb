"""Telling whether one chat holds a term, reading its text where the index cannot say."""

from collections.abc import Iterator
from functools import cached_property

from chattrail._archive import search_index, search_passages
from chattrail._archive.search_passages import Field, Passage, field_of
from chattrail._archive.tail import Tail
from chattrail._core.cancel import check_cancelled
from chattrail._query.catalog import Catalog
from chattrail._search.lookup import look_up
from chattrail._search.terms import FoldedText, Term


class ChatReader:
    """Looks for terms in one chat and its subagents, and keeps what it has read."""

    def __init__(self, catalog: Catalog, top: int, fields: frozenset[Field]) -> None:
        self.catalog = catalog
        self.top = top
        self._fields = fields
        self._members = catalog.family(top)
        self._indexed: dict[Term, list[int]] = {}
        self._found: dict[Term, list[int]] = {}
        self._texts: dict[int, FoldedText] = {}
        self._passages: dict[int, Passage] = {}
        for member in sorted(catalog.unindexed.intersection(self._members)):
            self._passages |= search_passages.split_chat(Tail(catalog.chat(member)), member)
        self._unindexed_ids = list(self._passages)

    def passages_with(self, term: Term) -> list[int]:
        """Return the passages that the index is sure of, or else the first whose text matches."""
        if term not in self._found:
            check_cancelled()
            read = (id_ for id_ in self._worth_reading(term) if term.is_in(self.text(id_)))
            self._found[term] = self.indexed_with(term) or [*filter(None, [next(read, None)])]
        return self._found[term]

    def indexed_with(self, term: Term) -> list[int]:
        """Return the passages that the index is sure of."""
        if term not in self._indexed:
            self._indexed[term] = look_up(self.catalog, term, self._fields).sure(self.top)
        return self._indexed[term]

    def passage(self, passage_id: int) -> Passage:
        if passage_id not in self._passages:
            self._passages[passage_id] = search_index.passage(self.catalog.db, passage_id)
        return self._passages[passage_id]

    def text(self, passage_id: int) -> FoldedText:
        if passage_id not in self._texts:
            self._texts[passage_id] = FoldedText(self.passage(passage_id).text)
        return self._texts[passage_id]

    def passages_in(self, fields: frozenset[Field]) -> Iterator[int]:
        """Yield the passages of these fields, reading each."""
        for member in self._members:
            for id_, passage in search_index.passages(self.catalog.db, member, fields):
                self._passages[id_] = passage
                yield id_
        yield from (id_ for id_ in self._unindexed_ids if field_of(id_) in fields)

    def _worth_reading(self, term: Term) -> Iterator[int]:
        lookup = look_up(self.catalog, term, self._fields)
        yield from lookup.maybe.get(self.top, ())
        yield from (id_ for id_ in self._unindexed_ids if field_of(id_) in self._fields)
        if lookup.unknown:
            yield from self.passages_in(lookup.unknown)
        if Field.OUTPUT in lookup.unknown:
            yield from self._output_ids

    @cached_property
    def _output_ids(self) -> list[int]:
        outputs: dict[int, Passage] = {}
        for member in self._members:
            check_cancelled()
            outputs |= search_passages.outputs(Tail(self.catalog.chat(member)), member)
        self._passages |= outputs
        return list(outputs)
