"""One thing to look for: the keys by which the index finds it, and how to find it in a text."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from attrs import frozen

from chattrail._core import words
from chattrail._search.forms import singulars, word_forms

Span = tuple[int, int]
"""Start and end, in code points."""

_SENTENCE_OPENERS = "'\"`([{*_¿¡«‘“（「"
_SENTENCE_CLOSERS = "'\"`()[]{}*_.,;:!?»”）」。、"
_BETWEEN_PARTS = r"[\s_-]*"
_BETWEEN_WORDS = r"[^\w\0]+"
_OPEN = "(?P<open>)"


class Text:
    """A text made ready to be searched. Offsets are those of `plain`."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.plain = words.unaccented(original)
        self.folded = self.plain.casefold()


@frozen
class Need:
    """A passage that has all these keys may hold a term: only its text can tell."""

    keys: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    remote: bool = False
    """It is only another spelling of what was typed, and not worth much reading."""


@frozen
class Term:
    pattern: re.Pattern[str]
    """For folded text. A match of its group `open` may stop in the middle of a word."""
    keys: tuple[str, ...] = ()
    """A passage with any of these keys holds the term."""
    prefixes: tuple[str, ...] = ()
    """A key that begins with any of these holds it too, as the start of a longer word."""
    need: Need | None = None
    name: str | None = None
    """Its letters, when it is one word or identifier."""

    def find(self, text: Text, at: int = 0, stop: int = sys.maxsize) -> Iterator[Span]:
        while found := self.pattern.search(text.folded, at, stop):
            start = found.start()
            end = self._end(text, found) if words.is_edge(text.plain, start) else None
            if end:
                yield start, end
            at = end or start + 1

    def is_in(self, text: Text, at: int = 0, stop: int = sys.maxsize) -> bool:
        return next(self.find(text, at, stop), None) is not None

    def _end(self, text: Text, found: re.Match[str] | None) -> int | None:
        """In testSuite, `tests` stops inside a part where the shorter `test` does not."""
        while found and found.lastgroup != "open" and not words.is_edge(text.plain, found.end()):
            found = self.pattern.match(text.folded, found.start(), found.end() - 1)
        return found.end() if found else None


@lru_cache(maxsize=256)
def word_term(typed: str, *, prefix: bool) -> Term | None:
    """A word in any of its forms, an identifier in any spelling, or else the very characters."""
    plain = words.unaccented(typed)
    bare = plain.lstrip(_SENTENCE_OPENERS).rstrip(_SENTENCE_CLOSERS)
    name = bare.rstrip("-")
    run = words.RUN.fullmatch(name.replace("-", "_"))
    if run and run["name"] and len("".join(words.parts(name))) <= words.LONGEST_KEY:
        return _name_term(words.parts(name), prefix=prefix, hyphenated="-" in name)
    if run and run["name"]:
        return _long_name_term(words.parts(name), prefix=prefix)
    return phrase_term(bare if words.RUN.search(bare) else plain, prefix=prefix)


@lru_cache(maxsize=256)
def phrase_term(typed: str, *, prefix: bool) -> Term | None:
    """These words in this order, with their punctuation."""
    plain = " ".join(words.unaccented(typed).replace("\0", " ").split())
    if not plain:
        return None
    pattern = _BETWEEN_WORDS.join(
        r"\s+".join(map(re.escape, piece.split()))
        for piece in re.split(r"(?<=\w) (?=\w)", plain.casefold())
    )
    keys, prefixes = words.sign_keys(plain), []
    for name, unspaced in (runs := words.RUN.findall(plain)):
        key = "".join(words.parts(name))
        unfinished = prefix and (name, unspaced) == runs[-1] and plain.rstrip("_").endswith(name)
        if len(unspaced) > 1:
            keys += words.pairs(unspaced)[:-1]
        elif unspaced or unfinished or len(key) > words.LONGEST_KEY:
            prefixes.append(unspaced or key[: words.LONGEST_KEY])
        else:
            keys.append(key)
    need = Need(tuple(keys), tuple(prefixes))
    return Term(re.compile(pattern + _OPEN * prefix), need=need)


def _name_term(parts: list[str], *, prefix: bool, hyphenated: bool) -> Term:
    *first, last = parts
    stem = "".join(first)
    forms = sorted(word_forms(last), key=lambda form: (-len(form), form))
    begun = (last, *singulars(last)) if prefix else ()
    endings = [_spelled(form) for form in forms if not form.startswith(begun)]
    if begun:
        endings.insert(0, f"(?:{'|'.join(map(_spelled, begun))}){_OPEN}")
    need: Need | None
    if first:
        need = Need(tuple(first), (last,), remote=not hyphenated)
    else:
        # A whole word is also the first or a middle part of an identifier.
        need = None if prefix else Need(prefixes=(last,))
    return Term(
        re.compile(_BETWEEN_PARTS.join([*map(_spelled, first), f"(?:{'|'.join(endings)})"])),
        keys=tuple(stem + form for form in forms),
        prefixes=tuple(stem + start for start in begun),
        need=need,
        name=stem + last,
    )


def _long_name_term(parts: list[str], *, prefix: bool) -> Term:
    """Too long to be a key, it is found by its longest parts."""
    pattern = _BETWEEN_PARTS.join(map(re.escape, parts)) + _OPEN * prefix
    starts = sorted({part[: words.LONGEST_KEY] for part in parts}, key=len, reverse=True)
    return Term(re.compile(pattern), need=Need(prefixes=tuple(starts[:3])))


def _spelled(part: str) -> str:
    """Keys have no underscores, so `maxretry` finds max_retry."""
    return "_*".join(map(re.escape, part))
