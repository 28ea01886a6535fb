"""The renames that git knows of, committed or staged. Without git there are none."""

import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from chattrail._archive.chats import ChatRow
from chattrail._core import git, paths
from chattrail._core.paths import Location
from chattrail._projects.checkouts import repository_root
from chattrail._projects.project import Project

_ONLY_RENAMES = ("-M", "-l1000", "--diff-filter=R", "--name-status", "-z", *git.NO_DRIVERS)
_ALWAYS_READ = 50
"""Commits that are read even if they seem older than every chat, since clocks can be wrong."""
_STAGED = 2**62
"""The time given to a rename that is not committed yet: later than any chat."""


class Rename(NamedTuple):
    old: Location
    new: Location
    at: int


class Renames:
    """Follows files through renames for one request. Git is asked once for each checkout state."""

    def __init__(self, project: Project, chats: Iterable[ChatRow]) -> None:
        self._project = project
        self._chats = chats
        self._by_folder: dict[str, list[Rename]] = {}
        self._by_root: dict[Path | None, list[Rename]] = {None: []}

    def follow(self, file: Location, at: int) -> Location:
        """Return today's name for the file that was called `file` at the time `at`."""
        renames = self._in_repository(file)
        away = [index for index, rename in enumerate(renames) if rename.old.key == file.key]
        since = [index for index in away if renames[index].at >= at]
        if not since and (not away or self._project.exists(file)):
            return file
        for rename in renames[since[0] if since else away[-1] :]:
            if rename.old.key == file.key:
                file = rename.new
        return file

    def names(self, file: Location) -> set[Location]:
        """Return the file's name and those that it had before."""
        names = {file}
        for rename in reversed(self._in_repository(file)):
            if rename.new in names:
                names.add(rename.old)
        return names

    def renamed_files(self, folder: Location) -> set[Location]:
        """Return every name that a file was renamed to in the repository of `folder`."""
        return {rename.new for rename in self._in_repository(folder.join(".git"))}

    def _in_repository(self, file: Location) -> list[Rename]:
        """Return the renames in the repository that holds the file, oldest first."""
        folder = file.key.rsplit("/", 2)[0]
        if folder not in self._by_folder:
            path = self._project.local_path(file)
            root = repository_root(path.parent) if path else None
            if root is not None and root not in self._by_root:
                committed = _committed(root, git.head_stamp(root), self.first_chat)
                self._by_root[root] = committed + _staged(root, git.stamp(root, "index", "HEAD"))
            self._by_folder[folder] = self._by_root[root]
        return self._by_folder[folder]

    @cached_property
    def first_chat(self) -> int:
        return min(
            filter(None, (row.created_at or row.updated_at for row in self._chats)), default=0
        )


@lru_cache(maxsize=16)
def _committed(root: Path, _stamp: Hashable, since: int) -> list[Rename]:
    """Return the renames since a time, oldest first; if git times out, those that it had found."""
    try:
        last = git.git(
            root, "rev-list", "--timestamp", "-1", f"--skip={_ALWAYS_READ}", "HEAD", "--"
        )
        oldest = min(since // 1000, int(last.split()[0]) if last else 0)
        # `%x00` makes the time a field of its own, like the status and the two paths.
        options = ("--format=%x00%ct", "--date-order", f"--max-age={max(oldest, 0)}")
        output = git.git(root, "log", *options, *_ONLY_RENAMES, "HEAD", "--")
    except git.GitError as error:
        output = error.output
    return list(_parse(root, output))[::-1]


@lru_cache(maxsize=16)
def _staged(root: Path, _stamp: Hashable) -> list[Rename]:
    with suppress(git.GitError):
        output = git.git(root, "diff-index", "--cached", *_ONLY_RENAMES, "HEAD", "--")
        return list(_parse(root, output))
    return []


def _parse(root: Path, output: bytes) -> Iterator[Rename]:
    top = paths.resolve(os.fspath(root))
    at = _STAGED
    fields = iter(git.split_nul(output))
    for field in fields:
        if field.isdecimal():
            at = int(field) * 1000 + 999
        elif field.lstrip().startswith("R"):
            old, new = next(fields, ""), next(fields, "")
            if new:
                yield Rename(top.join(old), top.join(new), at)
