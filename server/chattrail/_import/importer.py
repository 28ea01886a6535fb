"""Merging a backup, or another Cursor folder, into the archive."""

import platform
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from attrs import evolve

from chattrail._archive import durable_tables
from chattrail._archive.connection import Archive
from chattrail._backup import age, format
from chattrail._core.errors import ChattrailError, IdentityRequiredError
from chattrail._sources.discover import SourceConfig
from chattrail._sync import transfer
from chattrail._sync.request import SyncRequest, SyncResult
from chattrail._sync.sync import sync

_SQLITE_MAGIC = b"SQLite format 3\0"


def restore(
    archive: Archive, config: SourceConfig, path: Path, identity: Path | None
) -> tuple[SyncResult, Mapping[str, str]]:
    """Import a backup or a Cursor folder. Return the result, and the links that came with it."""
    try:
        if path.is_dir() or _is_database(path):
            return _from_cursor(archive, config, path), {}
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
            if age.is_encrypted(file):
                if identity is None:
                    raise IdentityRequiredError(f"{path} is encrypted")
                encrypted, file = file, stack.enter_context(tempfile.TemporaryFile())
                age.decrypt(encrypted, file, identity, path)
            header = format.verify(file, path)
            with archive.writing() as db:
                chats = (_labelled(chat, header) for chat in format.read_chats(file, path))
                counts = transfer.import_chats(db, config, chats, header.extras)
            return SyncResult(*counts), header.links
    except ChattrailError:
        raise
    except OSError as error:
        raise ChattrailError(f"Cannot read {error.filename or path}: {error.strerror}") from error


def _labelled(one: transfer.BackupChat, header: format.BackupHeader) -> transfer.BackupChat:
    """Give a chat from another machine's backup that machine as its origin."""
    if one.chat.origin or header.machine in ("", platform.node()):
        return one
    return evolve(one, chat=evolve(one.chat, origin=header.machine))


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def _from_cursor(archive: Archive, config: SourceConfig, path: Path) -> SyncResult:
    """Import a Cursor folder through a scratch archive, so that ours never depends on it."""
    with archive.locked(), tempfile.TemporaryDirectory(dir=archive.folder) as folder:
        archive.remove_scratch_folders()
        scratch = Archive(Path(folder), archive.load_indexes)
        read = sync(scratch, SyncRequest(evolve(config, only=(path.resolve(),), also=())))
        with scratch.reading() as theirs, archive.writing() as ours:
            chats, tables = transfer.export_chats(theirs), durable_tables.dump(theirs)
            added, updated = transfer.import_chats(ours, config, chats, tables)
    return evolve(read, added=added, updated=updated)
