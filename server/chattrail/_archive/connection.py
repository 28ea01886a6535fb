"""The archive's files: opening them, guarding them and setting them aside."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from chattrail._archive import meta, schema
from chattrail._core.cancel import check_cancelled, is_cancelled
from chattrail._core.errors import ArchiveError

_BUSY_SECONDS = 30
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# Damage inside a text or the schema has no code of its own.
_SIGNS_OF_DAMAGE = ("Could not decode", "no such column", "no such table")
_SURROUNDINGS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
)


class ArchiveDamaged(ArchiveError):
    """Its bytes are not what we wrote."""


class Archive:
    """Connections last one request, so that threads share nothing and no handle goes stale."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "archive.db"

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view, which is empty before the first sync."""
        with self._explained(), closing(self._reader()) as db:
            db.execute("PRAGMA query_only = ON")
            db.set_progress_handler(is_cancelled, 20_000)
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """The only writer among all processes. It waits for its turn."""
        with self.locked(), self._explained(), closing(self.writer()) as db:
            yield db

    @contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock  # Slow to import, and an idle sync takes no lock.

        lock = FileLock(self.folder / "archive.lock", is_singleton=True, mode=0o600)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
        except OSError as error:
            raise self._unusable(error.strerror) from error
        try:
            yield
        finally:
            lock.release()

    def writer(self) -> sqlite3.Connection:
        """Open for writing, creating or upgrading the schema. Hold the lock."""
        if not self.path.exists():
            # SQLite gives its log the permissions of this file.
            with suppress(OSError):
                self.path.touch(mode=0o600)
        db = _connect(self.path)
        try:
            self._version(db)
            db.execute("PRAGMA page_size = 16384")
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA journal_size_limit = 16777216")
            db.execute("PRAGMA cache_size = -8192")
            db.execute("PRAGMA secure_delete = ON")
            schema.migrate(db)
        except BaseException:
            db.close()
            raise
        return db

    def set_aside(self, now: int) -> Path:
        """Move a damaged archive out of the way, with its log. Hold the lock."""
        aside = self.folder / f"archive.damaged-{now}.db"
        try:
            for suffix in ("", "-wal", "-shm"):
                if os.path.exists(f"{self.path}{suffix}"):
                    os.rename(f"{self.path}{suffix}", f"{aside}{suffix}")
        except OSError as error:
            raise self._unusable(f"it is damaged and cannot be moved: {error.strerror}") from error
        return aside

    def damaged_copies(self) -> list[Path]:
        return sorted(self.folder.glob("archive.damaged-*.db"))

    def unsalvaged(self, db: sqlite3.Connection) -> list[Path]:
        return [path for path in self.damaged_copies() if meta.get(db, path.name) is None]

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob("archive.db*"))

    def _reader(self) -> sqlite3.Connection:
        if self.path.exists():
            db = _connect(self.path)
            try:
                version = self._version(db)
            except BaseException:
                db.close()
                raise
            if version == schema.VERSION:
                return db
            db.close()
            if version:
                with self.locked():
                    return self.writer()
        empty = _connect(":memory:")
        schema.migrate(empty)
        return empty

    def _version(self, db: sqlite3.Connection) -> int:
        version = schema.version(db)
        if version > schema.VERSION:
            raise ArchiveError(
                f"{self.path} was written by a newer Chattrail (format {version}; this one reads up"
                f" to {schema.VERSION}). It is untouched. Update Chattrail to use it"
            )
        return version

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            check_cancelled()
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGE or str(error).startswith(_SIGNS_OF_DAMAGE):
                raise ArchiveDamaged(f"{self.path} is damaged") from error
            if code in _SURROUNDINGS:
                raise self._unusable(str(error)) from error
            raise

    def _unusable(self, reason: str | None) -> ArchiveError:
        return ArchiveError(
            f"Cannot use the archive in {self.folder}: {reason}. Check the free space and the"
            " permissions there, or point CHATTRAIL_DATA_DIR elsewhere"
        )


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Write all or nothing, as a new revision of the archive."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        db.execute("UPDATE meta SET value = value + 1 WHERE key = 'revision'")
        yield


def folder_of(db: sqlite3.Connection) -> Path:
    return Path(db.execute("PRAGMA database_list").fetchone()[2]).parent


def empty_log(db: sqlite3.Connection) -> bool:
    """Leave no former version of a page in the write-ahead log. False if a reader prevents it."""
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, isolation_level=None)


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
