"""Ranking chats from the index alone: BM25 over whole chats and over turns, and the titles.

The index keeps no positions, so FTS5's own `bm25` cannot run on it. A word's frequency is here the
number of passages that hold it, which ranks as well and takes a third of the space.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from operator import attrgetter

from chattrail._archive import search_index
from chattrail._archive.chats import ChatRow
from chattrail._archive.search_passages import (
    Field,
    chat_of,
    chats_of,
    field_of,
    is_dropped,
    section_of,
    titles_among,
)
from chattrail._core.times import DAY
from chattrail._query.catalog import Catalog
from chattrail._search.lookup import ids_in, look_up, per_revision
from chattrail._search.terms import Term

# BM25's usual constants: how soon repeats stop counting, and how much length counts against.
_K1 = 1.2
_B = 0.75
_ONE_TURN = 2
"""The least length of a chat, in messages: a prompt that only got tool calls is no shorter."""
_USUAL_TURN = 1500
"""The mean size of a turn's compressed passages in real chats, in bytes."""
_TITLE_SHARE = 0.2
_SHORTLIST = 50
"""How many of the chats that are best as a whole have their turns scored too."""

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
_FRESH_BONUS = 0.05
_HALF_FRESH = 30 * DAY


class _WordCounts:
    """How often each top-level chat holds one word. It is kept between keystrokes."""

    def __init__(self, catalog: Catalog, word: Term, fields: frozenset[Field]) -> None:
        self._lookup = lookup = look_up(catalog, word, fields)
        self._sections: dict[int, dict[int, float]] = {}
        self.titles = set(chats_of(titles_among(lookup.sure)))
        self.passages = passages = Counter(chats_of(lookup.sure))
        """For each chat that holds it, in how many passages."""
        self.saturated: dict[int, float] = {}
        """For each of those, BM25's term frequency."""

        rows, whole = catalog.rows, Counter(chats_of(lookup.whole))
        for chat in [one for one in passages if one not in rows or rows[one].parent is not None]:
            count = passages.pop(chat)
            if chat in rows:
                passages[catalog.top(chat)] += count
        mean_length = _message_count(catalog, rows.keys()) / max(len(rows), 1) or 1
        for chat, count in passages.items():
            frequency = _SECOND_HAND * count + (1 - _SECOND_HAND) * whole.get(chat, 0)
            length = max(rows[chat].message_count, _ONE_TURN) / mean_length
            self.saturated[chat] = _saturated(frequency, length)

    def sections(self, catalog: Catalog, top: int) -> dict[int, float]:
        """Return BM25's term frequency in each section of a chat and its subagents."""
        if top not in self._sections:
            family = catalog.family(top)
            whole = set(ids_in(self._lookup.whole, family))
            weights: dict[int, float] = defaultdict(float)
            for id_ in ids_in(self._lookup.sure, family):
                share = 1 if id_ in whole and chat_of(id_) == top else _SECOND_HAND
                weights[section_of(id_)] += share * passage_weight(id_)
            lengths = _section_lengths(catalog, top) if weights else {}
            self._sections[top] = {at: _saturated(one, lengths[at]) for at, one in weights.items()}
        return self._sections[top]


def _measure_sections(catalog: Catalog, top: int) -> dict[int, float]:
    """Return the length of each section of a chat and its subagents, where 1 is usual."""
    lengths: dict[int, float] = defaultdict(float)
    for chat in catalog.family(top):
        for id_, size in search_index.passage_sizes(catalog.db, chat):
            lengths[section_of(id_)] += size / _USUAL_TURN
    return lengths


_word_counts = per_revision(_WordCounts)
_section_lengths = per_revision(_measure_sections, size=10 * _SHORTLIST)


class Ranking:
    """The chats that hold any of a query's words, scored."""

    def __init__(
        self, catalog: Catalog, words: Sequence[Term], fields: frozenset[Field], among: Set[int]
    ) -> None:
        """Rarity is measured `among` the chats that are searched."""
        self._catalog = catalog
        self._counts = {word: _word_counts(catalog, word, fields) for word in words}
        self.rarity: dict[Term, float] = {}
        """For each word, its inverse frequency among messages."""

        messages = _message_count(catalog, among)
        whole: dict[int, float] = defaultdict(float)
        titles: dict[int, float] = defaultdict(float)
        for word, counts in self._counts.items():
            chats = counts.saturated.keys() & among
            passages = sum(map(counts.passages.__getitem__, chats))
            self.rarity[word] = _idf(passages, max(messages, passages))
            in_chats, saturated = _idf(len(chats), len(among)), counts.saturated
            for chat in chats:
                whole[chat] += in_chats * saturated[chat]
            for chat in counts.titles & chats:
                titles[chat] += in_chats

        self.scores = _scaled(whole, 0.5)
        """For each chat, a score of up to about 1 once `best_first` has added its best turn's."""
        for chat, score in _scaled(titles, _TITLE_SHARE).items():
            self.scores[chat] += score

    def best_first(self, eligible: Set[int] | None) -> list[int]:
        """Return the scored chats in order, or those of them that are eligible."""
        scores, rows, now = self.scores, self._catalog.rows, self._catalog.machine.now()
        chats = sorted(scores if eligible is None else scores.keys() & eligible, reverse=True)
        chats.sort(key=scores.__getitem__, reverse=True)
        turns = {chat: max(self.section_scores(chat).values()) for chat in chats[:_SHORTLIST]}
        for chat, score in _scaled(turns, 0.5).items():
            scores[chat] = (scores[chat] + score) * _freshness(rows[chat], now)
        chats[:_SHORTLIST] = sorted(turns, key=lambda chat: (-scores[chat], rows[chat].id))
        return chats

    def section_scores(self, top: int) -> dict[int, float]:
        """Return the score of each section, of the chat or its subagents, that holds a word."""
        scores: dict[int, float] = defaultdict(float)
        for word, counts in self._counts.items():
            rarity = self.rarity[word]
            for section, frequency in counts.sections(self._catalog, top).items():
                scores[section] += rarity * frequency
        return scores


def passage_weight(passage_id: int) -> float:
    """Return how much a word in this passage counts."""
    weight = _FIELD_WEIGHTS.get(field_of(passage_id), _OTHER_FIELDS)
    return weight * _SECOND_HAND if is_dropped(passage_id) else weight


def _message_count(catalog: Catalog, chats: Set[int]) -> int:
    return sum(map(attrgetter("message_count"), map(catalog.rows.__getitem__, chats)))


def _scaled(scores: dict[int, float], top: float) -> dict[int, float]:
    """Return the scores in proportion, with `top` for the best."""
    factor = top / max(scores.values(), default=1)
    return {chat: score * factor for chat, score in scores.items()}


def _saturated(frequency: float, length: float) -> float:
    """Return BM25's term frequency, given a text's length in proportion to the mean."""
    return frequency / (frequency + _K1 * (1 - _B + _B * length))


def _idf(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def _freshness(row: ChatRow, now: int) -> float:
    """Return a factor that orders about equal matches by age."""
    age = max(now - (row.updated_at or row.created_at or 0), 0)
    return 1 + _FRESH_BONUS * _HALF_FRESH / (_HALF_FRESH + age)
