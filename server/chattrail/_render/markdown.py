"""A chat as a Markdown document."""

import html
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

from attrs import frozen

from chattrail._core.diffs import count_lines
from chattrail._core.markdown import MARGIN_FENCE, code_span, fenced, isolate, literal
from chattrail._core.mentions import parse_citation
from chattrail._core.model import Edit, FileRef, Image, Message, Role, ToolCall, ToolKind
from chattrail._core.paths import Location
from chattrail._core.text import one_line, printable
from chattrail._query.catalog import Catalog
from chattrail._render import wording
from chattrail._render.detail import Detail
from chattrail._render.transcript import Transcript, TranscriptEntry

_LONGEST_SUBJECT = 120


@frozen
class Document:
    text: str
    lines: tuple[int, ...]
    """For each position, the line where its message starts, from 0; or else the next one's."""

    def message_at(self, line: int) -> int | None:
        return bisect_right(self.lines, line) - 1 if self.lines and line >= self.lines[0] else None


def markdown(catalog: Catalog, number: int, detail: Detail = Detail.TOOLS) -> Document:
    """Unmasked, for reading in an editor."""
    transcript = Transcript(catalog, number, detail)
    writer = _Writer(transcript, None)
    pieces = [writer.heading()]
    lines: list[int] = []
    line = pieces[0].count("\n")
    for item, piece in writer.body():
        if isinstance(item, TranscriptEntry):
            lines += [line + 1] * (item.position + 1 - len(lines))
        pieces.append(piece)
        line += piece.count("\n")
    lines += [line] * (transcript.summary.length - len(lines))
    return Document("".join(pieces), tuple(lines))


def markdown_text(transcript: Transcript, folder: Location | None) -> str:
    """`folder` is where it will be saved, for its links."""
    writer = _Writer(transcript, folder)
    return "".join([writer.heading(), *(piece for _, piece in writer.body())])


@frozen
class _Writer:
    transcript: Transcript
    folder: Location | None

    def heading(self) -> str:
        chat = self.transcript.summary
        facts = literal(one_line(" · ".join(wording.facts(chat, self.transcript.project)), 1000))
        return f"# {literal(one_line(chat.title))}\n\n{facts}\n"

    def body(self) -> Iterator[tuple[TranscriptEntry | Transcript, str]]:
        """Each piece starts with a blank line and a block of ours, unless one of ours precedes it.

        Otherwise a message that begins with an indent would continue the list that ended the last.
        """
        before: Message | None = None
        ends_in_prose = False
        for item in self.transcript.items:
            if isinstance(item, Transcript):
                blocks, ends_in_prose = self._subagent(item), False
            else:
                message = item.message
                blocks = self._message(message)
                is_prose = message.role is Role.ASSISTANT and bool(message.text)
                begins_turn = before is None or Role.USER in (before.role, message.role)
                if begins_turn or (is_prose and ends_in_prose):
                    blocks.insert(0, _lead(message))
                if message.dropped and not (before and before.dropped):
                    blocks[:0] = "---", f"*{wording.DROPPED}*"
                before = message
                ends_in_prose = (is_prose and not message.edits) if blocks else ends_in_prose
            yield item, "\n" + "\n\n".join(blocks) + "\n" if blocks else ""

    def _message(self, message: Message) -> list[str]:
        if message.gap:
            return [f"> *{wording.GAP}*"]
        text = message.text and printable(message.text).strip("\n").rstrip()
        blocks = []
        if message.role is Role.THINKING:
            return _folded("Thinking", self._prose(text)) if text else []
        if message.tool and not wording.is_told_by_its_edits(message):
            blocks += self._call(message, message.tool)
        if text and message.role is not Role.TOOL:
            blocks.append(self._prose(text))
        attached = message.files if message.role is Role.USER else ()
        if attached or message.images:
            blocks.append(self._attachments(attached, message.images))
        for edit in message.edits:
            blocks += self._edit(edit)
        if text and message.role is Role.TOOL:
            blocks += _folded("Output", fenced(text))
        return blocks

    def _prose(self, text: str) -> str:
        return isolate(MARGIN_FENCE.sub(self._cited, text) if "```" in text else text)

    def _cited(self, fence: re.Match[str]) -> str:
        """GitHub hides a fence's label, and so would lose the file that it cites."""
        if not (cited := parse_citation(fence["info"])):
            return fence[0]
        language = re.sub(r"\W", "", posixpath.splitext(cited[0])[1])
        code = f"{fence['ticks']}{language}\n{fence['code']}{fence['ticks']}"
        is_apart = fence.start() == 0 or fence.string.endswith("\n\n", 0, fence.start())
        return ("" if is_apart else "\n") + f"{self._link(*cited)}\n\n{code}"

    def _call(self, message: Message, tool: ToolCall) -> list[str]:
        subject = printable(wording.subject(tool, self.transcript.label)).strip()
        line, blocks = _step(wording.verb(tool)), []
        if tool.kind is ToolKind.READ and message.files:
            line += " " + ", ".join([self._link(file.path, file.line) for file in message.files])
        elif "\n" in subject or len(subject) > _LONGEST_SUBJECT:
            blocks.append(fenced(subject, "sh" if tool.kind is ToolKind.SHELL else ""))
        elif subject:
            line += f" {code_span(subject)}"
        if tool.details and (details := printable(tool.details).strip()):
            shown = fenced(details, "json") if details.startswith("{") else isolate(details)
            blocks += _folded("Input", shown)
        return [line + _remark(wording.outcome(tool.status)), *blocks]

    def _edit(self, edit: Edit) -> list[str]:
        line = f"{_step(wording.edit_verb(edit))} {self._link(edit.path)}"
        remark = _remark(wording.outcome(edit.status))
        if not edit.hunks:
            return [line + remark]
        added, removed = count_lines(edit.hunks)
        diff = fenced(printable(wording.unified(edit)), "diff")
        return [f"{line} +{added} −{removed}{remark}", diff]

    def _attachments(self, files: Sequence[FileRef], images: Sequence[Image]) -> str:
        names = [self._link(file.path, file.line) for file in files]
        names += [f"{literal(one_line(image.name))} (image)" for image in images]
        return f"Attached: {', '.join(names)}"

    def _subagent(self, subagent: Transcript) -> list[str]:
        title = html.escape(one_line(subagent.summary.title), quote=False)
        body = "".join([piece for _, piece in _Writer(subagent, self.folder).body()])
        return _folded(f"Subagent: {title}", body.strip("\n"))

    def _link(self, path: str, line: int | None = None) -> str:
        name = one_line(self.transcript.label(path), 1000) or "?"
        label = code_span(f"{name}:{line}" if line else name)
        href = self.transcript.href(path, line, self.folder)
        # A bracket in the label could end it early, and make the line a definition.
        return f"[{label}]({href})" if href and "]:" not in label else label


def _lead(message: Message) -> str:
    lead = "**user:**" if message.role is Role.USER else "**assistant:**"
    if message.timestamp is None:
        return lead
    return f"{lead} *{wording.readable_time(message.timestamp)}*"


@lru_cache(maxsize=256)
def _step(verb: str) -> str:
    return f"> **{literal(one_line(verb))}**"


def _remark(word: str) -> str:
    return f" *({word})*" if word else ""


def _folded(summary: str, body: str) -> list[str]:
    return [f"<details><summary>{summary}</summary>", body, "</details>"]
