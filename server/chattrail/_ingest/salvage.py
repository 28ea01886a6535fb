"""Replacing a damaged archive with what can still be read from it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from chattrail._errors import ArchiveError
from chattrail._ingest import transfer
from chattrail._ingest.scope import Scope
from chattrail._ingest.sync import Request
from chattrail._ingest.transfer import Extras, Kept
from chattrail._projects import annotate
from chattrail._store import barred, commits, contents, folders, meta, notes, prompts, wreck
from chattrail._store.archive import Archive, transaction

T = TypeVar("T")

_UNREADABLE = (sqlite3.Error, ArchiveError, ValueError, TypeError, KeyError)


def salvage(archive: Archive, scope: Scope, copies_before: list[Path]) -> None:
    """The damaged file is set aside, never deleted. Chats still in Cursor return with a sync.

    `copies_before` are those that had been set aside before the damage was met.
    """
    with archive.locked():
        # Another process may have replaced it while we waited for the lock.
        if archive.damaged_copies() == copies_before:
            archive.set_aside(scope.machine.now())
        with archive.writing() as db:
            finish(db, archive, scope)


def finish(db: Connection, archive: Archive, scope: Scope) -> None:
    """Take in every set-aside file that has not been, as after a kill in the middle."""
    for path in archive.unsalvaged(db):
        with closing(wreck.open_wreck(path)) as old:
            added, _ = transfer.adopt(db, Request(scope), _readable_chats(old), _extras(old))
        with transaction(db):
            meta.put(db, path.name, str(added))


def _readable_chats(old: Connection) -> Iterator[Kept]:
    deleted = _attempt(notes.deleted, old, set[str]())
    for number in wreck.chat_numbers(old):
        with suppress(*_UNREADABLE):
            chat = contents.whole(old, number)
            with suppress(*_UNREADABLE):
                chat = annotate.with_notes(chat, notes.about(old, chat.id))
            yield Kept(chat, chat.id in deleted)


def _extras(old: Connection) -> Extras:
    bars = _attempt(barred.read, old, dict[str, barred.Bar]())
    return Extras(
        forgotten=tuple(id_ for id_, bar in bars.items() if bar is barred.Bar.FORGOTTEN),
        deleted=tuple(_attempt(notes.deleted, old, set[str]())),
        folders=_attempt(folders.read, old, ()),
        commits=tuple(_attempt(commits.read, old, [])),
        prompts=_attempt(prompts.of_erased_chats, old, dict[str, list[int]]()),
    )


def _attempt(read: Callable[[Connection], T], old: Connection, otherwise: T) -> T:
    try:
        return read(old)
    except _UNREADABLE:
        return otherwise
