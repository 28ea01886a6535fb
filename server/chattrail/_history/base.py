"""Which archive a History stands on, and how a request opens it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

from chattrail._archive.connection import ArchiveDamaged
from chattrail._core import paths
from chattrail._core.errors import ArchiveError
from chattrail._core.machine import Machine
from chattrail._core.paths import Location, Paths
from chattrail._sources.discover import SourceConfig
from chattrail._sync.request import SyncSetup

if TYPE_CHECKING:
    from chattrail._query.catalog import Catalog
    from chattrail._query.chat_index import ChatIndex

_PROJECTS_CACHED = 4


class HistoryBase:
    def __init__(self, cursor_dirs: Paths = (), *, _machine: Machine | None = None) -> None:
        """Read this user's Cursor data; or only `cursor_dirs`, into an archive of their own."""
        self._machine = _machine or Machine.current()
        given = {paths.local_path(path).resolve() for path in paths.as_texts(cursor_dirs)}
        self._cursor_dirs = tuple(sorted(given))
        self._editor_dirs: tuple[Path, ...] = ()
        self._archive = self._setup().archive
        self._censuses: dict[tuple[str, ...], ChatIndex] = {}

    def _setup(self) -> SyncSetup:
        return SyncSetup(self._machine, self._cursor_dirs, self._editor_dirs)

    def _scope(self) -> SourceConfig:
        return self._setup().load_config()

    @contextmanager
    def _open(self, workspaces: Paths = (), *, deleted: bool = False) -> Iterator["Catalog"]:
        from chattrail._query.catalog import Catalog

        with self._mending(), self._archive.reading() as db:
            yield Catalog(db, self._census(db, locations(workspaces)), deleted=deleted)

    @contextmanager
    def _mending(self) -> Iterator[None]:
        """Damage that a request meets fails that request alone."""
        set_aside = self._archive.damaged_copies()
        try:
            yield
        except ArchiveDamaged as error:
            from chattrail._sync.recovery import recover

            recover(self._archive, self._scope(), set_aside)
            raise ArchiveError(
                f"The archive was damaged. It is set aside in {self._archive.folder}, and what"
                " could be read of it is in a new one. Try again"
            ) from error

    def _census(self, db: Connection, folders: list[Location]) -> "ChatIndex":
        from chattrail._query.chat_index import load_chat_index

        key = tuple(map(str, folders))
        census = load_chat_index(
            db, folders, self._scope().settings, self._machine, self._censuses.get(key)
        )
        # Replaced whole, never changed, as other threads may be reading it.
        others = [item for item in self._censuses.items() if item[0] != key]
        self._censuses = dict([*others[1 - _PROJECTS_CACHED :], (key, census)])
        return census


def locations(workspaces: Paths) -> list[Location]:
    return [paths.resolve(folder) for folder in paths.as_texts(workspaces)]
