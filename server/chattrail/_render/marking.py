"""Marking a search's words in HTML."""

import re
from collections.abc import Iterable, Sequence
from html import unescape

from markupsafe import Markup, escape

from chattrail._search.query import term_marks
from chattrail._search.terms import Term

_TAG = re.compile(r"(<[^>]*>)")
_MARK = Markup("<mark>{}</mark>")


def marked(html: str, terms: Sequence[Term]) -> Markup:
    """Mark the terms in markup or plain text. A match may cross tags, as in highlighted code."""
    if not terms:
        return escape(html)
    pieces = _TAG.split(str(escape(html)))
    texts = [unescape(piece) for piece in pieces[::2]]
    pending = term_marks(terms, "".join(texts))[::-1]
    offset = 0
    for index, text in enumerate(texts):
        spans = []
        while pending and pending[-1][0] < offset + len(text):
            start, end = pending[-1]
            spans.append((max(start - offset, 0), end - offset))
            if end > offset + len(text):
                break
            pending.pop()
        if spans:
            pieces[index * 2] = with_marks(text, spans)
        offset += len(text)
    return Markup("".join(pieces))


def with_marks(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    """Escape plain text and mark these spans, line by line so that it can be split into lines."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        lines = [line and _MARK.format(line) for line in text[start:end].split("\n")]
        parts += text[done:start], Markup("\n").join(lines)
        done = end
    return Markup().join([*parts, text[done:]])
