"""Replacing a damaged archive with what can still be read from it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from chattrail._archive import (
    blocklist,
    chat_metadata,
    commits,
    contents,
    folders,
    meta,
    prompts,
    recovery,
)
from chattrail._archive.connection import Archive, open_damaged, transaction
from chattrail._core.errors import ArchiveError
from chattrail._projects import clues
from chattrail._sources.discover import SourceConfig
from chattrail._sync import transfer
from chattrail._sync.request import SyncRequest
from chattrail._sync.transfer import BackupChat, BackupMetadata

T = TypeVar("T")

_UNREADABLE = (sqlite3.Error, ArchiveError, ValueError, TypeError, KeyError)


def recover(archive: Archive, scope: SourceConfig, copies_before: list[Path]) -> None:
    """The damaged file is set aside, never deleted. Chats still in Cursor return with a sync.

    `copies_before` are those that had been set aside before the damage was met.
    """
    with archive.locked():
        # Another process may have replaced it while we waited for the lock.
        if archive.damaged_copies() == copies_before:
            archive.set_aside(scope.machine.now())
        with archive.writing() as db:
            finish(db, archive, scope)


def finish(db: Connection, archive: Archive, scope: SourceConfig) -> None:
    """Take in every set-aside file that has not been, as after a kill in the middle."""
    for path in archive.unrecovered_copies(db):
        with closing(open_damaged(path)) as old:
            added, _ = transfer.import_chats(
                db, SyncRequest(scope), _readable_chats(old), _extras(old)
            )
        with transaction(db):
            meta.put(db, path.name, str(added))


def _readable_chats(old: Connection) -> Iterator[BackupChat]:
    deleted = _attempt(chat_metadata.deleted, old, set[str]())
    for number in recovery.chat_numbers(old):
        with suppress(*_UNREADABLE):
            chat = contents.whole(old, number)
            with suppress(*_UNREADABLE):
                chat = clues.with_metadata(chat, chat_metadata.about(old, chat.id))
            yield BackupChat(chat, chat.id in deleted)


def _extras(old: Connection) -> BackupMetadata:
    bars = _attempt(blocklist.read, old, dict[str, blocklist.BlockReason]())
    return BackupMetadata(
        forgotten=tuple(id_ for id_, bar in bars.items() if bar is blocklist.BlockReason.FORGOTTEN),
        deleted=tuple(_attempt(chat_metadata.deleted, old, set[str]())),
        folders=_attempt(folders.read, old, ()),
        commits=tuple(_attempt(commits.read, old, [])),
        prompts=_attempt(prompts.of_erased_chats, old, dict[str, list[int]]()),
    )


def _attempt(read: Callable[[Connection], T], old: Connection, otherwise: T) -> T:
    try:
        return read(old)
    except _UNREADABLE:
        return otherwise
