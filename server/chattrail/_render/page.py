"""A chat as an HTML page: whole for an export, or chunk by chunk for a live view."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from attrs import evolve, frozen
from markupsafe import Markup

from chattrail._core import message_parts as parts
from chattrail._core import paths
from chattrail._core.model import Edit, Image, Role
from chattrail._core.paths import Location
from chattrail._core.text import printable
from chattrail._query.transcript import Transcript, TranscriptEntry
from chattrail._render.highlight import highlight
from chattrail._render.html import Host, templates
from chattrail._render.marking import marked
from chattrail._render.prose import code_block, prose
from chattrail._search.terms import Term

_SHORTEST_RUN = 3
"""This many tool calls in a row are folded into one line that sums them up."""
_STEP_PARTS = (parts.ToolStep, parts.ToolOutput, parts.Thinking)
"""A message with only these is a step: one line, which opens to show more."""
_LARGEST_IMAGE = 8 * 1024 * 1024
# Images are known by content, so that a chat cannot get any other file copied into an export.
_IMAGE_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)",
    re.DOTALL,
)


def whole_page(transcript: Transcript, folder: Location | None) -> Iterator[str]:
    """Render one chat with nothing left to fetch. `folder` is where it will be saved."""
    view = ChatView(transcript, Host.FILE, folder=folder)
    return view.page({0: view.messages()}, 1, {})


def collection_page(transcripts: Iterable[Transcript], folder: Location | None) -> Iterator[str]:
    """Render any number of chats on one page, holding one of them in memory at a time."""
    views = (
        ChatView(transcript, Host.FILE, folder=folder, prefix=f"c{index}-")
        for index, transcript in enumerate(transcripts)
    )
    return templates.get_template("collection.html").generate(views=views, host=Host.FILE, start={})


class _HtmlBlock(NamedTuple):
    kind: str
    """The name of its macro in `blocks.html`."""
    content: "TranscriptEntry | Transcript | list[TranscriptEntry] | None" = None


class DiffLine(NamedTuple):
    sign: str
    number: int | None
    html: Markup


@frozen
class ChatView:
    """A transcript with all that decides how it looks on one page. Templates call its methods."""

    transcript: Transcript
    host: Host
    terms: Sequence[Term] = ()
    """The words of a search, to mark."""
    folder: Location | None = None
    """Where the page is saved, for its links."""
    prefix: str = ""
    """Keeps element ids apart when a page holds several chats."""
    is_nested: bool = False

    def page(
        self, chunks: Mapping[int, Markup], count: int, start: Mapping[str, object]
    ) -> Iterator[str]:
        """Render a page of `count` chunks, with a placeholder for each that is not in `chunks`.

        `start` is handed to the page's script.
        """
        return templates.get_template("transcript.html").generate(
            view=self, host=self.host, start=start, chunks=chunks, count=count
        )

    def header(self) -> str:
        return templates.get_template("header.html").render(view=self)

    def outline(self) -> str:
        return templates.get_template("outline.html").render(view=self)

    def messages(self) -> Markup:
        blocks = _fold_runs(_blocks(self.transcript))
        template = templates.get_template("blocks.html")
        return Markup(template.render(view=self, blocks=blocks, data_uri=_data_uri))

    def nested(self, subagent: Transcript) -> "ChatView":
        prefix = f"s{paths.md5(subagent.summary.id)[:8]}-"
        return evolve(self, transcript=subagent, prefix=prefix, is_nested=True)

    def mark(self, text: str) -> Markup:
        return marked(text, self.terms)

    def prose(self, markdown: str) -> Markup:
        return self.mark(prose(printable(markdown), self))

    def code(self, code: str, language: str = "") -> Markup:
        return self.mark(code_block(printable(code), language))

    def diff(self, edit: Edit) -> Iterator[list[DiffLine]]:
        """Yield the lines of each hunk, numbered as in the file that the edit left."""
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
        label, root = self.transcript.locate(path)
        if root is None or root.local is None:
            return None
        return f"cursor://file{quote(root.join(label).path, safe='/:')}:{line or 1}"


def _blocks(transcript: Transcript) -> Iterator[_HtmlBlock]:
    for item in transcript.items:
        if isinstance(item, Transcript):
            yield _HtmlBlock("subagent", item)
            continue
        is_prompt = item.message.role is Role.USER
        if item.starts_dropped:
            yield _HtmlBlock("rewind")
        if item.starts_turn and not is_prompt:
            yield _HtmlBlock("speaker", item)
        if item.message.gap:
            yield _HtmlBlock("gap", item)
        elif is_prompt:
            yield _HtmlBlock("prompt", item)
        elif shown := transcript.parts(item):
            is_step = all(isinstance(part, _STEP_PARTS) for part in shown)
            yield _HtmlBlock("step" if is_step else "reply", item)


def _fold_runs(blocks: Iterator[_HtmlBlock]) -> Iterator[_HtmlBlock]:
    for are_steps, group in groupby(blocks, lambda block: block.kind == "step"):
        run = list(group)
        steps = [block.content for block in run if isinstance(block.content, TranscriptEntry)]
        if are_steps and sum(step.message.tool is not None for step in steps) >= _SHORTEST_RUN:
            yield _HtmlBlock("run", steps)
        else:
            yield from run


def _data_uri(image: Image) -> str | None:
    """Return an image as a URI that holds it, or None if it is gone, remote or no image."""
    location = paths.parse(image.path) if image.path else None
    if location is None or location.local is None or location.path.startswith("//"):
        return None
    try:
        if not location.local.is_file() or location.local.stat().st_size > _LARGEST_IMAGE:
            return None
        data = location.local.read_bytes()
    except OSError:
        return None
    kind = _IMAGE_SIGNATURE.match(data)
    return kind and f"data:image/{kind.lastgroup};base64,{base64.b64encode(data).decode()}"
