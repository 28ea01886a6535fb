"""Parsing a search query, and marking its words in a text. Any text is a valid query."""

import re
from collections.abc import Iterable
from functools import lru_cache

from attrs import frozen

from chattrail._archive.search_passages import Field
from chattrail._core import words
from chattrail._core.text import well_formed
from chattrail._query.filters import FILTERS
from chattrail._search.terms import FoldedText, Term, TextSpan, phrase_term, word_term

FIELD_KEYS = {
    "in": {"thinking": {Field.THINKING}, "output": {Field.OUTPUT}},
    "role": {
        "user": {Field.PROMPT, Field.ATTACHMENT},
        "assistant": {Field.REPLY},
        "tool": {Field.PATH, Field.COMMAND, Field.CODE},
        "thinking": {Field.THINKING},
    },
}
"""The keys that choose which text is searched. Those that choose chats are in `FILTERS`."""

_KEYS = "|".join([*FIELD_KEYS, *(key for key, row in FILTERS.items() if row.in_queries)])
_PIECE = re.compile(
    rf"""
    (?P<minus> -(?![\s>=-]) )?
    (?: (?P<key> {_KEYS} ) :(?!:) )?
    (?: ["“] (?P<quoted> [^"“”]* ) (?P<closed> ["”] )? | (?P<bare> \S* ) )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LONGEST_QUERY = 1000
_MOST_TERMS = 32


@frozen
class QueryWord:
    """A word or phrase that a chat must hold."""

    term: Term
    start: int
    end: int


@frozen
class QueryFilter:
    """A `key:value` part of a query."""

    key: str
    value: str
    negated: bool

    def __str__(self) -> str:
        return f"{'-' if self.negated else ''}{self.key}:{self.value}"


@frozen
class SearchQuery:
    text: str
    words: tuple[QueryWord, ...]
    excluded: tuple[Term, ...]
    filters: tuple[QueryFilter, ...]

    @property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(word.term for word in self.words))[:_MOST_TERMS]


@lru_cache(maxsize=16)
def parse_query(typed: str) -> SearchQuery:
    text = " ".join(well_formed(typed[:_LONGEST_QUERY]).split())
    wanted, excluded, filters = [], [], []
    for piece in _PIECE.finditer(text):
        value, negated = piece["quoted"] or piece["bare"], bool(piece["minus"])
        if not value:
            continue
        if piece["key"]:
            filters.append(QueryFilter(piece["key"].lower(), value, negated))
            continue
        # Inside an open quote, the last word is still being typed.
        make = phrase_term if piece["quoted"] else word_term
        term = make(value, prefix=not (negated or piece["closed"]))
        if term and negated:
            excluded.append(term)
        elif term:
            wanted.append(QueryWord(term, *piece.span()))
    return SearchQuery(text, tuple(wanted), tuple(excluded[:_MOST_TERMS]), tuple(filters))


def find_marks(query: str, text: str) -> list[TextSpan]:
    """Return where a query's words are in a text. Filters and excluded words mark nothing."""
    return term_marks(parse_query(query).terms, text)


def term_marks(terms: Iterable[Term], original: str) -> list[TextSpan]:
    """Return where the terms are in a text, as ascending spans that do not touch."""
    text = FoldedText(original)
    spans: list[TextSpan] = []
    for start, end in sorted(match for term in terms for match in term.find(text)):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    if not spans or text.plain == original:
        return spans
    origin = words.origins(original)
    # One character may have become several, as ß does: a span that ends among them takes it all.
    return [(origin[start], max(origin[end], origin[end - 1] + 1)) for start, end in spans]
