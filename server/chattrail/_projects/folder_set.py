"""A set of folders, indexed so that matching a clue does not take longer with more of them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from chattrail._core import paths
from chattrail._core.paths import Location
from chattrail._projects.aliases import Aliases

_SHORTENED_SLUG = re.compile(r"(.{40,})-[0-9a-f]{7}")
_WORKTREE_SLUG = re.compile(r".*-cursor-worktrees-(.+)-[^-]+")

_Index = Mapping[str, list[Location]]


class FolderSet:
    """Finds folders by slug, hash or name. Each index is built when it is first needed."""

    def __init__(self, folders: Iterable[Location], aliases: Aliases) -> None:
        self._folders = list(folders)
        self._aliases = aliases
        self._by_slug_start: dict[int | None, _Index] = {}

    @cached_property
    def canonical(self) -> set[Location]:
        return set(map(self._aliases.canonical, self._folders))

    def with_slug(self, slug: str) -> list[Location]:
        """Return the folders after which a transcript folder may be named, in full or cut short."""
        wanted = paths.slug(slug).lower()
        shortened = _SHORTENED_SLUG.fullmatch(wanted)
        found = self._slugs_cut_at(None).get(wanted, [])
        if shortened:
            found = found + self._slugs_cut_at(len(shortened[1])).get(shortened[1], [])
        return found

    def with_worktree_slug(self, slug: str) -> list[Location]:
        """Return the folders of which Cursor may have made the worktree with this slug."""
        worktree = _WORKTREE_SLUG.fullmatch(slug.lower())
        return self._by_name_slug.get(worktree[1], []) if worktree else []

    def with_hash(self, digest: str) -> list[Location]:
        return self._by_hash.get(digest, [])

    def with_name(self, name: str) -> list[Location]:
        alike = self._by_name.get(paths.file_name(name), [])
        return [folder for folder in alike if folder.is_named(name)]

    def with_file(self, relative: str) -> set[Location]:
        """Return the canonical folders that hold this path on disk."""
        first = relative.replace("\\", "/").removeprefix("./").partition("/")[0]
        likely = self._by_entry.get(paths.file_name(first), ())
        return {folder for folder in likely if exists(folder.join(relative))}

    def _slugs_cut_at(self, length: int | None) -> _Index:
        if length not in self._by_slug_start:
            self._by_slug_start[length] = _index(
                self._folders, lambda folder: {slug[:length] for slug in paths.slugs(folder.path)}
            )
        return self._by_slug_start[length]

    @cached_property
    def _by_name_slug(self) -> _Index:
        return _index(self._folders, lambda folder: paths.slugs(folder.name))

    @cached_property
    def _by_hash(self) -> _Index:
        return _index(self._folders, _hashes)

    @cached_property
    def _by_name(self) -> _Index:
        return _index(self._folders, lambda folder: {paths.file_name(folder.path)})

    @cached_property
    def _by_entry(self) -> _Index:
        return _index(self.canonical, _entries)


def exists(location: Location) -> bool:
    return location.local is not None and os.path.exists(location.local)


def _index(folders: Iterable[Location], keys: Callable[[Location], set[str]]) -> _Index:
    index = defaultdict(list)
    for folder in folders:
        for key in keys(folder):
            index[key].append(folder)
    return index


def _hashes(folder: Location) -> set[str]:
    path = str(Location("", folder.path))
    spellings = paths.unicode_forms(path) | paths.unicode_forms(path[0].lower() + path[1:])
    return set(map(paths.md5, spellings))


def _entries(folder: Location) -> set[str]:
    try:
        return set(map(paths.file_name, os.listdir(folder.local))) if folder.local else set()
    except OSError:
        return set()
