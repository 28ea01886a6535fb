"""Marking a search's words in finished HTML."""

import re
from collections.abc import Sequence
from html import unescape

from markupsafe import Markup, escape

from chattrail._search.marks import term_marks
from chattrail._search.terms import Term

_TAG = re.compile(r"(<[^>]*>)")


def marked(html: str, terms: Sequence[Term]) -> Markup:
    """Takes markup or plain text. A match may cross tags, as a phrase does in highlighted code."""
    if not terms:
        return escape(html)
    pieces = _TAG.split(str(escape(html)))
    texts = [unescape(piece) for piece in pieces[::2]]
    pending = term_marks(terms, "".join(texts))[::-1]
    offset = 0
    for index, text in enumerate(texts):
        parts, done = [], 0
        while pending and pending[-1][0] < offset + len(text):
            start, end = max(pending[-1][0] - offset, 0), pending[-1][1] - offset
            if found := text[start:end]:
                parts.append(f"{escape(text[done:start])}<mark>{escape(found)}</mark>")
            done = end
            if end > len(text):
                break
            pending.pop()
        if parts:
            pieces[index * 2] = "".join([*parts, escape(text[done:])])
        offset += len(text)
    return Markup("".join(pieces))
