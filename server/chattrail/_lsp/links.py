"""The files that a Markdown transcript names, as document links and as definitions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from attrs import asdict
from lsprotocol import types

from chattrail._core.mentions import Mention, find_mentions
from chattrail._lsp import arguments, uris
from chattrail._lsp import protocol as p
from chattrail._lsp.context import Context
from chattrail._lsp.jumps import jump
from chattrail._lsp.positions import line_start, within_line

_RESOLVED_AT_ONCE = 40
"""Finding today's line costs a reading of the chat, so further links wait to be resolved."""
_WRITTEN_LINK = re.compile(r"\[`([^`\n]+?)(?::([0-9]{1,7}))?`\]\((?![A-Za-z]+:)[^\s()]+\)")


class _Link(NamedTuple):
    range: types.Range
    to: p.JumpArgs


def links(context: Context, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    found = [
        types.DocumentLink(range=link.range, data=asdict(link.to))
        for link in _links(context, params.text_document.uri)
    ]
    return [resolve(context, link) for link in found[:_RESOLVED_AT_ONCE]] + found[
        _RESOLVED_AT_ONCE:
    ]


def resolve(context: Context, link: types.DocumentLink) -> types.DocumentLink:
    found = jump(context, arguments.read(link.data, p.JumpArgs))
    link.target = found.uri and found.uri + (f"#L{found.line}" if found.line else "")
    link.tooltip = found.notice or None
    return link


def definition(context: Context, params: types.DefinitionParams) -> types.Location | None:
    links = _links(context, params.text_document.uri)
    link = next((x for x in links if x.range.start <= params.position <= x.range.end), None)
    found = link and jump(context, link.to)
    if not found or found.uri is None:
        return None
    return types.Location(uri=found.uri, range=line_start(found.line or 1))


def _links(context: Context, uri: str) -> Iterator[_Link]:
    if (chat := uris.parse_transcript(uri)) is None:
        return
    document = context.history._markdown(chat.id, context.folders)
    text = document.text
    starts = [0, *(end.end() for end in re.finditer("\n", text))]
    for named in _named_files(text):
        line = bisect_right(starts, named.start)
        before, covered = text[starts[line - 1] : named.start], text[named.start : named.end]
        to = p.JumpArgs(chat.id, named.path, named.line, document.message_at(line - 1))
        yield _Link(within_line(context.codec, line, before, covered), to)


def _named_files(text: str) -> list[Mention]:
    """The links that the renderer wrote, and the paths in the prose between them."""
    written = [
        Mention(*link.span(), link[1], int(link[2] or 0) or None)
        for link in _WRITTEN_LINK.finditer(text)
    ]
    prose = _WRITTEN_LINK.sub(lambda link: " " * len(link[0]), text)
    return sorted([*written, *find_mentions(prose)], key=lambda named: named.start)
