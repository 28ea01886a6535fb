"""The files that each chat touched, under the paths by which it knew them."""

from collections.abc import Mapping
from sqlite3 import Connection

from chattrail._core.model import FileAction
from chattrail._core.paths import file_name


def write(db: Connection, chat: int, actions: Mapping[str, FileAction]) -> None:
    db.executemany(
        "INSERT INTO files VALUES (?, ?, ?, ?)",
        ((chat, path, file_name(path), action.value) for path, action in actions.items()),
    )


def erase(db: Connection, chat: int) -> None:
    db.execute("DELETE FROM files WHERE chat = ?", (chat,))


def of_chat(db: Connection, chat: int) -> list[tuple[str, FileAction]]:
    found = db.execute("SELECT path, action FROM files WHERE chat = ?", (chat,))
    return [(path, FileAction(action)) for path, action in found]


def named(db: Connection, name: str) -> list[tuple[int, str, FileAction]]:
    """Every chat's files of that name, in whatever folder."""
    found = db.execute("SELECT chat, path, action FROM files WHERE name = ?", (file_name(name),))
    return [(chat, path, FileAction(action)) for chat, path, action in found]


def chats_with(db: Connection, fragment: str) -> set[int]:
    """Return the chats with the fragment in a path, in any case and with either slash."""
    # LIKE and lower() know the case of ASCII letters only, so the pattern lists both cases.
    pattern = "".join(map(_glob_for, fragment))
    found = db.execute("SELECT DISTINCT chat FROM files WHERE path GLOB ?", (f"*{pattern}*",))
    return {row[0] for row in found}


def _glob_for(character: str) -> str:
    if character in "/\\":
        return "[/\\]"
    cases = {case for case in (character, character.lower(), character.upper()) if len(case) == 1}
    return f"[{''.join(cases)}]" if len(cases) > 1 or character in "*?[" else character
