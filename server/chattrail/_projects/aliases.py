"""One name for a place that has several: symlinks, worktrees, WSL's two sides, moved folders."""

import re
from collections.abc import Iterable, Mapping

from chattrail._archive.folders import Folder
from chattrail._core import paths
from chattrail._core.machine import Machine
from chattrail._core.paths import Location

_CURSOR_WORKTREE = re.compile(r".*/\.cursor/worktrees/([^/]+)/([^/]+)")


class Aliases:
    def __init__(self, folders: Iterable[Folder], links: Mapping[str, str], machine: Machine):
        self._machine = machine
        self._links = {
            self.native(paths.resolve(old)): self.native(paths.resolve(new))
            for old, new in links.items()
        }
        self._folders = {self.native(paths.resolve(one.location)): one for one in folders}
        self._leads_to = {
            location: paths.resolve(folder.actual)
            for location, folder in self._folders.items()
            if folder.actual
        }
        self._canonical: dict[Location, Location] = {}

    def canonical(self, location: Location) -> Location:
        if location not in self._canonical:
            self._canonical[location] = self._followed(self.native(location))
        return self._canonical[location]

    def worktree(self, folder: Location) -> str | None:
        """The name of the worktree that the folder is, or was, in."""
        if (known := self._folders.get(self.native(folder))) and known.worktree:
            return known.worktree
        return found[2] if (found := _CURSOR_WORKTREE.match(folder.path)) else None

    def native(self, location: Location) -> Location:
        """Inside WSL, the path by which this side reaches what Windows names otherwise."""
        distro = self._machine.wsl_distro
        if distro is None:
            return location
        if location.authority.lower() == f"wsl+{distro.lower()}":
            return Location("", location.path)
        if not location.authority and location.path[2:3] == ":":
            mounts = paths.resolve(self._machine.mounts)
            return mounts.join(location.path[1] + location.path[3:])
        return location

    def _followed(self, location: Location) -> Location:
        # A folder can move more than once. One that moved back ends the walk.
        visited = [location]
        while len(visited) <= len(self._links) + 2:
            here = visited[-1]
            there = (
                _rebased(here, self._links)
                or _rebased(here, self._leads_to)
                or self._out_of_removed_worktree(here)
            )
            if there is None:
                return here
            if there in visited:
                return min(visited[visited.index(there) :], key=lambda place: place.key)
            visited.append(there)
        return visited[-1]

    def _out_of_removed_worktree(self, location: Location) -> Location | None:
        """Once Cursor has cleaned a worktree away, its path tells the repository's name alone."""
        found = _CURSOR_WORKTREE.match(location.path)
        if found is None:
            return None
        namesakes = {
            _rebased(folder, self._links) or self._leads_to.get(folder, folder)
            for folder in self._folders
            if folder.name == found[1]
            and folder.authority == location.authority
            and not _CURSOR_WORKTREE.match(folder.path)
        }
        return namesakes.pop().join(location.path[found.end() :]) if len(namesakes) == 1 else None


def _rebased(location: Location, moves: Mapping[Location, Location]) -> Location | None:
    """Apply the most specific move that covers the location."""
    covering = [old for old in moves if old.contains(location)]
    if not covering:
        return None
    old = max(covering, key=lambda folder: len(folder.path))
    new = moves[old]
    # A project that moved into a subfolder of its old place must not be moved again and again.
    if old.contains(new) and new.contains(location):
        return None
    return new.join(old.relative(location))
