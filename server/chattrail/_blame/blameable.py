"""Reading a file for blame, and refusing one that is missing, binary, huge or minified."""

import os

from chattrail._blame.indexing import LARGEST_TEXT
from chattrail._core.paths import Location
from chattrail._core.text import open_text
from chattrail._query.catalog import Catalog

_LONGEST_LINE = 1_000
"""Characters beyond which a line may be minified code."""


class NotBlameable(Exception):
    """A file cannot be blamed. The message says why, as a sentence for the user."""


def read_blameable(catalog: Catalog, file: Location) -> str:
    """Return a file's text, or raise NotBlameable. Its name may come from an untrusted chat."""
    if catalog.exists(file) is None:
        raise NotBlameable("The file is on another machine, and its text was not given.")
    path = catalog.local_path(file)
    if path is None or not os.path.exists(path):
        raise NotBlameable("There is no such file.")
    if not os.path.isfile(path):
        raise NotBlameable("This is not a regular file.")
    try:
        with open_text(path) as stream:
            return require_blameable(stream.read(LARGEST_TEXT + 1))
    except OSError as error:
        raise NotBlameable(f"The file cannot be read: {error.strerror}.") from error


def require_blameable(text: str) -> str:
    """Return the text unchanged, or raise NotBlameable if it is binary, huge or minified."""
    if "\0" in text or text.count("\ufffd") > 8 + len(text) // 4:
        raise NotBlameable("The file is binary.")
    if len(text) > LARGEST_TEXT:
        raise NotBlameable(f"The file is too large: it has over {LARGEST_TEXT:,} characters.")
    # A paragraph of prose can be as long as minified code, but has more spaces.
    dense = (
        len(line)
        for line in text.split("\n")
        if len(line) > _LONGEST_LINE
        and (len(line) > 10 * _LONGEST_LINE or (line.isascii() and line.count(" ") < len(line) / 9))
    )
    if 2 * sum(dense) > len(text):
        raise NotBlameable("The file is minified.")
    return text
