"""Handlers that lead from a chat to its code: file links, and both versions of an edited file."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from attrs import asdict
from lsprotocol import types

from chattrail._core import paths
from chattrail._core.mentions import Mention, find_mentions
from chattrail._core.text import one_line
from chattrail._lsp import arguments, uris
from chattrail._lsp import protocol as p
from chattrail._lsp.context import Context, line_start, within_line
from chattrail.types import EditRef, Target

_RESOLVED_AT_ONCE = 40
"""Finding today's line means reading the chat, so the client must resolve any further links."""
_WRITTEN_LINK = re.compile(r"\[`([^`\n]+?)(?::([0-9]{1,7}))?`\]\((?![A-Za-z]+:)[^\s()]+\)")


class _Link(NamedTuple):
    range: types.Range
    to: p.JumpArgs


def document_links(context: Context, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    """Return a link for each file that a Markdown transcript names."""
    found = [
        types.DocumentLink(range=link.range, data=asdict(link.to))
        for link in _links(context, params.text_document.uri)
    ]
    for link in found[:_RESOLVED_AT_ONCE]:
        resolve_link(context, link)
    return found


def resolve_link(context: Context, link: types.DocumentLink) -> types.DocumentLink:
    """Set the link's target to where its file and line are today."""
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
    if (chat := uris.parse_chat(uri)) is None:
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
    """Find the links that the renderer wrote, and the paths in the prose between them."""
    written = [
        Mention(*link.span(), link[1], int(link[2] or 0) or None)
        for link in _WRITTEN_LINK.finditer(text)
    ]
    prose = _WRITTEN_LINK.sub(lambda link: " " * len(link[0]), text)
    return sorted([*written, *find_mentions(prose)], key=lambda named: named.start)


def jump(context: Context, args: p.JumpArgs) -> p.Jump:
    """Return where a file link leads today; for a file that is gone, to the text last seen."""

    def locate(text: str | None) -> Target:
        return context.history._locate(
            args.id, context.folders, args.path, message=args.message, line=args.line, text=text
        )

    target = locate(args.text)
    if args.text is None and target.uri and (unsaved := context.text(target.uri)) is not None:
        target = locate(unsaved)
    if target.exists:
        return p.Jump(target.uri, target.line)
    if target.exists is None and not args.gone:
        return p.Jump(target.uri, target.line, needsText=True)
    name = _file_name(target.path)
    if target.last_seen is None:
        return p.Jump(
            None, notice=f"{one_line(target.path)} is missing, and the chat never saw it."
        )
    uri = uris.last_seen(uris.LastSeenUri(args.id, args.path, args.message), name)
    return p.Jump(uri, target.line, f"{name} is gone. This is how the chat last saw it.")


def versions(context: Context, args: p.EditArgs) -> p.VersionUris:
    """Return the URIs of a file before and after an edit, for a diff editor."""
    found = context.history._edit_versions(
        EditRef(args.id, args.message, args.edit), context.folders
    )
    name = _file_name(found.path)
    before = uris.version(uris.VersionUri(args.id, args.message, args.edit, "before"), name)
    after = uris.version(uris.VersionUri(args.id, args.message, args.edit, "after"), name)
    return p.VersionUris(name, found.path, before, after, found.whole)


def _file_name(path: str) -> str:
    place = paths.parse(path)
    return one_line(place.name if place else path.replace("\\", "/").rpartition("/")[2])
