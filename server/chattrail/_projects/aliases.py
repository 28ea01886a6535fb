"""Giving one name to a place that has several: by symlinks, worktrees, WSL or moved folders."""

import re
from collections.abc import Iterable, Mapping

from chattrail._archive.folders import Folder
from chattrail._core import paths
from chattrail._core.machine import Machine
from chattrail._core.paths import Location

_CURSOR_WORKTREE = re.compile(r".*/\.cursor/worktrees/([^/]+)/([^/]+)")


class Aliases:
    """Maps every name of a file or folder to one canonical name."""

    def __init__(self, folders: Iterable[Folder], links: Mapping[str, str], machine: Machine):
        self._machine = machine
        self._links = {
            self.native(paths.resolve(old)): self.native(paths.resolve(new))
            for old, new in links.items()
        }
        self._folders = {self.native(paths.resolve(one.location)): one for one in folders}
        self._real_paths = {
            location: paths.resolve(folder.actual)
            for location, folder in self._folders.items()
            if folder.actual
        }
        self._canonical: dict[Location, Location] = {}

    def canonical(self, location: Location) -> Location:
        if location not in self._canonical:
            self._canonical[location] = self._follow_moves(self.native(location))
        return self._canonical[location]

    def worktree(self, folder: Location) -> str | None:
        """Return the name of the worktree that the folder is, or was, in."""
        if (known := self._folders.get(self.native(folder))) and known.worktree:
            return known.worktree
        return found[2] if (found := _CURSOR_WORKTREE.match(folder.path)) else None

    def native(self, location: Location) -> Location:
        """Return the location as this process reaches it, which differs only inside WSL."""
        return paths.in_wsl(location, self._machine.wsl_distro, self._machine.mounts)

    def _follow_moves(self, location: Location) -> Location:
        # A folder can move more than once. One that moved back ends the walk.
        visited = [location]
        while len(visited) <= len(self._links) + 2:
            here = visited[-1]
            there = (
                _moved(here, self._links)
                or _moved(here, self._real_paths)
                or self._in_main_checkout(here)
            )
            if there is None:
                return here
            if there in visited:
                return min(visited[visited.index(there) :], key=lambda place: place.key)
            visited.append(there)
        return visited[-1]

    def _in_main_checkout(self, location: Location) -> Location | None:
        """Map a path in a worktree that Cursor removed to the one known folder of the same name."""
        found = _CURSOR_WORKTREE.match(location.path)
        if found is None:
            return None
        same_name = {
            _moved(folder, self._links) or self._real_paths.get(folder, folder)
            for folder in self._folders
            if folder.name == found[1]
            and folder.authority == location.authority
            and not _CURSOR_WORKTREE.match(folder.path)
        }
        return same_name.pop().join(location.path[found.end() :]) if len(same_name) == 1 else None


def _moved(location: Location, moves: Mapping[Location, Location]) -> Location | None:
    """Apply the most specific move that covers the location. Return None if there is none."""
    covering = [old for old in moves if old.contains(location)]
    if not covering:
        return None
    old = max(covering, key=lambda folder: len(folder.path))
    new = moves[old]
    # A project that moved into a subfolder of its old place must not be moved again and again.
    if old.contains(new) and new.contains(location):
        return None
    return new.join(old.relative(location))
