"""Chats on their way from one archive to another, for a backup, an import or a salvage."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from attrs import field, frozen

from chattrail._ingest import record, states, withhold
from chattrail._ingest.merge import merge
from chattrail._ingest.sync import Request
from chattrail._model import Chat, ChatState
from chattrail._projects import annotate
from chattrail._projects.project import Project
from chattrail._sources.source import Commit, Note
from chattrail._store import barred, chats, commits, contents, folders, notes, prompts, sightings
from chattrail._store.archive import transaction
from chattrail._store.barred import Bar
from chattrail._store.folders import Folder


@frozen
class Kept:
    """A chat, with all that its archive knew of it."""

    chat: Chat
    deleted: bool = False


@frozen
class Extras:
    """What an archive holds besides chats that no sync would bring back."""

    forgotten: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    folders: tuple[Folder, ...] = ()
    commits: tuple[Commit, ...] = ()
    prompts: dict[str, list[int]] = field(factory=dict)
    """The digests of erased chats' prompts."""


def kept(db: Connection, row: chats.ChatRow) -> Kept:
    chat = annotate.with_notes(contents.whole(db, row.number), notes.about(db, row.id))
    return Kept(chat, deleted=row.state == ChatState.DELETED)


def all_kept(db: Connection) -> Iterator[Kept]:
    return (kept(db, row) for row in chats.rows(db).values())


def extras(db: Connection) -> Extras:
    return Extras(
        forgotten=tuple(
            sorted(id_ for id_, bar in barred.read(db).items() if bar is Bar.FORGOTTEN)
        ),
        deleted=tuple(sorted(notes.deleted(db))),
        folders=folders.read(db),
        commits=tuple(commits.read(db)),
        prompts=prompts.of_erased_chats(db),
    )


def adopt(
    db: Connection, request: Request, incoming: Iterable[Kept], besides: Extras
) -> tuple[int, int]:
    """Merge chats into the archive, all or none. Return how many were added and updated.

    Another archive's marks never erase a chat that this one holds.
    """
    settings, machine = request.scope.settings, request.scope.machine
    added = updated = 0
    with transaction(db):
        folders.add(db, besides.folders)
        commits.write(db, besides.commits)
        for chat_id, digests in besides.prompts.items():
            prompts.write(db, chat_id, digests, log=None)
        project = Project((), folders.read(db), settings, machine)
        held = {row.id for row in chats.rows(db).values()}
        unwanted = (barred.read(db).keys() | notes.deleted(db)) - held
        for one in incoming:
            if one.chat.id not in unwanted and _adopt(db, one, project, machine.now()):
                updated += one.chat.id in held
                added += one.chat.id not in held
        held = {row.id for row in chats.rows(db).values()}
        barred.add(db, set(besides.forgotten) - held, Bar.FORGOTTEN)
        marks = (Note(chat_id, deleted=True) for chat_id in set(besides.deleted) - held)
        notes.write(db, notes.IMPORTED, marks)
    withhold.enforce(db, request)
    return added, updated


def _adopt(db: Connection, one: Kept, project: Project, now: int) -> bool:
    """Whether it brought anything new."""
    chat_id = one.chat.id
    number = chats.number_of(db, chat_id)
    ours = None if number is None else contents.whole(db, number)
    chat = merge(ours, one.chat).chat
    if chat is None or (ours is not None and chat.messages == ours.messages):
        return False
    made = record.make(chat, notes.about(db, chat_id))
    if project.excludes(project.assign(made.row.clues)):
        return False
    record.write(db, made)
    sightings.reread(db, chat_id)
    if one.deleted and ours is None:
        notes.write(db, notes.IMPORTED, [Note(chat_id, deleted=True)])
    states.refresh(db, chat_id, now)
    return True
