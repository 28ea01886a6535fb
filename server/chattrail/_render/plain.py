"""Plain text that is safe for a terminal. Every command imports this, so it must stay light."""

import re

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


def printable(text: str) -> str:
    """Without escape sequences, control characters and direction overrides; lines end in LF."""
    unusual = text.encode(errors="replace").translate(None, _HARMLESS_BYTES)
    if unusual.decode().isprintable():
        return text
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    """The printable start of `text` on a single line of at most `limit` characters."""
    start = text.lstrip()[: limit * 8]
    line = " ".join(printable(start).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
