"""The messages of a transcript as blocks of HTML."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from attrs import evolve, frozen
from markupsafe import Markup

from chattrail._core import paths
from chattrail._core.model import Edit, Message, Role
from chattrail._core.paths import Location
from chattrail._core.text import printable
from chattrail._render.highlight import highlight
from chattrail._render.host import Host
from chattrail._render.html import templates
from chattrail._render.images import data_uri
from chattrail._render.marking import marked
from chattrail._render.prose import code_block, prose
from chattrail._render.transcript import Transcript, TranscriptEntry
from chattrail._search.terms import Term

_SHORTEST_RUN = 3
"""Fewer calls than this read better as they are than as a summary."""


class Block(NamedTuple):
    kind: str
    """The name of its macro in `blocks.html`."""
    content: "TranscriptEntry | Transcript | list[TranscriptEntry] | None" = None


class DiffLine(NamedTuple):
    sign: str
    number: int | None
    html: Markup


@frozen
class View:
    """One chat on one page. Templates call its methods."""

    transcript: Transcript
    host: Host
    terms: Sequence[Term] = ()
    folder: Location | None = None
    """Where the page is saved, for its links."""
    prefix: str = ""
    """Keeps element ids apart when a page holds several chats."""
    is_nested: bool = False

    def render(
        self, items: Sequence[TranscriptEntry | Transcript], before: Message | None = None
    ) -> Markup:
        """`before` is the message that precedes these items, if any."""
        blocks = _fold_runs(_blocks(items, before))
        template = templates.get_template("blocks.html")
        return Markup(template.render(view=self, blocks=blocks, data_uri=data_uri))

    def nested(self, subagent: Transcript) -> "View":
        prefix = f"s{paths.md5(subagent.summary.id)[:8]}-"
        return evolve(self, transcript=subagent, prefix=prefix, is_nested=True)

    def mark(self, text: str) -> Markup:
        return marked(text, self.terms)

    def prose(self, markdown: str) -> Markup:
        return self.mark(prose(printable(markdown), self))

    def code(self, code: str, language: str = "") -> Markup:
        return self.mark(code_block(printable(code), language))

    def diff(self, edit: Edit) -> Iterator[list[DiffLine]]:
        """The lines of each hunk, numbered as in the file that the edit left."""
        for hunk in edit.hunks:
            code = printable("\n".join([line[1:] for line in hunk.lines]).replace("\r", ""))
            coloured = self.mark(Markup("\n".join(highlight(code, edit.path)))).split("\n")
            lines, number = [], hunk.new_start
            for line, html in zip(hunk.lines, coloured, strict=False):
                lines.append(DiffLine(line[:1], None if line[:1] == "-" else number, html))
                if number is not None and line[:1] != "-":
                    number += 1
            yield lines

    def link(self, path: str, line: int | None = None) -> Markup:
        label = printable(self.transcript.label(path)) + (f":{line}" if line else "")
        return self.opening_tag(path, line) + label + Markup("</a>")

    def opening_tag(self, path: str, line: int | None) -> Markup:
        href = self._href(path, line)
        attributes = Markup(' href="{}"').format(href) if href else Markup()
        if self.host is Host.EDITOR:
            attributes += Markup(' data-path="{}"').format(path)
            attributes += Markup(' data-line="{}"').format(line) if line else ""
        return Markup('<a class="file"{}>').format(attributes)

    def _href(self, path: str, line: int | None) -> str | None:
        if self.host is Host.EDITOR:
            return "#"
        if self.host is Host.FILE:
            return self.transcript.href(path, line, self.folder)
        label, root = self.transcript.place(path)
        if root is None or root.local is None:
            return None
        return f"cursor://file{quote(root.join(label).path, safe='/:')}:{line or 1}"


def _blocks(
    items: Sequence[TranscriptEntry | Transcript], before: Message | None
) -> Iterator[Block]:
    for item in items:
        if isinstance(item, Transcript):
            yield Block("subagent", item)
            continue
        message = item.message
        if message.dropped and not (before and before.dropped):
            yield Block("rewind")
        if message.role is not Role.USER and (before is None or before.role is Role.USER):
            yield Block("lead", item)
        before = message
        if message.gap:
            yield Block("gap", item)
        elif message.role is Role.USER:
            yield Block("prompt", item)
        elif message.edits or message.images or (message.role is Role.ASSISTANT and message.text):
            yield Block("reply", item)
        elif message.tool or message.text:
            yield Block("step", item)


def _fold_runs(blocks: Iterator[Block]) -> Iterator[Block]:
    for are_steps, group in groupby(blocks, lambda block: block.kind == "step"):
        run = list(group)
        steps = [block.content for block in run if isinstance(block.content, TranscriptEntry)]
        if are_steps and sum(step.message.tool is not None for step in steps) >= _SHORTEST_RUN:
            yield Block("run", steps)
        else:
            yield from run
