"""Deciding whether a sync has anything to do. With nothing new it only asks for file sizes."""

import os
from collections.abc import Callable, Sequence
from sqlite3 import Connection

from attrs import frozen

from chattrail._archive import chats, meta, problems, stores
from chattrail._archive.connection import Archive, ArchiveDamaged
from chattrail._core.errors import NoDataError
from chattrail._core.model import Problem, ProblemKind
from chattrail._core.paths import Location
from chattrail._sources.config import SourceConfig
from chattrail._sources.discover import Discovery, no_data_message, stamp
from chattrail._sources.source import READER_VERSION, Store

_DAY = 24 * 60 * 60 * 1000
_SINGLE_RECORD = (ProblemKind.BAD_RECORD, ProblemKind.OVER_LIMIT)


@frozen
class SyncResult:
    added: int = 0
    updated: int = 0
    problems: int = 0
    """How many records and stores stand skipped."""
    warnings: tuple[Problem, ...] = ()
    """Those worth showing now: a skipped record once, a skipped store every time."""


@frozen
class SyncRequest:
    scope: SourceConfig
    first: Sequence[Location] = ()
    """The project whose chats are wanted soonest."""
    full: bool = False
    deep: bool = False
    progress: Callable[[int, int], object] | None = None
    """Called with the chats done and the chats to do, each time that more can be queried."""

    @property
    def expiry(self) -> int:
        """Chats deleted by this time are due to be erased."""
        return max(self.scope.machine.now() - self.scope.settings.keep_deleted_days * _DAY, 0)

    @property
    def basis(self) -> dict[str, str]:
        """What the archive depends on besides its stores."""
        settings = self.scope.settings
        exclusions = (settings.exclude, sorted(settings.links.items())) if settings.exclude else ()
        return {"reader": str(READER_VERSION), "exclusions": repr(exclusions)}


def sync(archive: Archive, request: SyncRequest) -> SyncResult:
    found = request.scope.readable(deep=request.deep)
    set_aside = archive.damaged_copies()
    try:
        return _sync(archive, request, found)
    except ArchiveDamaged:
        from chattrail._sync.recovery import recover

        recover(archive, request.scope, set_aside)
        return _sync(archive, request, found)


def _sync(archive: Archive, request: SyncRequest, found: Discovery) -> SyncResult:
    with archive.reading() as db:
        unsalvaged = archive.unsalvaged(db)
        if not (found.stores or found.problems or unsalvaged or chats.count(db)):
            raise NoDataError(no_data_message(found))
        before = problems.standing(db)
        idle = not (unsalvaged or changed_stamps(db, found.stores) or _has_chores(db, request))

    added = updated = 0
    after = before
    if not idle:
        from chattrail._sync.write import update  # The readers and codecs are slow to import.

        with archive.writing() as db:
            added, updated = update(db, archive, request, found.stores)
            after = problems.standing(db)

    standing = [*after, *found.problems, *request.scope.settings.problems]
    told = {problem for problem in before if problem.kind in _SINGLE_RECORD}
    warnings = tuple(problem for problem in standing if problem not in told)
    return SyncResult(added, updated, len(standing), warnings)


def changed_stamps(db: Connection, present: Sequence[Store]) -> dict[Store, str]:
    """The stores that do not look as they did when last read, with how they look now."""
    known = stores.stamps(db)
    stamps = {store: stamp(store) for store in present}
    # A store that we were not asked to read may be another window's, so only a lost file counts.
    stamps |= {store: stores.GONE for store in known if store not in stamps and _is_gone(store)}
    return {store: now for store, now in stamps.items() if now != known.get(store)}


def _has_chores(db: Connection, request: SyncRequest) -> bool:
    return bool(
        request.full
        or any(meta.get(db, key) != value for key, value in request.basis.items())
        or chats.stale(db)
        or chats.deleted_before(db, request.expiry)
    )


def _is_gone(store: Store) -> bool:
    try:
        os.stat(store.path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
