"""Correcting the words of a query that no chat holds."""

import difflib
import string
from sqlite3 import Connection

from chattrail._archive import search_index
from chattrail._archive.search_passages import INDEXED
from chattrail._query.catalog import Catalog
from chattrail._search.language import STOP_WORDS
from chattrail._search.lookup import look_up
from chattrail._search.query import SearchQuery

_SHORTEST_CORRECTED = 4
_HEAD = 3
_TWO_TYPOS_FROM = 7


def corrected(catalog: Catalog, query: SearchQuery) -> str | None:
    """Return the query with each word that no chat holds replaced, or None if that cannot be."""
    text = query.text
    for word in reversed(query.words):
        name = word.term.name
        if not name or name in STOP_WORDS or not look_up(catalog, word.term, INDEXED).is_absent:
            continue
        if meant := _nearest_word(catalog.db, name):
            text = text[: word.start] + meant + text[word.end :]
    return text if text != query.text else None


def _nearest_word(db: Connection, word: str) -> str | None:
    """Return the commonest word one typo away or, for a long word, the most similar one."""
    if len(word) < _SHORTEST_CORRECTED or not word.isalpha():
        return None
    variants = _one_typo_away(word)
    head = word[:_HEAD]
    # Words that begin alike are one range of the index. The few others are asked for by name.
    alike = search_index.keys_with_prefix(db, head, range(len(word) - 2, len(word) + 3))
    near = {key: count for key, count in alike.items() if key in variants}
    near |= search_index.keys_among(db, sorted(s for s in variants if not s.startswith(head)))
    near.pop(word, None)
    if near:
        return max(near, key=lambda key: (sorted(key) == sorted(word), near[key]))
    if len(word) < _TWO_TYPOS_FROM:
        return None
    return next(iter(difflib.get_close_matches(word, alike.keys() - {word}, 1, 0.75)), None)


def _one_typo_away(word: str) -> set[str]:
    """Return the word with one letter left out, added, replaced, or swapped with the next."""
    letters = {*(string.ascii_lowercase if word.isascii() else word), ""}
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    swapped = {left + right[1::-1] + right[2:] for left, right in splits}
    return swapped | {
        left + letter + rest
        for left, right in splits
        for rest in (right, right[1:])
        for letter in letters
    }
