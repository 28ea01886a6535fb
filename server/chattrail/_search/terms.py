"""Search terms: the keys that find a word or phrase in the index, and its pattern in a text."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from attrs import frozen

from chattrail._core import words

TextSpan = tuple[int, int]
"""Start and end, in code points."""

_SENTENCE_OPENERS = "'\"`([{*_¿¡«‘“（「"
_SENTENCE_CLOSERS = "'\"`()[]{}*_.,;:!?»”）」。、"
_BETWEEN_PARTS = r"[\s_-]*"
_BETWEEN_WORDS = r"[^\w\0]+"
_OPEN = "(?P<open>)"

_VOWEL = re.compile("[aeiouy]")
_SHORT_SYLLABLE = re.compile("[^aeiou][aeiou][^aeiouwxy]$")
_ONE_SHORT_SYLLABLE = re.compile("[^aeiou]+[aeiou][^aeiouwxy]")
_SIBILANTS = ("s", "x", "z", "ch", "sh")
_SHORTEST_BASE = 3


class FoldedText:
    """A text without accents (`plain`) and case (`folded`). Offsets are those of `plain`."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.plain = words.unaccented(original)
        self.folded = self.plain.casefold()


@frozen
class RequiredKeys:
    """Keys that a passage must have to hold a term. Only its text can tell whether it does."""

    keys: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    is_variant: bool = False
    """The keys are of another spelling than the typed one, which is not worth much reading."""


@frozen
class Term:
    pattern: re.Pattern[str]
    """Matches folded text. A match of its group `open` may stop in the middle of a word."""
    keys: tuple[str, ...] = ()
    """A passage with any of these keys holds the term."""
    prefixes: tuple[str, ...] = ()
    """A key that begins with any of these holds it too, as the start of a longer word."""
    required: RequiredKeys | None = None
    name: str | None = None

    def find(self, text: FoldedText, at: int = 0, stop: int = sys.maxsize) -> Iterator[TextSpan]:
        """Yield the matches that begin, and unless open also end, at the edge of a word."""
        while found := self.pattern.search(text.folded, at, stop):
            start = found.start()
            end = self._end(text, found) if words.is_edge(text.plain, start) else None
            if end:
                yield start, end
            at = end or start + 1

    def is_in(self, text: FoldedText) -> bool:
        return next(self.find(text), None) is not None

    def _end(self, text: FoldedText, found: re.Match[str] | None) -> int | None:
        """Return where a match ends, shortening it to an edge: in testSuite, `tests` to `test`."""
        while found and found.lastgroup != "open" and not words.is_edge(text.plain, found.end()):
            found = self.pattern.match(text.folded, found.start(), found.end() - 1)
        return found.end() if found else None


@lru_cache(maxsize=256)
def word_term(typed: str, *, prefix: bool) -> Term | None:
    """Return the term for a word in any form, an identifier in any spelling, or literal text."""
    plain = words.unaccented(typed)
    bare = plain.lstrip(_SENTENCE_OPENERS).rstrip(_SENTENCE_CLOSERS)
    name = bare.rstrip("-")
    run = re.fullmatch(words.RUN, name.replace("-", "_"))
    if run and run["name"] and len("".join(words.parts(name))) <= words.LONGEST_KEY:
        return _name_term(words.parts(name), prefix=prefix, hyphenated="-" in name)
    if run and run["name"]:
        return _long_name_term(words.parts(name), prefix=prefix)
    return phrase_term(bare if re.search(words.RUN, bare) else plain, prefix=prefix)


