"""Ranking chats from the index alone: BM25 over whole chats and over turns, and the titles.

The index keeps no positions, so FTS5's own `bm25` cannot run on it. A word's frequency is here the
number of passages that hold it, which ranks as well and takes a third of the space.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from operator import attrgetter

from chattrail._archive import search_index
from chattrail._archive.chats import ChatRow
from chattrail._archive.search_passages import (
    Field,
    chat_of,
    field_of,
    is_dropped,
    is_title,
    section_of,
)
from chattrail._core.times import DAY
from chattrail._query.catalog import Catalog
from chattrail._search.lookup import look_up, per_revision
from chattrail._search.query import SearchQuery
from chattrail._search.terms import Term, ranking_words

# BM25's usual constants: how soon repeats stop counting, and how much length counts against.
_K1 = 1.2
_B = 0.75
_ONE_TURN = 2
"""The least length of a chat, in messages: a prompt that only got tool calls is no shorter."""
_USUAL_TURN = 1500
"""The mean size of a turn's compressed passages in real chats, in bytes."""
_TITLE_SHARE = 0.2
_SHORTLIST = 50
"""How many chats, the best by a rough score, have their text measured and their turns scored."""

_FIELD_WEIGHTS: dict[int, float] = {
    Field.TITLE: 3,
    Field.NOTE: 3,
    Field.PROMPT: 2,
    Field.REPLY: 1,
    Field.ERROR: 1,
}
_OTHER_FIELDS = 0.7
_SECOND_HAND = 0.4
"""The factor for a word's mere beginning, for a dropped turn, and for a subagent."""
_SYNONYM = 0.9
"""Just under 1, so that the word itself wins a tie."""
_FRESH_BONUS = 0.05
_HALF_FRESH = 30 * DAY


class _Frequencies:
    """BM25's term frequencies of one term in some chats. They are kept between keystrokes."""

    def __init__(
        self, catalog: Catalog, term: Term, fields: frozenset[Field], among: frozenset[int]
    ) -> None:
        self._lookup = lookup = look_up(catalog, term, fields)
        self._sections: dict[int, dict[int, float]] = {}
        self.passages = 0
        """How many passages hold it."""
        self.counts: dict[int, float] = {}
        """For each chat that holds it, how often."""
        self.titles: dict[int, float] = {}
        """Its frequency in the titles that hold it, which counts as 1."""
        for chat in (lookup.whole.keys() | lookup.begun.keys()) & among:
            whole, begun = lookup.whole.get(chat, ()), lookup.begun.get(chat, ())
            self.passages += max(len(whole), len(begun))
            self.counts[chat] = len(whole) + _SECOND_HAND * len(begun)
            if (whole and is_title(whole[0], chat)) or (begun and is_title(begun[0], chat)):
                self.titles[chat] = 1
        self.estimates = self.chats(_lengths_by_messages(catalog, among))
        """The frequencies as far as they can be told without measuring any chat's text."""

    def chats(self, lengths: Mapping[int, float]) -> dict[int, float]:
        """Return the frequency in each of the chats, given their lengths."""
        counts = self.counts
        return {at: _saturated(counts[at], lengths[at]) for at in counts.keys() & lengths.keys()}

    def sections(self, catalog: Catalog, top: int) -> dict[int, float]:
        """Return the frequency in each section of a chat and its subagents."""
        if top not in self._sections:
            shares = dict.fromkeys(self._lookup.begun.get(top, ()), _SECOND_HAND)
            for id_ in self._lookup.whole.get(top, ()):
                shares[id_] = 1 if chat_of(id_) == top else _SECOND_HAND
            weights: dict[int, float] = defaultdict(float)
            for id_, share in shares.items():
                weights[section_of(id_)] += share * passage_weight(id_)
            lengths = _section_lengths(catalog, top) if weights else {}
            self._sections[top] = {at: _saturated(one, lengths[at]) for at, one in weights.items()}
        return self._sections[top]


@per_revision
def _lengths_by_messages(catalog: Catalog, among: frozenset[int]) -> dict[int, float]:
    return _over_mean({chat: max(catalog.rows[chat].message_count, _ONE_TURN) for chat in among})


def _length_by_text(catalog: Catalog, top: int) -> float:
    """Return a chat's length in usual turns. A few bytes must not order two short chats."""
    return max(sum(_section_lengths(catalog, top).values()), 1)


def _measure_sections(catalog: Catalog, top: int) -> dict[int, float]:
    """Return the length of each section of a chat and its subagents, where 1 is usual."""
    lengths: dict[int, float] = defaultdict(float)
    for chat in catalog.family(top):
        for id_, size in search_index.passage_sizes(catalog.db, chat):
            lengths[section_of(id_)] += size / _USUAL_TURN
    return lengths


_frequencies = per_revision(_Frequencies)
_section_lengths = per_revision(_measure_sections, size=10 * _SHORTLIST)


