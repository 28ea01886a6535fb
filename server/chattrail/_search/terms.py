"""One thing to look for: the keys by which the index finds it, and how to find it in a text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from attrs import frozen

from chattrail._search import words
from chattrail._search.forms import word_forms
from chattrail._store.search_index import Key

_SENTENCE_OPENERS = "'\"`([{*_¿¡«‘“（「"
_SENTENCE_CLOSERS = "'\"`()[]{}*_.,;:!?»”）」。、"
_JOINT = "[_-]*"
_SPACED_JOINT = r"[\s_-]*"
_BETWEEN_WORDS = r"(?:[^\w\0]|_)+"


class Text:
    """A text made ready to be searched. Offsets are those of `plain`."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.plain = words.unaccented(original)
        self.folded = self.plain.casefold()


class Match(NamedTuple):
    start: int
    end: int


@frozen
class Term:
    pattern: re.Pattern[str]
    """For folded text. A match of its group `open` may stop in the middle of a word."""
    whole: tuple[Key, ...] = ()
    """A passage with any of these keys holds the term."""
    begun: Key | None = None
    """A passage with this key holds a longer word that begins with the term."""
    needed: tuple[Key, ...] | None = None
    """A passage with all these keys may hold the term: only its text can tell."""

    def find(self, text: Text) -> Iterator[Match]:
        at = 0
        while found := self.pattern.search(text.folded, at):
            start, end = found.span()
            if words.is_edge(text.plain, start) and (
                found.lastgroup == "open" or words.is_edge(text.plain, end)
            ):
                yield Match(start, end)
                at = end
            else:
                at = start + 1

    def is_in(self, text: Text) -> bool:
        return next(self.find(text), None) is not None


@lru_cache(maxsize=256)
def word_term(typed: str, *, prefix: bool) -> Term | None:
    """A word in any of its forms, an identifier in any spelling, or else the very characters."""
    plain = words.unaccented(typed)
    bare = plain.lstrip(_SENTENCE_OPENERS).rstrip(_SENTENCE_CLOSERS)
    name = bare.rstrip("-")
    run = words.RUN.fullmatch(name)
    if run and run["name"] and len("".join(words.parts(name))) < words.LONGEST_KEY:
        return _name_term(words.parts(name), prefix)
    return phrase_term(bare if words.RUN.search(bare) else plain, prefix=prefix)


@lru_cache(maxsize=256)
def phrase_term(typed: str, *, prefix: bool) -> Term | None:
    """These words in this order, with their punctuation."""
    plain = " ".join(words.unaccented(typed).replace("\0", " ").split())
    if not plain:
        return None
    pattern = _BETWEEN_WORDS.join(
        r"\s+".join(map(re.escape, piece.split()))
        for piece in re.split(r"(?<=[^\W_]) (?=[^\W_])", plain.casefold())
    )
    # A word that is not the last may still run on: "refreshAccess token" in refreshAccess_token.
    needed = [
        key
        for run in words.RUN.finditer(plain)
        for key in _run_keys(run, prefix=prefix and run.end() == len(plain))
    ]
    needed += map(Key, words.SIGNED_LETTER.findall(plain.casefold()))
    return Term(re.compile(pattern + _open(prefix)), needed=tuple(dict.fromkeys(needed)))


def _name_term(parts: list[str], prefix: bool) -> Term:
    *first, last = parts
    stem = "".join(first)
    forms = sorted(word_forms(last), key=lambda form: (-len(form), form))
    endings = [_spelled(form) for form in forms if not (prefix and form.startswith(last))]
    if prefix:
        endings.insert(0, _spelled(last) + _open(prefix))
    pattern = _SPACED_JOINT.join([*map(_spelled, first), f"(?:{'|'.join(endings)})"])
    return Term(
        re.compile(pattern),
        whole=tuple(Key(stem + form) for form in forms),
        begun=Key(stem + last, prefix=True) if prefix else None,
        needed=(*map(Key, first), Key(last, prefix)) if first else None,
    )


def _run_keys(run: re.Match[str], *, prefix: bool) -> list[Key]:
    if run["unspaced"]:
        return [Key(pair) for pair in words.pairs(run[0])[:-1]] or [Key(run[0], prefix=True)]
    parts = words.parts(run[0])
    return [Key("".join(parts)[: words.LONGEST_KEY], prefix or len(parts) > 1)]


def _spelled(part: str) -> str:
    """Where its parts divide is not typed in `maxretrycount`."""
    return _JOINT.join(part)


def _open(prefix: bool) -> str:
    return "(?P<open>)" if prefix else ""
