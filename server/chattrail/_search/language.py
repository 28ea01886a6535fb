"""What search knows about languages: stop words, and the forms and synonyms of an English word."""

import re
import sqlite3
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
        a about after again all also am an and any are aren as at be because been before being both
        but by can could couldn d did didn do does doesn doing don during each for from had has hasn
        have haven having he her here him his how i if in into is isn it its just ll m me more most
        my no nor not now of on only or other our out over own re s same she should shouldn so some
        such t than that the their them then there these they this those through to too under until
        up us ve very was wasn we were weren what when where which while who why will with won would
        wouldn you your
        """,
    )
)
CHINESE_STOP_WORDS = re.compile("为什么|什么|怎么|如何|哪[个里些]?|[这那]个|我们?|[的了吗呢吧]")

_SHORTEST_STEMMED = 3
_ENDINGS = (
    *("", "e", "s", "es", "ed", "ing", "y", "ies", "ied", "ying", "ly", "er", "ers"),
    *("ion", "ions", "ation", "ations", "ment", "ments", "al", "ive", "able", "ity"),
)


@lru_cache(maxsize=1024)
def word_forms(word: str) -> tuple[str, ...]:
    """Return the spellings that share a word's stem: for `retries`, also retry and retrying.

    The index is not stemmed itself, because a half-typed word is no prefix of a stem.
    """
    if len(word) < _SHORTEST_STEMMED or not (word.isascii() and word.isalpha()):
        return (word,)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE forms USING fts5(form, tokenize='porter ascii')")
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(forms, row)")
        db.execute("INSERT INTO forms VALUES (?)", (word,))
        (stem,) = db.execute("SELECT term FROM stems").fetchone()
        if len(stem) < _SHORTEST_STEMMED:
            # The stem of `use` and `using` is another word.
            return tuple({word: None, **dict.fromkeys(stem + end for end in ("e", "ed", "ing"))})
        bases = (stem, stem[:-1], stem + stem[-1])
        guesses = {base + ending for base in bases for ending in _ENDINGS} - {word}
        db.executemany("INSERT INTO forms VALUES (?)", zip(sorted(guesses)))
        return tuple(form for (form,) in db.execute("SELECT form FROM forms(?)", (f'"{word}"',)))


def singulars(word: str) -> list[str]:
    """Return the singulars of a plural, where they are long enough to serve as prefixes."""
    return [
        form
        for form in word_forms(word)
        if len(form) > _SHORTEST_STEMMED and word in (f"{form}s", f"{form}es", f"{form[:-1]}ies")
    ]


def synonyms(word: str) -> list[str]:
    """Return the words that programmers use for the same thing, given any form of a word."""
    forms = set(word_forms(word))
    return sorted({one for group in _synonym_groups() if group & forms for one in group} - forms)


@cache
def _synonym_groups() -> list[set[str]]:
    lines = Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8").splitlines()
    return [set(line.split()) for line in lines if not line.startswith("#")]
