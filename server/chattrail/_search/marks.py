"""Where a query's words stand in a text."""

from collections.abc import Iterable

from chattrail._search import words
from chattrail._search.query import parse_query
from chattrail._search.terms import Span, Term, Text


def find_marks(query: str, text: str) -> list[Span]:
    """The spans to mark, in order and apart. Filters and excluded words mark nothing."""
    return term_marks(parse_query(query).terms, text)


def term_marks(terms: Iterable[Term], original: str) -> list[Span]:
    text = Text(original)
    spans: list[Span] = []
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
