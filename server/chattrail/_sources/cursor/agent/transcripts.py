"""Agent transcripts: the text copies of chats that both Cursor and its CLI write.

They hold no tool results, so a call that was refused looks like one that ran.
"""

from pathlib import Path

from attrs import evolve

from chattrail._core.model import Chat, Clue, Evidence, Message, Role
from chattrail._core.text import well_formed
from chattrail._sources.cursor.agent.text_transcript import read_text_transcript
from chattrail._sources.cursor.agent.wrappers import add_prompt, visible_reply
from chattrail._sources.source import ChatMetadata, ReadResult, StoreKind
from chattrail._sources.toolkit.dialogue import (
    Call,
    Dialogue,
    Outcome,
    content_blocks,
    content_text,
    time_span,
)
from chattrail._sources.toolkit.files import modified_at, read_lines, read_record
from chattrail._sources.toolkit.folder_source import FolderSource
from chattrail._sources.toolkit.jsonl import LogFormat, Records, read_log
from chattrail._sources.toolkit.records import Record, epoch_ms, mapping, text


class TranscriptSource(FolderSource):
    def chat_id(self, file: Path) -> str | None:
        placed = file.parent == self.folder or file.parent.name in (file.stem, "subagents")
        return file.stem if placed and file.suffix in (".jsonl", ".txt") else None

    def metadata(self, files: dict[str, list[Path]]) -> tuple[ChatMetadata, ...]:
        project = self.folder.parent
        trusted = text(read_record(project / ".workspace-trusted"), "workspacePath")
        clues = (Clue(Evidence.SLUG, well_formed(project.name)),)
        known = (Clue(Evidence.REPOSITORY, trusted),) if trusted else ()
        return tuple(
            ChatMetadata(
                chat_id, known + clues, parent_id=next(filter(None, map(_parent, copies)), None)
            )
            for chat_id, copies in files.items()
        )

    def read_file(self, file: Path, chat_id: str) -> ReadResult:
        if file.suffix == ".txt":
            reading = ReadResult(_chat(chat_id, read_text_transcript(read_lines(file))))
        else:
            reading = read_log(file, FORMAT, chat_id)
        if not reading.chat:
            return reading
        updated_at = reading.chat.updated_at or epoch_ms(modified_at(file))
        chat = evolve(reading.chat, updated_at=updated_at, parent_id=_parent(file))
        return evolve(reading, chat=chat)


def _parent(file: Path) -> str | None:
    return well_formed(file.parent.parent.name) if file.parent.name == "subagents" else None


def _recognises(record: Record) -> bool:
    if "role" in record:
        return "content" in mapping(record, "message")
    return record.get("type") == "turn_ended"


def _read(records: Records, chat_id: str) -> Chat | None:
    dialogue = Dialogue()
    status = ""
    for record in records:
        if record is None:
            dialogue.mark_gap()
            continue
        content = mapping(record, "message").get("content")
        if record.get("role") == "user":
            add_prompt(dialogue, content_text(content))
            status = ""
        elif record.get("role") == "assistant":
            for block in content_blocks(content):
                _add_block(dialogue, block)
        elif record.get("type") == "turn_ended":
            status = text(record, "status").replace("success", "completed")
    return _chat(chat_id, dialogue.finish(), status or None)


def _add_block(dialogue: Dialogue, block: Record) -> None:
    if block.get("type") == "tool_use":
        arguments = mapping(block, "input") or text(block, "input")
        dialogue.did(Call(text(block, "name"), arguments), Outcome())
    else:
        dialogue.say(Role.THINKING, text(block, "thinking"))
        dialogue.say(Role.ASSISTANT, visible_reply(text(block, "text")))


def _chat(chat_id: str, messages: tuple[Message, ...], status: str | None = None) -> Chat | None:
    if not messages:
        return None
    first, last = time_span(messages)
    return Chat(
        chat_id, StoreKind.TRANSCRIPTS, messages, created_at=first, updated_at=last, status=status
    )


FORMAT = LogFormat(_recognises, _read)
