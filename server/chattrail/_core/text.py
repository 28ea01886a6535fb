"""Decode and trim plain text, and make it safe to store and to print."""

import io
import json
import os
import re
from pathlib import Path

MASK = "[REDACTED]"
"""What stands in the place of a secret."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROLS = re.compile(
    r"""
    \x1b\[ [0-?]* [ -/]* [@-~]                          # colours and cursor movement
  | \x1b[\]PX^_] [^\x07\x1b\n]* (?:\x07|\x1b\\)         # titles, links, the clipboard
  | \x1b[()][0-9A-Z]                                    # character sets
  | [\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]
    """,
    re.VERBOSE,
)
_HARMLESS_BYTES = bytes([9, 10, *range(32, 127)])


def decode(data: bytes, errors: str = "replace") -> str:
    """Decode UTF-8 or UTF-16, with or without a byte order mark."""
    return data.decode(json.detect_encoding(data), errors)


def open_text(path: Path) -> io.TextIOWrapper:
    """Open a file to read it as `decode` would, with every kind of line break as LF."""
    file = path.open("rb")
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), errors="replace")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which file names and JSON can hold but SQLite and TOML refuse."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_well_formed(text: str | os.PathLike[str]) -> bool:
    """Whether the text has no lone surrogate. A file name has one for each byte not in UTF-8."""
    return not _SURROGATE.search(os.fspath(text))


def printable(text: str) -> str:
    """Remove escape sequences, control characters and direction overrides; end lines in LF."""
    # Most text has nothing to remove, and this check is much quicker than the pattern.
    unusual = text.encode(errors="replace").translate(None, _HARMLESS_BYTES)
    if unusual.decode().isprintable():
        return text
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    """Return the printable start of `text` on a single line of at most `limit` characters."""
    start = text.lstrip()[: limit * 8]
    line = " ".join(printable(start).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def strip_elements(text: str, names: str) -> str:
    """Remove elements such as `<context>...</context>` from both ends of a text, not its middle.

    `names` is a regular expression for the names of their tags.
    """
    opening_tag = re.compile(rf"\s*<({names})(?: [^<>]*)?>")
    closing_tag = re.compile(f"</({names})>")
    start, end = 0, len(text.rstrip())
    while opening := opening_tag.match(text, start):
        if (found := text.find(closing := f"</{opening[1]}>", opening.end())) < 0:
            break
        start = found + len(closing)
    while last := closing_tag.fullmatch(text, max(text.rfind("</", start, end), start), end):
        if (found := text.rfind(f"\n<{last[1]}>", start, end)) < 0:
            break
        end = found
        while end > start and text[end - 1].isspace():
            end -= 1
    return text[start:end]


def counted(count: int, noun: str) -> str:
    """Return a count with its noun: `1 chat`, `1,200 chats`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
