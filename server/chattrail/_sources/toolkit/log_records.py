"""The JSON objects of a file as people save it: one a line, indented, or in an array."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple, TextIO

from chattrail._sources.toolkit.records import BadRecord, Record, parse_jsonc, parse_record

_PIECE = 2**16
_SPREAD = re.compile(r"\s*(?:\{\s*\Z|\[\s*(?:[{\]]|\Z))")
_TOKEN = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+(?:"|(\\?\Z))?|[{}]')
_BETWEEN_OBJECTS = " \t\r\n,[]"


class Located(NamedTuple):
    line: int
    """Where it starts, from 1."""
    record: Record | BadRecord


def log_records(file: TextIO) -> Iterator[Located]:
    """Holds one object in memory at a time, and never seeks, so that a pipe will do."""
    number, first = 1, file.readline(_PIECE)
    while first.isspace():
        number, first = number + first.count("\n"), file.readline(_PIECE)
    if _SPREAD.match(first):
        sources = _objects(file, first, number)
    else:
        first += "" if first.endswith("\n") else file.readline()
        sources = _lines(chain([first], file), number)
    for line, source in sources:
        yield Located(line, _parse(source))


def _parse(source: str) -> Record | BadRecord:
    try:
        return parse_record(source)
    except BadRecord as bad:
        # One that was edited by hand may have a trailing comma or a comment.
        with suppress(BadRecord):
            if isinstance(record := parse_jsonc(source), dict):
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
