"""Markdown that cannot change how anything after it renders.

A message can do that by leaving a fence open, by raw HTML, and by defining a link reference or a
footnote. Images are turned into links as well, since a reader's browser would load them.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LONGEST_PROSE = 200_000
"""A longer message is a pasted log, which is shown as one: parsing it would take seconds."""

MARGIN_FENCE = re.compile(
    r"(?P<ticks>```(?<![^\n]```)`*+)(?P<info>[^`\n]*+)\n"
    r"(?P<code>(?:[^\n]*+\n)*?) {0,3}(?P=ticks)`*+[ \t]*+(?![^\n])"
)
"""A closed fence at the left margin, which no list or quote can hold."""

_HAZARD = re.compile(r"<[A-Za-z/!?]|!\[|\]:")
_PLAIN_SPAN = re.compile(r"(?<!\S)[(*]*`[^`\n|]+`(?!`)", re.ASCII)
_INLINE = re.compile(
    r"""
    (?P<kept> \\[^\w:] | (?P<ticks>`++) .+? (?<!`)(?P=ticks)(?!`) | <https?://[\w./?=&%\#:+~-]+> )
  | (?P<address> (?:://|www\.) \S* )
  | `+ | <(?=[A-Za-z/!?]) | !(?=\[) | (?<=\]):
    """,
    re.ASCII | re.VERBOSE,
)
_TABLE_RULE = re.compile(r"\|[ \t:]*-|-[ \t:]*\|")
_CODE_BLOCKS = ("fence", "code_block")
_NEXT = "\n\nnext"


def isolate(text: str) -> str:
    """`text` has LF line ends. What follows it must begin at the margin, after a blank line."""
    if len(text) > LONGEST_PROSE:
        return fenced(text)
    return text if _is_plainly_harmless(text) else _repair(text)


def fenced(code: str, language: str = "") -> str:
    ticks = "```"
    while ticks in code:
        ticks *= 2
    return f"{ticks}{language}\n{code}\n{ticks}"


def code_span(code: str) -> str:
    """`code` is one line, and not empty."""
    ticks = "`"
    while ticks in code:
        ticks *= 2
    return f"`{code}`" if ticks == "`" else f"{ticks} {code} {ticks}"


def literal(line: str) -> str:
    """Plain words, escaped so that they read as written."""
    return re.sub(r"[\\`*\[\]<|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|#(?=#*$)", r"\\\g<0>", line)


def _is_plainly_harmless(text: str) -> bool:
    """True for nearly every message, at a hundredth of the cost of parsing it."""
    prose = MARGIN_FENCE.sub("", text) if "```" in text else text
    if "```" in prose or "~~~" in prose or "]:" in prose:
        return False
    if "<" not in prose and "![" not in prose:
        return True
    # A backtick in a link's address opens no span, and one that is left over may pair with any.
    outside_spans = _PLAIN_SPAN.sub(" ", prose)
    return "](" not in prose and "`" not in outside_spans and not _HAZARD.search(outside_spans)


def _repair(text: str) -> str:
    blocks = _block_parser().parse(text + _NEXT)
    lines = text.split("\n")
    is_prose = [True] * len(lines)
    for block in blocks:
        if block.type in _CODE_BLOCKS and block.map:
            start, stop = block.map[0], min(block.map[1], len(lines))
            is_prose[start:stop] = [False] * (stop - start)
    needs_proof = bool(_TABLE_RULE.search(text))
    for index, line in enumerate(lines):
        if is_prose[index]:
            lines[index] = _INLINE.sub(_escaped, line)
            spans = (found[0] for found in _INLINE.finditer(line) if found["ticks"])
            needs_proof |= "`" in line and any(map(_HAZARD.search, spans))
    if blocks and blocks[-1].type == "fence":
        lines.append(blocks[-1].markup)
    repaired = "\n".join(lines)
    return fenced(text) if needs_proof and not _parses_harmless(repaired) else repaired


def _escaped(found: re.Match[str]) -> str:
    if address := found["address"]:
        # GitHub takes a backslash for part of a bare address, where it then escapes nothing.
        return re.sub(r"[<`]|!(?=\[)|(?<=\]):", lambda mark: f"&#{ord(mark[0])};", address)
    return found["kept"] or "\\" + "\\".join(found[0])


def _parses_harmless(text: str) -> bool:
    """A table or a link's address can cut through what looked like code."""
    definitions: dict[str, object] = {}
    tokens = _full_parser().parse(text + _NEXT, definitions)
    kinds = {child.type for token in tokens for child in (token, *(token.children or ()))}
    is_closed = len(tokens) > 2 and tokens[-2].content == _NEXT.strip()
    return (
        is_closed and not definitions and kinds.isdisjoint({"html_block", "html_inline", "image"})
    )


@cache
def _block_parser() -> "MarkdownIt":
    """Sees the blocks as they will be once HTML and definitions are escaped.

    It takes a table for a paragraph, because parsers disagree on where an odd one starts and ends.
    """
    return _new_parser().disable(["inline", "text_join", "html_block", "reference"])


@cache
def _full_parser() -> "MarkdownIt":
    return _new_parser().enable("table")


def _new_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and many exports never need it.

    return MarkdownIt("commonmark", {"maxNesting": 100})
