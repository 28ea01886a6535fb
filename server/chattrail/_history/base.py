"""Which archive a History stands on, and how a request opens it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

from chattrail import _paths, _settings
from chattrail._errors import ArchiveError
from chattrail._ingest.scope import Scope
from chattrail._machine import Machine
from chattrail._paths import Location, Paths
from chattrail._store.archive import Archive, ArchiveDamaged

if TYPE_CHECKING:
    from chattrail._projects.catalog import Catalog
    from chattrail._projects.census import Census

_PROJECTS_CACHED = 4


class HistoryBase:
    def __init__(self, cursor_dirs: Paths = (), *, _machine: Machine | None = None) -> None:
        """Read this user's Cursor data; or only `cursor_dirs`, into an archive of their own."""
        self._machine = _machine or Machine.current()
        given = {_paths.local_path(path).resolve() for path in _paths.as_texts(cursor_dirs)}
        self._cursor_dirs = tuple(sorted(given))
        self._editor_dirs: tuple[Path, ...] = ()
        folder = self._machine.data_dir
        if self._cursor_dirs:
            folder /= f"separate/{_paths.md5(os.pathsep.join(map(str, self._cursor_dirs)))[:12]}"
        self._archive = Archive(folder)
        self._censuses: dict[tuple[str, ...], Census] = {}

    def _scope(self) -> Scope:
        settings = _settings.load(self._machine.settings_path)
        return Scope(self._machine, settings, self._cursor_dirs, self._editor_dirs)

    @contextmanager
    def _open(self, workspaces: Paths = (), *, deleted: bool = False) -> Iterator["Catalog"]:
        from chattrail._projects.catalog import Catalog

        with self._mending(), self._archive.reading() as db:
            yield Catalog(db, self._census(db, locations(workspaces)), deleted=deleted)

    @contextmanager
    def _mending(self) -> Iterator[None]:
        """Damage that a request meets fails that request alone."""
        set_aside = self._archive.damaged_copies()
        try:
            yield
        except ArchiveDamaged as error:
            from chattrail._ingest.salvage import salvage

            salvage(self._archive, self._scope(), set_aside)
            raise ArchiveError(
                f"The archive was damaged. It is set aside in {self._archive.folder}, and what"
                " could be read of it is in a new one. Try again"
            ) from error

    def _census(self, db: Connection, folders: list[Location]) -> "Census":
        from chattrail._projects.census import take_census

        key = tuple(map(str, folders))
        census = take_census(
            db, folders, self._scope().settings, self._machine, self._censuses.get(key)
        )
        # Replaced whole, never changed, as other threads may be reading it.
        others = [item for item in self._censuses.items() if item[0] != key]
        self._censuses = dict([*others[1 - _PROJECTS_CACHED :], (key, census)])
        return census


def locations(workspaces: Paths) -> list[Location]:
    return [_paths.resolve(folder) for folder in _paths.as_texts(workspaces)]
