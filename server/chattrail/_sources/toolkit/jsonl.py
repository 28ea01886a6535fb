"""Read logs of JSON records: as agents write them, one a line, or as people save them."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol, TextIO

from attrs import evolve

from chattrail._core.model import Chat, Problem, ProblemKind
from chattrail._sources.source import ReadResult
from chattrail._sources.toolkit import records
from chattrail._sources.toolkit.dialogue import Dialogue
from chattrail._sources.toolkit.files import read_lines
from chattrail._sources.toolkit.records import Record

NumberedRecord = tuple[int, Record | records.BadRecord]
Records = Iterable[Record | None]
"""A log's records in order, with None in the place of one that is damaged."""
_PIECE = 2**16
_MULTILINE_START = re.compile(r"\s*(?:\{\s*\Z|\[\s*(?:[{\]]|\Z))")
_TOKEN = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+(?:"|(\\?\Z))?|[{}]')
_JOINT = re.compile(r"\}\s*\{")
_BETWEEN_OBJECTS = " \t\r\n,[]"


class LogFormat(NamedTuple):
    recognises: Callable[[Record], bool]
    """Whether a record has a shape that only this format's records have."""
    read: Callable[[Records, str], ReadResult]
    """The string is the id to use if the records name none."""


class LogReader(Protocol):
    """Takes a log's records in one pass, and then gives their chat.

    It is an attrs class. A resume point holds its fields, all but the dialogue.
    """

    dialogue: Dialogue

    def add(self, record: Record) -> None: ...

    def chat(self, fallback_id: str) -> Chat | None: ...

    def to_save(self) -> "LogReader":
        """Return a copy without what it remembers of old records, so that it stays small."""


def read_with(new_reader: Callable[[], LogReader], log: Records, chat_id: str) -> ReadResult:
    """Read a log with a new reader. With the first argument bound, it is a format's `read`."""
    reader = new_reader()
    for record in log:
        if record is None:
            reader.dialogue.mark_gap()
        else:
            reader.add(record)
    return ReadResult(reader.chat(chat_id), unknown=reader.dialogue.unknown)


def read_log(path: Path, log_format: LogFormat, chat_id: str) -> ReadResult:
    """Read a chat from a file that its agent may still be writing. Raises OSError."""
    return read_records(path, file_records(path), log_format, chat_id)


def read_records(
    path: Path, log: Iterable[Record | Problem], log_format: LogFormat, chat_id: str
) -> ReadResult:
    """Read a chat from records. `path` is named if none of them is of this format."""
    problems: list[Problem] = []
    found = recognised = False

    def readable() -> Iterator[Record | None]:
        nonlocal found, recognised
        for record in log:
            if isinstance(record, Problem):
                problems.append(record)
                yield None
            else:
                found, recognised = True, recognised or log_format.recognises(record)
                yield record

    result = log_format.read(readable(), chat_id)
    if found and not recognised and not result.chat:
        problems.append(unknown_layout().problem(path))
    return evolve(result, problems=tuple(problems))


def file_records(path: Path) -> Generator[Record | Problem, None, None]:
    """Yield the records of an agent's log, but for a half-written last one. Raises OSError."""
    for number, line in enumerate(read_lines(path), 1):
        yield from line_records(path, number, line)


def line_records(path: Path, number: int, line: str) -> Iterator[Record | Problem]:
    if line.isspace():
        return
    try:
        yield records.parse_record(line)
    except records.BadRecord as bad:
        half_written = not line.endswith("\n") and line.lstrip().startswith("{")
        for record in _split_joined(line, bad):
            if not isinstance(record, records.BadRecord):
                yield record
            elif record.kind is ProblemKind.OVER_LIMIT or not half_written:
                yield record.problem(path, f"line {number}")


def _split_joined(line: str, bad: records.BadRecord) -> list[Record | records.BadRecord]:
    """Return the records of a bad line on which two writers met, `{...}{...}`, or else `bad`."""
    if bad.kind is ProblemKind.OVER_LIMIT or not (line.startswith("{") and _JOINT.search(line)):
        return [bad]
    parts = [_parse(source) for _, source in _objects(StringIO(), line, 1)]
    return parts if parts and isinstance(parts[0], dict) else [bad]


def unknown_layout() -> records.BadRecord:
    return records.BadRecord(ProblemKind.UNKNOWN_LAYOUT, "has an unknown layout")


def log_records(file: TextIO) -> Iterator[NumberedRecord]:
    """Yield the JSON objects of a file: one a line, indented, or in an array.

    It holds one object in memory at a time, and never seeks, so that a pipe will do.
    """
    number, first = 1, file.readline(_PIECE)
    while first.isspace():
        number, first = number + first.count("\n"), file.readline(_PIECE)
    if _MULTILINE_START.match(first):
        sources = _objects(file, first, number)
    else:
        first += "" if first.endswith("\n") else file.readline()
        sources = _lines(chain([first], file), number)
    for line, source in sources:
        record = _parse(source)
        for part in [record] if isinstance(record, dict) else _split_joined(source, record):
            yield line, part


def _parse(source: str) -> Record | records.BadRecord:
    try:
        return records.parse_record(source)
    except records.BadRecord as bad:
        # One that was edited by hand may have a trailing comma or a comment.
        with suppress(records.BadRecord):
            if isinstance(record := records.parse_jsonc(source), dict):
                return record
        return bad


def _lines(lines: Iterable[str], first_number: int) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, first_number):
        # Joining files leaves their byte order marks inside.
        if bare := line.strip().lstrip("\ufeff").removesuffix(","):
            yield number, bare


def _objects(file: TextIO, piece: str, number: int) -> Iterator[tuple[int, str]]:
    """Find the outermost objects by their braces, and whatever else lies between them."""
    parts: list[str] = []
    depth = opened_at = 0
    indent = None
    starts_line = True
    while piece:
        margin = piece.find("{") if starts_line and piece.lstrip().startswith("{") else None
        if depth and margin is not None and margin == indent:
            # The next object opens where this one did, so this one lacks its end.
            yield opened_at, "".join(parts)
            depth = 0
        done, carried = 0, ""
        for token in _TOKEN.finditer(piece):
            if token[1] is not None:
                piece, carried = piece[: token.start()], token[0]
            elif token[0] == "{":
                if not depth:
                    yield from _stray(number, piece[done : token.start()])
                    parts, done, opened_at, indent = [], token.start(), number, margin
                depth += 1
            elif token[0] == "}" and depth and not (depth := depth - 1):
                yield opened_at, "".join([*parts, piece[done : token.end()]])
                done = token.end()
        if depth:
            parts.append(piece[done:])
        else:
            yield from _stray(number, piece[done:])
        starts_line = piece.endswith("\n")
        number += starts_line
        # A string that the piece cut short is scanned again with the next, which is as long.
        more = file.readline(max(_PIECE, len(carried)))
        piece = carried + more if more else ""
    if depth:
        yield opened_at, "".join(parts)


def _stray(number: int, text: str) -> Iterator[tuple[int, str]]:
    if stray := text.strip(_BETWEEN_OBJECTS):
        yield number, stray
