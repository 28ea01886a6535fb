"""Chats and other agents' logs as one JSONL timeline."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from chattrail._core.errors import ChattrailError
from chattrail._core.model import Chat, Problem
from chattrail._export.options import ExportOptions
from chattrail._query.catalog import Catalog
from chattrail._render import wording
from chattrail._render.conversation import Json, as_line, as_lines
from chattrail._render.detail import Detail, at_detail
from chattrail._render.masking import Masker
from chattrail._render.transcript import Transcript, TranscriptEntry
from chattrail._sources.logs import PlainLine, read_any_log
from chattrail._sources.toolkit.records import epoch_ms

_NEVER = 2**62


def merge(
    catalog: Catalog,
    numbers: Sequence[int],
    logs: Sequence[Path],
    options: ExportOptions,
    out: BinaryIO,
) -> list[Problem]:
    """Nothing is written unless every log is of a known shape. A chat given twice counts once."""
    masker = Masker() if options.redact else None
    problems: list[Problem] = []
    members = (catalog.rows[member] for n in numbers for member in catalog.family(n))
    archived = {row.id: row.length for row in members}
    logged: set[int] = set()
    try:
        with closing(_Timeline()) as timeline:
            for number in reversed(numbers):
                row = catalog.rows[number]
                lines = as_lines(Transcript(catalog, number, options.detail, masker))
                timeline.add_chat(lines, row.created_at or row.updated_at)
            for path, name in _named(logs).items():
                for item in read_any_log(path, name):
                    if isinstance(item, Problem):
                        problems.append(item)
                    elif isinstance(item, PlainLine):
                        timeline.add((path, item.agent, item.session), _plain_line(item, masker))
                    elif len(item.messages) > archived.get(item.id, 0) and hash(item) not in logged:
                        logged.add(hash(item))
                        lines = _lines(item, options.detail, masker)
                        timeline.add_chat(lines, item.created_at or item.updated_at)
            out.writelines(timeline.ordered())
    except sqlite3.OperationalError as error:
        raise ChattrailError(f"Cannot sort the timeline in a temporary file: {error}") from error
    return problems


class _Timeline:
    """Sorts on disk. A line is filed under the latest time that its chat has reached.

    So a chat's order holds when its clock runs backwards, and an undated line follows the one
    before it. Undated lines that open a chat go just before its first dated one.
    """

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript("""
            PRAGMA temp_store = FILE;
            CREATE TABLE lines (chat INTEGER, time INTEGER, json BLOB);
            CREATE TABLE starts (chat INTEGER PRIMARY KEY, time INTEGER);
        """)
        self._clocks: dict[object, tuple[int, int | None]] = {}

    def add_chat(self, lines: Iterable[Json], began_at: int | None) -> None:
        chat = object()
        for line in lines:
            self.add(chat, line)
        if chat in self._clocks:
            self._start(self._clocks[chat][0], began_at)

    def add(self, chat: object, line: Json) -> None:
        number, clock = self._clocks.get(chat, (len(self._clocks), None))
        if time := epoch_ms(line.get("timestamp")):
            if clock is None:
                self._start(number, time)
            clock = max(time, clock or time)
        self._clocks[chat] = number, clock
        json = orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)
        self._db.execute("INSERT INTO lines VALUES (?, ?, ?)", (number, clock, json))

    def ordered(self) -> Iterator[bytes]:
        """A chat without any time comes last."""
        sql = """
            SELECT json FROM lines LEFT JOIN starts USING (chat)
            ORDER BY coalesce(lines.time, starts.time, ?), chat, lines.rowid
        """
        return (json for (json,) in self._db.execute(sql, (_NEVER,)))

    def close(self) -> None:
        self._db.close()

    def _start(self, number: int, time: int | None) -> None:
        self._db.execute("INSERT OR IGNORE INTO starts VALUES (?, ?)", (number, time))


def _named(logs: Sequence[Path]) -> dict[Path, str]:
    """Each log once, under its file's name, with as many folders as tell it from a namesake."""
    distinct = {path.resolve(): path for path in logs}
    names = {}
    for real, path in distinct.items():
        namesakes = [other for other in distinct if other.stem == real.stem]
        around = (up for up in real.parents if all(up in other.parents for other in namesakes))
        shared = next(around, real.parents[-1])
        names[path] = real.parent.relative_to(shared).joinpath(path.stem).as_posix()
    return names


def _lines(chat: Chat, detail: Detail, masker: Masker | None) -> Iterator[Json]:
    for position, message in enumerate(chat.messages):
        if shown := at_detail(message, detail):
            entry = TranscriptEntry(position, masker.message(shown) if masker else shown)
            yield as_line(chat.id, chat.agent, entry)


def _plain_line(line: PlainLine, masker: Masker | None) -> Json:
    fields: Json = {"session": line.session}
    if line.timestamp is not None:
        fields["timestamp"] = wording.iso_time(line.timestamp)
    fields |= {"actor": line.actor, "content": line.content, "agent": line.agent} | line.extras
    return _masked(fields, masker) if masker else fields


def _masked(value: Any, masker: Masker) -> Any:
    if isinstance(value, dict):
        return {key: _masked(inner, masker) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, masker) for inner in value]
    return masker.text(value) if isinstance(value, str) else value