class Ranking:
    """The chats that hold any of a query's words or their synonyms, scored."""

    def __init__(
        self, catalog: Catalog, query: SearchQuery, fields: frozenset[Field], among: frozenset[int]
    ) -> None:
        """Rarity is measured `among` the chats that are searched."""
        words, synonyms = query.ranking_words, query.synonyms
        self._catalog = catalog
        self._sections: dict[int, dict[int, float]] = {}
        self._words, self._synonyms = words, synonyms
        self._frequencies = {
            term: _frequencies(catalog, term, fields, among)
            for term in (*words, *synonyms.values())
        }
        messages = sum(map(attrgetter("message_count"), map(catalog.rows.__getitem__, among)))
        self.rarity = self._rarities(messages, lambda found: sum(one.passages for one in found))
        """For each term, its inverse frequency among messages."""
        self._rarity_in_chats = self._rarities(
            len(among), lambda found: len(set().union(*(one.counts for one in found)))
        )

        squares = {word: self.rarity[word] ** 2 for word in words if word not in query.symbols}
        self.shares = {word: one / sum(squares.values()) for word, one in squares.items()}
        """Each word's share of the query. Squaring, as in a cosine similarity, keeps a few
        ordinary words from making up for the one that names the subject."""

        self._titles = _scaled(self._chat_scores(attrgetter("titles")), _TITLE_SHARE)
        self.scores = _scaled(self._chat_scores(attrgetter("estimates")), 0.5)
        """For each chat, a rough score, until `best_first` has worked out those of the best."""
        for chat, score in self._titles.items():
            self.scores[chat] += score

    def best_first(self, eligible: Set[int] | None) -> list[int]:
        """Return the scored chats in order, or those of them that are eligible."""
        catalog, scores, now = self._catalog, self.scores, self._catalog.machine.now()
        chats = sorted(scores if eligible is None else scores.keys() & eligible, reverse=True)
        chats.sort(key=scores.__getitem__, reverse=True)
        best = chats[:_SHORTLIST]
        lengths = _over_mean({chat: _length_by_text(catalog, chat) for chat in best})
        whole = _scaled(self._chat_scores(lambda one: one.chats(lengths)), 0.5)
        turns = _scaled({chat: max(self.section_scores(chat).values()) for chat in best}, 0.5)
        for chat in best:
            score = whole[chat] + turns[chat] + self._titles.get(chat, 0)
            scores[chat] = score * _freshness(catalog.rows[chat], now)
        best.sort(key=lambda chat: (-scores[chat], catalog.rows[chat].id))
        return best + chats[_SHORTLIST:]

    def words_of(self, term: Term) -> list[Term]:
        """Return those of a term's words that this ranking scores."""
        return [word for word in ranking_words(term) if word in self.rarity]

    def synonyms_in(self, top: int) -> list[Term]:
        """Return the synonyms that a chat has in place of words that it lacks."""
        return [
            others
            for word, others in self._synonyms.items()
            if top in self._frequencies[others].counts and top not in self._frequencies[word].counts
        ]

    def section_scores(self, top: int) -> dict[int, float]:
        """Return the score of each section, of the chat or its subagents, that holds a term."""
        if top not in self._sections:
            scores = self._sections[top] = defaultdict(float)
            for term in *self._words, *self.synonyms_in(top):
                rarity = self.rarity[term]
                for section, one in self._frequencies[term].sections(self._catalog, top).items():
                    scores[section] += rarity * one
        return self._sections[top]

    def best_share(self, top: int) -> float:
        """Return the most of the query, from 0 to 1, that one section holds with the title."""
        in_title = 0.0
        sections: dict[int, float] = defaultdict(float)
        for word, weight in self.shares.items():
            if top in self._frequencies[word].titles:
                in_title += weight
            else:
                for section in self._frequencies[word].sections(self._catalog, top):
                    sections[section] += weight
        return in_title + max(sections.values(), default=0)

    def _rarities(
        self, total: int, holding: Callable[[list[_Frequencies]], int]
    ) -> dict[Term, float]:
        """Return each term's inverse frequency. Synonyms are as rare as they and their word."""
        found = self._frequencies
        return {word: _idf(holding([found[word]]), total) for word in self._words} | {
            others: _SYNONYM * _idf(holding([found[word], found[others]]), total)
            for word, others in self._synonyms.items()
        }

    def _chat_scores(self, of: Callable[[_Frequencies], dict[int, float]]) -> dict[int, float]:
        """Return each chat's BM25, given how to get a term's frequencies in chats."""
        scores: dict[int, float] = defaultdict(float)
        for word in self._words:
            rarity = self._rarity_in_chats[word]
            for chat, frequency in of(self._frequencies[word]).items():
                scores[chat] += rarity * frequency
        for word, others in self._synonyms.items():
            rarity, with_word = self._rarity_in_chats[others], self._frequencies[word].counts
            for chat, frequency in of(self._frequencies[others]).items():
                if chat not in with_word:
                    scores[chat] += rarity * frequency
        return scores


def passage_weight(passage_id: int) -> float:
    """Return how much a word in this passage counts."""
    weight = _FIELD_WEIGHTS.get(field_of(passage_id), _OTHER_FIELDS)
    return weight * _SECOND_HAND if is_dropped(passage_id) else weight


def _over_mean(lengths: dict[int, float]) -> dict[int, float]:
    mean = sum(lengths.values()) / (len(lengths) or 1)
    return {chat: length / mean for chat, length in lengths.items()}


def _scaled(scores: dict[int, float], top: float) -> dict[int, float]:
    """Return the scores in proportion, with `top` for the best."""
    factor = top / max(scores.values(), default=1)
    return {chat: score * factor for chat, score in scores.items()}


def _saturated(frequency: float, length: float) -> float:
    """Return BM25's term frequency, given a text's length in proportion to the mean."""
    return frequency / (frequency + _K1 * (1 - _B + _B * length))


def _idf(holding: int, total: int) -> float:
    return math.log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


def _freshness(row: ChatRow, now: int) -> float:
    """Return a factor that orders about equal matches by age."""
    age = max(now - (row.updated_at or row.created_at or 0), 0)
    return 1 + _FRESH_BONUS * _HALF_FRESH / (_HALF_FRESH + age)
