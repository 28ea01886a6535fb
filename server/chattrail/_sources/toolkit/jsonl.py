"""Chats that an agent keeps as one JSON record a line."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from chattrail._core.model import Chat, Problem, ProblemKind
from chattrail._sources.source import ReadResult
from chattrail._sources.toolkit.files import read_lines
from chattrail._sources.toolkit.records import BadRecord, Record, parse_record

Records = Iterable[Record | None]
"""A log's records in order, with None in the place of one that is damaged."""


class LogFormat(NamedTuple):
    recognises: Callable[[Record], bool]
    """Whether a record has a shape that only this format's records have."""
    read: Callable[[Records, str], Chat | None]
    """The string is the id to use if the records name none."""


def read_log(path: Path, log_format: LogFormat, chat_id: str) -> ReadResult:
    """Read a file that its agent may still be writing. Raises OSError."""
    problems: list[Problem] = []
    found = recognised = False

    def records() -> Iterator[Record | None]:
        nonlocal found, recognised
        for number, line in enumerate(read_lines(path), 1):
            if line.isspace():
                continue
            try:
                record = parse_record(line)
            except BadRecord as bad:
                half_written = not line.endswith("\n") and line.lstrip().startswith("{")
                if bad.kind is ProblemKind.OVER_LIMIT or not half_written:
                    problems.append(bad.problem(path, f"line {number}"))
                    yield None
            else:
                found, recognised = True, recognised or log_format.recognises(record)
                yield record

    chat = log_format.read(records(), chat_id)
    if found and not recognised and not chat:
        problems.append(unknown_layout().problem(path))
    return ReadResult(chat, tuple(problems))


def unknown_layout() -> BadRecord:
    return BadRecord(ProblemKind.UNKNOWN_LAYOUT, "has a layout that we do not know")
