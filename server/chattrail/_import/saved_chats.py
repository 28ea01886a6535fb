"""Importing a file, or a folder of files, of saved chats."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from attrs import evolve

from chattrail._archive.connection import Archive
from chattrail._core import paths
from chattrail._core.errors import NoDataError
from chattrail._core.model import Chat, Clue, Evidence, Message, Problem, ProblemKind
from chattrail._core.paths import Location
from chattrail._core.text import open_text
from chattrail._import import json_export, markdown
from chattrail._projects.checkouts import repository_root
from chattrail._sources.discover import SourceConfig, discover
from chattrail._sources.toolkit import files
from chattrail._sources.toolkit.records import BadRecord
from chattrail._sync import transfer
from chattrail._sync.request import SyncResult
from chattrail._sync.saved_copies import matched

_SPECSTORY_FOLDER = ".specstory/history"
_UNKNOWN = "not SpecStory's Markdown, Cursor's Export Chat or Chattrail's JSON export"
_PATHS_SAMPLED = 50


class _NothingToImport(NoDataError):
    """A path holds no chats. Unlike its base class, it gets no advice on where Cursor lives."""


def is_history(path: Path, config: SourceConfig) -> bool:
    """Whether a path is for `import_histories`, and not a backup or a folder of Cursor's."""
    if path.is_dir():
        return (path / _SPECSTORY_FOLDER).is_dir() or not (
            discover(config.machine, only=(path.resolve(),)).stores
        )
    return path.is_file() and os.access(path, os.R_OK) and _is_known(_head(path))


def import_histories(
    archive: Archive, config: SourceConfig, path: Path, project: Location | None
) -> SyncResult:
    """Add the chats of every file at or under `path`. A file that cannot be read is skipped."""
    problems: list[Problem] = []
    chats = (
        _in_project(chat, project or _project_around(file), path)
        # Of two files of one chat, the first one read counts, and the larger has more of it.
        for file in sorted(_files(path.absolute()), key=os.path.getsize, reverse=True)
        for chat in _read(file, problems)
    )
    if (first := next(chats, None)) is None:
        reason = f": {problems[0]}" if problems else ""
        raise _NothingToImport(f"Found no chats to import in {path}{reason}. Nothing was imported")
    with archive.writing() as db:
        incoming = (transfer.BackupChat(matched(db, chat)) for chat in chain([first], chats))
        added, updated = transfer.import_chats(db, config, incoming, {})
    return SyncResult(added, updated, len(problems), tuple(problems))


def _files(path: Path) -> Iterator[Path]:
    """Yield the files to read. Links are left out, since a repository could aim one anywhere."""
    if not path.is_dir():
        yield path
        return
    if (path / _SPECSTORY_FOLDER).is_dir():
        path /= _SPECSTORY_FOLDER
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." or n == ".specstory")
        found = (Path(folder, name) for name in sorted(names) if name[0] != ".")
        yield from (file for file in found if file.is_file() and not file.is_symlink())


def _read(file: Path, problems: list[Problem]) -> list[Chat]:
    """Return a file's chats, or add to `problems` why it has none."""
    try:
        if not _is_known(head := _head(file)):
            raise BadRecord(ProblemKind.UNKNOWN_LAYOUT, f"skipped, as it is {_UNKNOWN}")
        text = files.read_text(file)
        if json_export.is_history(head):
            return list(json_export.read_json(text))
        chat = markdown.read_markdown(text, file.name)
        if not chat.messages:
            raise BadRecord(ProblemKind.UNKNOWN_LAYOUT, "skipped, as no message was found in it")
        return [chat]
    except BadRecord as error:
        problems.append(error.problem(file))
    except OSError as error:
        problems.append(files.unreadable(file, error))
    return []


def _in_project(chat: Chat, project: Location | None, given: Path) -> Chat:
    """Outside any project, a chat keeps the folders that it names, or else takes the given one."""
    if project is None and chat.clues:
        return chat
    return _placed(chat, project or paths.resolve(given if given.is_dir() else given.parent))


def _project_around(file: Path) -> Location | None:
    """Return the folder that holds the file's `.specstory`, or else the file's repository."""
    holders = (folder.parent for folder in file.parents if folder.name == ".specstory")
    root = next(holders, None) or repository_root(file.parent)
    return paths.resolve(root) if root else None


def _placed(chat: Chat, project: Location) -> Chat:
    """Return the chat as one of this project, though it may have run in another checkout."""
    chat = evolve(chat, clues=(Clue(Evidence.WORKSPACE, str(project)),))
    used = (ref.path for message in chat.messages for ref in message.edits + message.files)
    files = list(filter(None, map(paths.parse, dict.fromkeys(used))))
    root = _former_root(files[:_PATHS_SAMPLED], project)
    if root is None:
        return chat
    moves = {file: root.relative(file) for file in files if root.contains(file)}
    return evolve(chat, messages=tuple(_moved(message, moves) for message in chat.messages))


def _former_root(files: list[Location], project: Location) -> Location | None:
    """Return the folder under which most of the files lie as they do in the project today."""
    if any(map(project.contains, files)):
        return None
    votes = Counter[Location]()
    for file in files:
        for folder in file.parents:
            today = project.join(folder.relative(file)).local
            # A file at the top, such as README.md, is in any project.
            if today and "/" in folder.relative(file) and os.path.exists(today):
                votes[folder] += 2
            elif folder.name == project.name:
                votes[folder] += 1
    return max(votes, key=votes.__getitem__, default=None)


def _moved(message: Message, moves: dict[Location, str]) -> Message:
    def relative(path: str) -> str:
        return moves.get(location, path) if (location := paths.parse(path)) else path

    return evolve(
        message,
        tool=message.tool and evolve(message.tool, subject=relative(message.tool.subject)),
        files=tuple(evolve(file, path=relative(file.path)) for file in message.files),
        edits=tuple(evolve(edit, path=relative(edit.path)) for edit in message.edits),
    )


def _head(file: Path) -> str:
    with open_text(file) as stream:
        return stream.read(markdown.HEAD_SIZE)


def _is_known(head: str) -> bool:
    return json_export.is_history(head) or markdown.is_history(head)
