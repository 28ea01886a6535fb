"""Choosing the place for a snippet in a passage, and cutting it out as one line."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from chattrail._archive.search_passages import SEPARATOR
from chattrail._search.terms import FoldedText, Term, TextSpan

_PLACES_TRIED = 5
_LEAD = 40
_WIDTH = 160
_BLANKS = re.compile(r"[\s\0-\x1f\x7f-\x9f]+")
_FENCE = re.compile("^ *```+", re.MULTILINE)
# Stars beside a name, a bracket or a slash are code: `2**8`, `f(a)**2`, `**/src/**`.
_BOLD_OR_HEADING = re.compile(
    r"\*\*(?<![\w)\]/]..)([^\s*/][^*]*)(?<![\s/])\*\*(?!\w)|^##+ (?=\S)", re.ASCII | re.MULTILINE
)


def rated_places(
    text: FoldedText, weights: Mapping[Term, float]
) -> Iterator[tuple[float, TextSpan]]:
    """Yield places at or just before the rarest term, with the weight that their snippets show."""
    rarest_first = sorted(weights, key=weights.__getitem__, reverse=True)
    found = (list(islice(term.find(text), _PLACES_TRIED)) for term in rarest_first)
    for rare in next(filter(None, found), ()):
        first, last = _message_around(text.plain, rare)
        reach = max(first, rare[1] + _LEAD - _WIDTH)
        before = (span for term in rarest_first[1:] for span in term.find(text, reach, rare[0]))
        for span in rare, *islice(before, 1):
            start = max(first, span[0] - _LEAD)
            shown = text.folded[start : min(last, max(start + _WIDTH, span[1]))]
            yield math.fsum([one for t, one in weights.items() if t.regex.search(shown)]), span


def line_around(text: str, place: TextSpan, *, is_markdown: bool) -> str:
    """Return the text around `place`, cut between words so that masking still sees a secret."""
    first, last = _message_around(text, place)
    start = max(first, place[0] - _LEAD)
    if start > first and (blank := _BLANKS.search(text, start - 1, place[0])):
        start = blank.end()
    stop = min(last, max(start + _WIDTH, place[1]))
    if stop < last:
        blank_at = max(text.rfind(blank, place[1], stop + 1) for blank in " \n")
        stop = blank_at if blank_at > start else stop
    line = text[start:stop]
    if is_markdown and text[slice(*place)].strip("*#"):
        line = _without_signs(line, ticks_before=text.count("`", first, start))
    line = _BLANKS.sub(" ", _FENCE.sub("", line)).strip()
    return "…" * (start > first) + line + "…" * (stop < last)


def _without_signs(line: str, ticks_before: int) -> str:
    """Return Markdown without the signs of bold text and headings, unless they are in code."""

    def plain(found: re.Match[str]) -> str:
        is_code = (ticks_before + line.count("`", 0, found.start())) % 2
        return found[0] if is_code else found[1] or ""

    return _BOLD_OR_HEADING.sub(plain, line)


def _message_around(text: str, place: TextSpan) -> TextSpan:
    end = text.find(SEPARATOR, place[0])
    return text.rfind(SEPARATOR, 0, place[0]) + 1, len(text) if end < 0 else end
