"""A chat as plain text."""

from collections.abc import Iterator
from textwrap import indent

from chattrail._core.model import Message, Role
from chattrail._core.text import one_line, printable
from chattrail._render import wording
from chattrail._render.transcript import Transcript

_INDENT = "    "


def plain_text(transcript: Transcript) -> str:
    chat = transcript.summary
    title = one_line(chat.title)
    heading = [title, "=" * len(title), " · ".join(wording.facts(chat, transcript.project))]
    return printable("\n\n".join(["\n".join(heading), *_paragraphs(transcript)])) + "\n"


def _paragraphs(transcript: Transcript) -> Iterator[str]:
    was_dropped = False
    for item in transcript.items:
        if isinstance(item, Transcript):
            yield f"subagent: {one_line(item.summary.title)}"
            yield indent("\n\n".join(_paragraphs(item)), _INDENT)
            continue
        if item.message.dropped and not was_dropped:
            yield f"[{wording.DROPPED}]"
        was_dropped = item.message.dropped
        if lines := _lines(transcript, item.message):
            yield "\n".join(lines)


def _lines(transcript: Transcript, message: Message) -> list[str]:
    if message.gap:
        return [f"[{wording.GAP}]"]
    lines: list[str] = []
    text = message.text.strip("\r\n").rstrip()
    if message.role is Role.USER or (text and message.role is not Role.TOOL):
        time = f" {wording.readable_time(message.timestamp)}" if message.timestamp else ""
        lines += f"{message.role}:{time}", text
    if message.role is Role.USER:
        lines += [f"attached: {transcript.label(file.path)}" for file in message.files]
    lines += [f"attached: {image.name} (image)" for image in message.images]
    if (tool := message.tool) and not wording.is_told_by_its_edits(message):
        subject = wording.subject(tool, transcript.label)
        call = _tool_line(wording.verb(tool), subject, wording.outcome(tool.status))
        lines += call, indent(tool.details, _INDENT)
    for edit in message.edits:
        path = transcript.label(edit.path)
        call = _tool_line(wording.edit_verb(edit), path, wording.outcome(edit.status))
        lines += call, indent(wording.unified(edit), _INDENT)
    if message.role is Role.TOOL:
        lines.append(indent(text, _INDENT))
    return list(filter(None, lines))


def _tool_line(verb: str, subject: str, outcome: str) -> str:
    return " ".join(filter(None, ["tool:", verb, subject, outcome and f"({outcome})"]))
