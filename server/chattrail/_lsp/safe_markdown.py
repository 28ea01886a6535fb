"""Chat text for the places where an editor would act on its markup."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from chattrail._core.text import one_line, printable

_LONGEST_NOTICE = 1000
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_PARSER = MarkdownIt("js-default")


def notice(text: str) -> str:
    """VS Code turns a notification's `[text](command:…)` into a link that runs the command."""
    return one_line(text, _LONGEST_NOTICE).replace("](", "]\u200b(")


def literal(text: str) -> str:
    """Markdown that shows `text` as it is. Unlike an export's, it leaves no bare URL to link."""
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def excerpt(markdown: str, limit: int) -> str:
    """The start of a message with its lists, bold and inline code, but no link, image or HTML."""
    source = printable(markdown[: limit * 8])
    blocks, room, bullet = [], limit, ""
    for token in _PARSER.parse(source):
        if room <= 0:
            break
        if token.type == "list_item_open":
            bullet = "- "
        elif token.type == "inline" and token.content:
            start = _PARSER.parseInline(one_line(token.content, max(room, 80)))[0]
            blocks.append(bullet + "".join(_inline(start.children or [])))
            room, bullet = room - max(len(token.content), 80), ""
    return "\n\n".join(blocks) or literal(one_line(source, limit))


def _inline(tokens: list[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("strong_open", "strong_close"):
            yield "**"
        elif token.type == "code_inline" and "`" not in token.content:
            yield f"`{token.content}`"
        else:
            yield literal(token.content)
