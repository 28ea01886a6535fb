"""Chats on their way from one archive to another, for a backup, an import or a salvage."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from attrs import field, frozen

from chattrail._archive import (
    blocklist,
    chat_metadata,
    chats,
    commits,
    contents,
    folders,
    prompts,
    source_copies,
)
from chattrail._archive.blocklist import BlockReason
from chattrail._archive.connection import transaction
from chattrail._archive.folders import Folder
from chattrail._core.model import Chat, ChatState
from chattrail._projects import clues
from chattrail._projects.project import Project
from chattrail._sources.source import ChatMetadata, ScoredCommit
from chattrail._sync import record, retention, states
from chattrail._sync.merge import merge
from chattrail._sync.request import SyncRequest


@frozen
class BackupChat:
    """A chat, with all that its archive knew of it."""

    chat: Chat
    deleted: bool = False


@frozen
class BackupMetadata:
    """What an archive holds besides chats that no sync would bring back."""

    forgotten: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    folders: tuple[Folder, ...] = ()
    commits: tuple[ScoredCommit, ...] = ()
    prompts: dict[str, list[int]] = field(factory=dict)
    """The digests of erased chats' prompts."""


def kept(db: Connection, row: chats.ChatRow) -> BackupChat:
    chat = clues.with_metadata(contents.whole(db, row.number), chat_metadata.about(db, row.id))
    return BackupChat(chat, deleted=row.state == ChatState.DELETED)


def all_kept(db: Connection) -> Iterator[BackupChat]:
    return (kept(db, row) for row in chats.rows(db).values())


def extras(db: Connection) -> BackupMetadata:
    return BackupMetadata(
        forgotten=tuple(
            sorted(id_ for id_, bar in blocklist.read(db).items() if bar is BlockReason.FORGOTTEN)
        ),
        deleted=tuple(sorted(chat_metadata.deleted(db))),
        folders=folders.read(db),
        commits=tuple(commits.read(db)),
        prompts=prompts.of_erased_chats(db),
    )


def import_chats(
    db: Connection, request: SyncRequest, incoming: Iterable[BackupChat], besides: BackupMetadata
) -> tuple[int, int]:
    """Merge chats into the archive, all or none. Return how many were added and updated.

    Another archive's marks never erase a chat that this one holds.
    """
    settings, machine = request.config.settings, request.config.machine
    added = updated = 0
    with transaction(db):
        folders.add(db, besides.folders)
        commits.write(db, besides.commits)
        for chat_id, digests in besides.prompts.items():
            prompts.write(db, chat_id, digests, log=None)
        project = Project((), folders.read(db), settings, machine)
        held = {row.id for row in chats.rows(db).values()}
        unwanted = (blocklist.read(db).keys() | chat_metadata.deleted(db)) - held
        for one in incoming:
            if one.chat.id not in unwanted and _adopt(db, one, project, machine.now()):
                updated += one.chat.id in held
                added += one.chat.id not in held
        held = {row.id for row in chats.rows(db).values()}
        blocklist.add(db, set(besides.forgotten) - held, BlockReason.FORGOTTEN)
        marks = (ChatMetadata(chat_id, deleted=True) for chat_id in set(besides.deleted) - held)
        chat_metadata.write(db, chat_metadata.IMPORTED, marks)
    retention.apply(db, request)
    return added, updated


def _adopt(db: Connection, one: BackupChat, project: Project, now: int) -> bool:
    """Whether it brought anything new."""
    chat_id = one.chat.id
    number = chats.number_of(db, chat_id)
    ours = None if number is None else contents.whole(db, number)
    chat = merge(ours, one.chat).chat
    if chat is None or (ours is not None and chat.messages == ours.messages):
        return False
    made = record.make(chat, chat_metadata.about(db, chat_id))
    if project.excludes(project.assign(made.row.clues)):
        return False
    record.write(db, made)
    source_copies.reread(db, chat_id)
    if one.deleted and ours is None:
        chat_metadata.write(db, chat_metadata.IMPORTED, [ChatMetadata(chat_id, deleted=True)])
    states.refresh(db, chat_id, now)
    return True
