"""A folder of sessions, each one JSON object or a log of the changes to that object."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from chattrail._core.model import Chat, Clue, Evidence
from chattrail._sources.copilot.session import read_session
from chattrail._sources.cursor.workspaces import Workspaces
from chattrail._sources.source import ChatMetadata, ReadResult, StoreKind
from chattrail._sources.toolkit.files import read_text
from chattrail._sources.toolkit.folder_source import FolderSource
from chattrail._sources.toolkit.jsonl import LogFormat, Records, read_log, unknown_layout
from chattrail._sources.toolkit.records import Record, items, mapping, number, parse_record

_WHOLE, _SET, _APPEND, _DELETE = range(4)


class CopilotSource(FolderSource):
    def chat_id(self, file: Path) -> str | None:
        # VS Code leaves the old file behind when it moves a session to a log.
        current = file.suffix == ".json" and not file.with_suffix(".jsonl").exists()
        return file.stem if current or file.suffix == ".jsonl" else None

    def metadata(self, files: dict[str, list[Path]]) -> tuple[ChatMetadata, ...]:
        window = self.folder.parent
        folders = Workspaces(window.parent, self.machine).of_window(window.name)
        clues = tuple(Clue(Evidence.WINDOW, folder) for folder in folders)
        return tuple(ChatMetadata(chat_id, clues) for chat_id in files if clues)

    def read_file(self, file: Path, chat_id: str) -> ReadResult:
        if file.suffix == ".jsonl":
            return read_log(file, FORMAT, chat_id)
        session = parse_record(read_text(file).strip() or '{"requests": []}')
        if not _is_session(session):
            raise unknown_layout()
        return ReadResult(read_session(session, chat_id, StoreKind.COPILOT))


def _is_session(record: Record) -> bool:
    return isinstance(record.get("requests"), list)


def _recognises(record: Record) -> bool:
    return _is_session(mapping(record, "v") if record.get("kind") == _WHOLE else record)


def _read(records: Records, chat_id: str) -> Chat | None:
    session: Record = {"requests": []}
    for record in filter(None, records):
        if _recognises(record):
            session = mapping(record, "v") or record
        else:
            # A change may be to something that a damaged line should have made.
            with suppress(LookupError, TypeError, ValueError):
                _change(session, record)
    return read_session(session, chat_id, StoreKind.COPILOT)


def _change(session: Record, change: Record) -> None:
    *way, last = items(change, "k")
    holder: Any = session
    for step in way:
        holder = holder[step]
    if not isinstance(holder, list) and not (isinstance(holder, dict) and isinstance(last, str)):
        return
    kind = change.get("kind")
    if kind == _APPEND:
        old: Any = holder.get(last, []) if isinstance(holder, dict) else holder[last]
        if isinstance(old, list):
            if (length := number(change, "i")) is not None:
                del old[max(length, 0) :]
            old += items(change, "v")
            holder[last] = old
    elif kind in (_SET, _DELETE):
        holder[last] = change.get("v") if kind == _SET else None


FORMAT = LogFormat(_recognises, _read)