@lru_cache(maxsize=256)
def phrase_term(typed: str, *, prefix: bool) -> Term | None:
    """Return the term for these words in this order, with their punctuation."""
    plain = " ".join(words.unaccented(typed).replace("\0", " ").split())
    if not plain:
        return None
    pattern = _BETWEEN_WORDS.join(
        r"\s+".join(map(re.escape, piece.split()))
        for piece in re.split(r"(?<=\w) (?=\w)", plain.casefold())
    )
    keys, prefixes = words.sign_keys(plain), []
    for name, unspaced in (runs := re.findall(words.RUN, plain)):
        key = "".join(words.parts(name))
        unfinished = prefix and (name, unspaced) == runs[-1] and plain.rstrip("_").endswith(name)
        if len(unspaced) > 1:
            keys += words.pairs(unspaced)[:-1]
        elif unspaced or unfinished or len(key) > words.LONGEST_KEY:
            prefixes.append(unspaced or key[: words.LONGEST_KEY])
        else:
            keys.append(key)
    required = RequiredKeys(tuple(keys), tuple(prefixes))
    return Term(re.compile(pattern + _OPEN * prefix), required=required)


def _name_term(parts: list[str], *, prefix: bool, hyphenated: bool) -> Term:
    *first, last = parts
    stem = "".join(first)
    forms = sorted(word_forms(last), key=lambda form: (-len(form), form))
    begun = (last, *singulars(last)) if prefix else ()
    endings = [_with_underscores(form) for form in forms if not form.startswith(begun)]
    if begun:
        endings.insert(0, f"(?:{'|'.join(map(_with_underscores, begun))}){_OPEN}")
    # A whole word is also the first or a middle part of an identifier.
    required = None if prefix else RequiredKeys(prefixes=(last,))
    if first:
        required = RequiredKeys(tuple(first), (last,), is_variant=not hyphenated)
    return Term(
        re.compile(
            _BETWEEN_PARTS.join([*map(_with_underscores, first), f"(?:{'|'.join(endings)})"])
        ),
        keys=tuple(stem + form for form in forms),
        prefixes=tuple(stem + start for start in begun),
        required=required,
        name=stem + last,
    )


def _long_name_term(parts: list[str], *, prefix: bool) -> Term:
    """Return the term for a name too long to be a key. It is found by its longest parts."""
    pattern = _BETWEEN_PARTS.join(map(re.escape, parts)) + _OPEN * prefix
    starts = sorted({part[: words.LONGEST_KEY] for part in parts}, key=len, reverse=True)
    return Term(re.compile(pattern), required=RequiredKeys(prefixes=tuple(starts[:3])))


def _with_underscores(part: str) -> str:
    """Return a pattern that allows underscores anywhere, so `maxretry` finds max_retry."""
    return "_*".join(map(re.escape, part))


def word_forms(word: str) -> set[str]:
    """Return an English word's regular forms: for `retries`, also retry, retried and retrying.

    The query is inflected instead of the index being stemmed, because a half-typed word is no
    prefix of a stem.
    """
    if len(word) < _SHORTEST_BASE or not (word.isascii() and word.isalpha()):
        return {word}
    return {word}.union(*map(_inflections, _bases(word)))


def singulars(word: str) -> list[str]:
    """Return the singulars of a plural, where they are long enough to serve as prefixes."""
    bases = _bases(word)[1:] if word.endswith("s") and word.isascii() else []
    return [base for base in bases if len(base) > _SHORTEST_BASE]


def _bases(word: str) -> list[str]:
    """Return the word, and the words of which it is a regular form."""
    guesses = {word[:-cut] + ending for cut in range(1, 5) for ending in ("", "e", "y")}
    return [word] + [
        base
        for base in sorted(guesses - {word})
        if len(base) >= _SHORTEST_BASE and _VOWEL.search(base) and word in _inflections(base)
    ]


def _inflections(base: str) -> set[str]:
    if base.endswith("y") and base[-2] not in "aeiou":
        return {base, f"{base[:-1]}ies", f"{base[:-1]}ied", f"{base}ing"}
    stems = [] if _ONE_SHORT_SYLLABLE.fullmatch(base) else [base.removesuffix("e")]
    if _SHORT_SYLLABLE.search(base):
        stems.append(base + base[-1])
    endings = ("ed", "ing", "ion", "ions") if base.endswith(("ate", "ct")) else ("ed", "ing")
    plural = base + ("es" if base.endswith(_SIBILANTS) else "s")
    return {base, plural} | {stem + ending for stem in stems for ending in endings}
