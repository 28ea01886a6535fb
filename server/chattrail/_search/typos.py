"""Guessing the word that was meant, from the words that the chats hold."""

import difflib
import string
from sqlite3 import Connection

from chattrail._archive import search_lookup

_SHORTEST = 4
_HEAD = 3
_TWO_SLIPS_FROM = 7


def meant(db: Connection, word: str) -> str | None:
    """The commonest word one slip away or, for a long word, the most alike."""
    if len(word) < _SHORTEST or not word.isalpha():
        return None
    slips = _slips(word)
    head = word[:_HEAD]
    # Words that begin alike are one range of the index. The few others are asked for by name.
    alike = search_lookup.keys_with_prefix(db, head, range(len(word) - 2, len(word) + 3))
    near = {key: count for key, count in alike.items() if key in slips}
    near |= search_lookup.keys_among(db, sorted(s for s in slips if not s.startswith(head)))
    near.pop(word, None)
    if near:
        return max(near, key=lambda key: (sorted(key) == sorted(word), near[key]))
    if len(word) < _TWO_SLIPS_FROM:
        return None
    return next(iter(difflib.get_close_matches(word, alike.keys() - {word}, 1, 0.75)), None)


def _slips(word: str) -> set[str]:
    """With one letter left out, added, replaced, or swapped with the next."""
    letters = {*(string.ascii_lowercase if word.isascii() else word), ""}
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    swapped = {left + right[1::-1] + right[2:] for left, right in splits}
    return swapped | {
        left + letter + rest
        for left, right in splits
        for rest in (right, right[1:])
        for letter in letters
    }
