"""The other forms of an English word.

The query is inflected instead of the index being stemmed, because half a word, as it is typed,
is no prefix of a stem.
"""

import re

_VOWEL = re.compile("[aeiouy]")
_SHORT_SYLLABLE = re.compile("[^aeiou][aeiou][^aeiouwxy]$")
_ONE_SHORT_SYLLABLE = re.compile("[^aeiou]+[aeiou][^aeiouwxy]")
_HISSING = ("s", "x", "z", "ch", "sh")
_SHORTEST_BASE = 3


def word_forms(word: str) -> set[str]:
    """`retries` gives retry, retries, retried and retrying, and a few words that nobody writes."""
    if len(word) < _SHORTEST_BASE or not (word.isascii() and word.isalpha()):
        return {word}
    return {word}.union(*map(_inflections, _bases(word)))


def singulars(word: str) -> list[str]:
    """What a plural is the plural of, where that is long enough to serve as a prefix."""
    bases = _bases(word)[1:] if word.endswith("s") and word.isascii() else []
    return [base for base in bases if len(base) > _SHORTEST_BASE]


def _bases(word: str) -> list[str]:
    """The words of which this one is a regular form, itself included."""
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
    plural = base + ("es" if base.endswith(_HISSING) else "s")
    return {base, plural} | {stem + ending for stem in stems for ending in endings}
