"""Giving an imported chat its project, and its files their paths in that project."""

import os
from collections import Counter
from pathlib import Path

from attrs import evolve

from chattrail._core import paths
from chattrail._core.model import Chat, Clue, Evidence, Message
from chattrail._core.paths import Location
from chattrail._projects.checkouts import repository_root

_PATHS_SAMPLED = 50


def project_around(file: Path) -> Location | None:
    """Return the folder that holds the file's `.specstory`, or else the file's repository."""
    holders = (folder.parent for folder in file.parents if folder.name == ".specstory")
    root = next(holders, None) or repository_root(file.parent)
    return paths.resolve(root) if root else None


def placed(chat: Chat, project: Location) -> Chat:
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
