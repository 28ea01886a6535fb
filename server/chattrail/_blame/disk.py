"""Reading today's files, whose names may come from a chat and so cannot be trusted."""

import os
from pathlib import Path

from chattrail._blame.entry import LARGEST_TEXT
from chattrail._paths import Location
from chattrail._projects.catalog import Catalog
from chattrail._sources.records import open_text

_LONGEST_LINE = 1_000


class Unfit(Exception):
    """A file that cannot be matched. The message says why, as a sentence."""


def reachable(catalog: Catalog, file: Location) -> Path | None:
    """On Windows, merely looking for `\\\\host\\share` signs in to that host."""
    is_foreign_share = file.path.startswith("//") and not catalog.project.holds(file)
    return None if is_foreign_share else file.local


def exists(catalog: Catalog, file: Location) -> bool | None:
    """None when this process cannot tell."""
    if (path := reachable(catalog, file)) is not None:
        return os.path.exists(path)
    return None if file.authority or file.local else False


def read(catalog: Catalog, file: Location) -> str:
    """The text of a file that is fit for matching. Raises Unfit."""
    if exists(catalog, file) is None:
        raise Unfit("The file is on another machine, and its text was not given.")
    path = reachable(catalog, file)
    if path is None or not os.path.exists(path):
        raise Unfit("There is no such file.")
    if not os.path.isfile(path):
        raise Unfit("This is not a regular file.")
    try:
        with open_text(path) as stream:
            return fit(stream.read(LARGEST_TEXT + 1))
    except OSError as error:
        raise Unfit(f"The file cannot be read: {error.strerror}.") from error


def fit(text: str) -> str:
    """The same text, unless it is unfit for matching. Raises Unfit."""
    if "\0" in text or text.count("\ufffd") > 8 + len(text) // 4:
        raise Unfit("The file is binary.")
    if len(text) > LARGEST_TEXT:
        raise Unfit(f"The file is too large: it has over {LARGEST_TEXT:,} characters.")
    # A paragraph of prose can be as long as minified code, but has more spaces.
    dense = (
        len(line)
        for line in text.split("\n")
        if len(line) > _LONGEST_LINE
        and (len(line) > 10 * _LONGEST_LINE or (line.isascii() and line.count(" ") < len(line) / 9))
    )
    if 2 * sum(dense) > len(text):
        raise Unfit("The file is minified.")
    return text
