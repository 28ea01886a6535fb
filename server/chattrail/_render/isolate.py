"""Markdown that cannot change how anything after it renders.

A message can do that by leaving a fence open, by raw HTML, and by defining a link reference or a
footnote. Images are turned into links as well, since a reader's browser would load them.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MARGIN_FENCE = re.compile(
    r"(?P<ticks>```(?<![^\n]```)`*+)(?P<info>[^`\n]*+)\n"
    r"(?P<code>(?:[^\n]*+\n)*?) {0,3}(?P=ticks)`*+[ \t]*+(?![^\n])"
)
"""A closed fence at the left margin, which no list or quote can hold."""

_HAZARD = re.compile(r"<[A-Za-z/!?]|!\[|\]:")
_PLAIN_SPAN = re.compile(r"(?<!\S)[(*]*`[^`\n|]+`(?!`)")
_INLINE = re.compile(
    r"""
    (?P<kept> \\. | (?P<ticks>`++) .+? (?<!`)(?P=ticks)(?!`) | <https?://[\w./?=&%\#:+~-]+> )
  | `+ | <(?=[A-Za-z/!?]) | !(?=\[) | (?<=\]):
    """,
    re.VERBOSE,
)
_CODE_BLOCKS = ("fence", "code_block")
_NEXT = "\n\nnext"


def isolate(text: str) -> str:
    """`text` has LF line ends. What follows it must begin at the margin, after a blank line."""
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
    needs_proof = False
    for index, line in enumerate(lines):
        if is_prose[index]:
            lines[index] = _INLINE.sub(_escaped, line)
            needs_proof |= bool(_HAZARD.search(line) or "```" in line)
    if blocks and blocks[-1].type == "fence":
        lines.append(blocks[-1].markup)
    repaired = "\n".join(lines)
    return fenced(text) if needs_proof and not _parses_harmless(repaired) else repaired


def _escaped(found: re.Match[str]) -> str:
    return found["kept"] or "\\" + "\\".join(found[0])


def _parses_harmless(text: str) -> bool:
    """A table's cells or a link's address can cut through what looked like a code span."""
    definitions: dict[str, object] = {}
    tokens = _full_parser().parse(text + _NEXT, definitions)
    kinds = {child.type for token in tokens for child in (token, *(token.children or ()))}
    is_closed = len(tokens) > 2 and tokens[-2].content == _NEXT.strip()
    return (
        is_closed and not definitions and kinds.isdisjoint({"html_block", "html_inline", "image"})
    )


@cache
def _block_parser() -> "MarkdownIt":
    """Sees the blocks as they will be once HTML and definitions are escaped."""
    return _new_parser().disable(["inline", "text_join", "html_block", "reference"])


@cache
def _full_parser() -> "MarkdownIt":
    return _new_parser()


def _new_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and many exports never need it.

    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
