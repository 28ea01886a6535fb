"""Fingerprints of text that survive reformatting, by which to find the file a block came from.

A mark is the hash of the letters and digits that follow the start of a line, however many lines
they span. An edit stores one every few lines; a file is looked up by those of all its lines.
"""

from collections.abc import Iterable
from itertools import accumulate
from zlib import crc32

_LENGTH = 32
_SPACING = 48
_IGNORED = bytes(byte for byte in range(128) if not chr(byte).isalnum() and chr(byte) != "\n")


def sparse_marks(passages: Iterable[str]) -> set[int]:
    marks = set()
    for passage in passages:
        letters, starts = _letters(passage)
        due, last = 0, len(letters) - _LENGTH
        for start in starts:
            if due <= start <= last:
                marks.add(crc32(letters[start : start + _LENGTH]))
                due = start + _SPACING
    return marks


def all_marks(text: str) -> set[int]:
    letters, starts = _letters(text)
    return {crc32(letters[start : start + _LENGTH]) for start in starts}


def _letters(text: str) -> tuple[bytes, Iterable[int]]:
    """The letters and digits, and where each line starts among them."""
    lines = text.encode(errors="replace").translate(None, _IGNORED).split(b"\n")
    return b"".join(lines), accumulate(map(len, lines), initial=0)
