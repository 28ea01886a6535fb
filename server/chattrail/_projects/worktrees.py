"""Recognising the worktrees that agents make and remove, by where they put them."""

import re
from typing import NamedTuple

from chattrail._core.paths import Location

_LAYOUTS = (
    re.compile(r".*/\.cursor/worktrees/(?P<repository>[^/]+)/(?P<name>[^/]+)"),
    re.compile(r".*/\.codex/worktrees/(?P<name>[^/]+)/(?P<repository>[^/]+)"),
)


class Worktree(NamedTuple):
    root: Location
    name: str
    repository: str
    """The name of the main checkout's folder."""


def around(location: Location) -> Worktree | None:
    """Return the agent's worktree that a path is in, if any."""
    for layout in _LAYOUTS if "/worktrees/" in location.path else ():
        if found := layout.match(location.path):
            root = Location(location.authority, found[0])
            return Worktree(root, found["name"], found["repository"])
    return None
