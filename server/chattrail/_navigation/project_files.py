"""Searching a project's folders for a file: by the end of its path, or by its content."""

import os
import posixpath
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from chattrail._core import git
from chattrail._core.paths import Location, ends_with, file_name
from chattrail._navigation.rebuild import read_exactly
from chattrail._projects.checkouts import repository_root
from chattrail._query.catalog import Catalog

_MAX_WALKED = 20_000
"""How many files are listed in a folder without git."""
_NOT_WALKED = frozenset({"__pycache__", "build", "dist", "node_modules", "target", "venv"})
_MAX_COMPARED = 200
_SHORTEST_LINE = 8
"""A shorter line, such as `end` or `});`, says nothing about which file it is in."""
_LEAST_EVIDENCE = 40
"""Characters that two texts must share."""
_SIMILAR = 0.6
_CLEAR_LEAD = 0.15


class ProjectFiles:
    """The files in some folders, listed at most once, without those that git ignores."""

    def __init__(self, catalog: Catalog, roots: Sequence[Location]) -> None:
        self._catalog = catalog
        self._roots = roots
        self._lines: dict[Location, frozenset[str]] = {}

    def named(self, path: str) -> list[Location]:
        """Return the files whose path ends with `path`."""
        namesakes = self._files(self._by_name.get(file_name(path), []))
        return [file for file in namesakes if ends_with(str(file), path)]

    def named_with_spaces(self, word: str, texts: Collection[str]) -> list[Location]:
        """Return the files, such as `order items.py` for `items.py`, that a text names in full."""
        found = []
        for root, name in self._listed:
            if name.endswith(f" {word}"):
                spaced = name[name.rfind("/", 0, -len(word)) + 1 :]
                found += [(root, name)] if any(spaced in text for text in texts) else []
        return self._files(found)

    def with_text(
        self, text: str, name: str, since: int, others: Collection[object]
    ) -> list[Location]:
        """Return the file that holds most of a lost file's text, or all that do about equally.

        Only files that appeared or changed after `since`, and are not among `others`, count.
        """
        wanted = _distinctive_lines(text)
        if (size := sum(map(len, wanted))) < _LEAST_EVIDENCE:
            return []
        scores = {}
        for file in self._candidates(name, since):
            if file not in others:
                if file not in self._lines:
                    today = read_exactly(self._catalog.local_path(file))
                    self._lines[file] = _distinctive_lines(today or "")
                scores[file] = sum(map(len, wanted & self._lines[file])) / size
        least = max(_SIMILAR, max(scores.values(), default=0) - _CLEAR_LEAD)
        return sorted((file for file in scores if scores[file] >= least), key=lambda f: -scores[f])

    def _candidates(self, name: str, since: int) -> list[Location]:
        """Return the files that share a name's stem or suffix: namesakes, then the newest."""
        stem, suffix = posixpath.splitext(name := file_name(name))
        found = []
        for other, entries in self._by_name.items():
            other_stem, other_suffix = posixpath.splitext(other)
            for root, path in entries if other_stem == stem or other_suffix == suffix else ():
                with suppress(OSError):
                    # A rename sets this time, except on Windows, where it is the creation's.
                    changed_at = os.stat(f"{root}/{path}").st_ctime * 1000
                    if os.name == "nt" or changed_at >= since:
                        found.append(((other_stem == stem, changed_at), root, path))
        found.sort(key=lambda one: one[0], reverse=True)
        return [root.join(path) for _, root, path in found[:_MAX_COMPARED]]

    def _files(self, entries: list[tuple[Location, str]]) -> list[Location]:
        files = dict.fromkeys(root.join(name) for root, name in entries)
        return sorted(filter(self._catalog.exists, files), key=str)

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Location, str]]]:
        by_name: dict[str, list[tuple[Location, str]]] = {}
        for root, name in self._listed:
            by_name.setdefault(file_name(name), []).append((root, name))
        return by_name

    @cached_property
    def _listed(self) -> list[tuple[Location, str]]:
        folders = ((root, self._catalog.local_path(root)) for root in self._roots)
        home = self._catalog.machine.home
        return [
            (root, name)
            for root, folder in folders
            if folder and not home.is_relative_to(folder)
            for name in _list(folder)
        ]


def _list(folder: Path) -> list[str]:
    """Return the paths of the files under a folder, relative to it."""
    if repository_root(folder):
        with suppress(git.GitError):
            if names := git.split_nul(git.git(folder, "ls-files", "-zco", "--exclude-standard")):
                return names
    return list(islice(_walk(folder), _MAX_WALKED))


def _walk(top: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name not in _NOT_WALKED]
        inside = Path(folder).relative_to(top).as_posix()
        yield from (name if inside == "." else f"{inside}/{name}" for name in names)


def _distinctive_lines(text: str) -> frozenset[str]:
    lines = ("".join(line.split()) for line in text.split("\n"))
    return frozenset(line for line in lines if len(line) >= _SHORTEST_LINE)
