"""Ranking chats from the index alone: BM25 over whole chats and over turns, and the titles.

The index keeps no positions, so FTS5's own `bm25` cannot run on it. A word's frequency is here the
weight of the passages that hold it, which ranks as well and takes a third of the space.
"""

import math
from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import groupby
from operator import attrgetter

from attrs import frozen

from chattrail._archive.chats import ChatRow
from chattrail._archive.search_passages import Field, chat_of, field_of, is_dropped, section_of
from chattrail._core.times import DAY
from chattrail._query.catalog import Catalog
from chattrail._search.cache import per_revision
from chattrail._search.lookup import look_up
from chattrail._search.terms import Term

# BM25's usual constants: how soon repeats stop counting, and how much length counts against.
_K1 = 1.2
_B = 0.75
_TITLE_SHARE = 0.2

_FIELD_WEIGHTS: dict[int, float] = {Field.TITLE: 3, Field.PROMPT: 2, Field.REPLY: 1, Field.ERROR: 1}
_OTHER_FIELDS = 0.7
_SECOND_HAND = 0.4
"""The factor for a word's mere beginning, for a dropped turn, and for a subagent."""
_FRESH_BONUS = 0.05
_HALF_FRESH = 30 * DAY


@frozen
class _Occurrences:
    """Where one word is, by top-level chat."""

    frequency: dict[int, float]
    sections: dict[int, dict[int, float]]
    """For each section that holds the word, its saturated frequency."""
    titles: set[int]


@frozen
class Ranking:
    scores: dict[int, float]
    """For each chat that holds any of the words, a score of up to about 1."""
    sections: dict[int, dict[int, float]]
    """For each of those chats, the score of each section that holds any."""
    rarity: dict[Term, float]
    """For each word, its inverse frequency among turns."""


def rank(
    catalog: Catalog, words: Sequence[Term], fields: frozenset[Field], among: Set[int]
) -> Ranking:
    """Score the chats that hold any of the words. Rarity is measured among these chats."""
    rows = catalog.rows
    messages = sum(map(attrgetter("message_count"), map(rows.__getitem__, among))) or 1
    mean_length = messages / max(len(among), 1)
    whole: dict[int, float] = defaultdict(float)
    titles: dict[int, float] = defaultdict(float)
    sections: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    rarity = {}
    for word in words:
        found = _occurrences(catalog, word, fields)
        chats = found.frequency.keys() & among
        in_chats = _idf(len(chats), len(among))
        turns = sum(len(found.sections[chat]) for chat in chats)
        in_turns = rarity[word] = _idf(turns, max(messages // 2, turns))
        for chat in chats:
            length = rows[chat].message_count / mean_length
            whole[chat] += in_chats * _saturated(found.frequency[chat], length)
            scores = sections[chat]
            for section, frequency in found.sections[chat].items():
                scores[section] += in_turns * frequency
        for chat in found.titles & chats:
            titles[chat] += in_chats

    best_turns = {chat: max(scores.values()) for chat, scores in sections.items()}
    top_whole, top_turn, top_title = (
        max(scores.values(), default=1) for scores in (whole, best_turns, titles)
    )
    now = catalog.machine.now()
    totals = {
        chat: _freshness(rows[chat], now)
        * (
            (score / top_whole + best_turns[chat] / top_turn) / 2
            + _TITLE_SHARE * titles.get(chat, 0) / top_title
        )
        for chat, score in whole.items()
    }
    return Ranking(totals, dict(sections), rarity)


def passage_weight(passage_id: int) -> float:
    """Return how much a word in this passage counts."""
    weight = _FIELD_WEIGHTS.get(field_of(passage_id), _OTHER_FIELDS)
    return weight * _SECOND_HAND if is_dropped(passage_id) else weight


@per_revision
def _occurrences(catalog: Catalog, word: Term, fields: frozenset[Field]) -> _Occurrences:
    lookup = look_up(catalog, word, fields)
    whole = set(lookup.whole)
    found = _Occurrences(defaultdict(float), defaultdict(dict), set())
    for chat, ids in groupby(lookup.sure, chat_of):
        if (row := catalog.rows.get(chat)) is None:
            continue
        top, share = (chat, 1) if row.parent is None else (catalog.top(chat), _SECOND_HAND)
        weights: dict[int, float] = defaultdict(float)
        for id_ in ids:
            weights[section_of(id_)] += passage_weight(id_) * (1 if id_ in whole else _SECOND_HAND)
            if field_of(id_) == Field.TITLE and chat == top:
                found.titles.add(top)
        found.frequency[top] += share * sum(weights.values())
        found.sections[top] |= {key: _saturated(share * one) for key, one in weights.items()}
    return found


def _idf(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def _saturated(frequency: float, relative_length: float = 1) -> float:
    return frequency / (frequency + _K1 * (1 - _B + _B * relative_length))


def _freshness(row: ChatRow, now: int) -> float:
    """Return a factor that orders about equal matches by age."""
    age = max(now - (row.updated_at or row.created_at or 0), 0)
    return 1 + _FRESH_BONUS * _HALF_FRESH / (_HALF_FRESH + age)
