"""The file index: what each chat did with each file, under the path by which it knew the file."""

from collections.abc import Iterator
from sqlite3 import Connection

from chattrail._archive import contents
from chattrail._archive.derived_index import DerivedIndex
from chattrail._core.cancel import check_cancelled
from chattrail._core.mentions import files_of
from chattrail._core.model import Chat, FileAction
from chattrail._core.paths import file_name

ACTION_RANKS = {action: rank for rank, action in enumerate(FileAction)}
"""The lower the rank, the more a chat did with the file."""

_TABLE = """CREATE TABLE files (
    chat INTEGER NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    action TEXT NOT NULL,
    PRIMARY KEY (chat, path)
) WITHOUT ROWID"""


class FileIndex(DerivedIndex[dict[str, FileAction]]):
    name = "files"
    schema = (_TABLE, "CREATE INDEX files_by_name ON files (name)")

    def build(self, chat: Chat) -> dict[str, FileAction]:
        """Return the most that the chat did with each of its files."""
        refs = sorted((ref for _, ref in files_of(chat)), key=lambda ref: -ACTION_RANKS[ref.action])
        return {ref.path: ref.action for ref in refs}

    def write(self, db: Connection, chat: int, entry: dict[str, FileAction]) -> None:
        rows = ((chat, path, file_name(path), action.value) for path, action in entry.items())
        db.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", rows)

    def erase(self, db: Connection, chat: int) -> None:
        db.execute("DELETE FROM files WHERE chat = ?", (chat,))


def of_chat(db: Connection, chat: int) -> list[tuple[str, FileAction]]:
    """Return a chat's paths, each with the most that it did there."""
    found = db.execute("SELECT path, action FROM files WHERE chat = ?", (chat,))
    indexed = [(path, FileAction(action)) for path, action in found]
    return indexed or [(path, action) for _, path, action in _unindexed(db, chat)]


def named(db: Connection, path: str) -> list[tuple[int, str, FileAction]]:
    """Return each chat, path and action whose file has the name of `path`, in any case."""
    name = file_name(path)
    found = db.execute("SELECT chat, path, action FROM files WHERE name = ?", (name,))
    indexed = [(chat, used, FileAction(action)) for chat, used, action in found]
    return indexed + [row for row in _unindexed(db) if file_name(row[1]) == name]


def chats_with(db: Connection, fragment: str) -> set[int]:
    """Return the chats with the fragment in a path, in any case and with either slash."""
    # LIKE and lower() know the case of ASCII letters only, so the pattern lists both cases.
    pattern = "".join(map(_glob_for, fragment))
    found = db.execute("SELECT DISTINCT chat FROM files WHERE path GLOB ?", (f"*{pattern}*",))
    return {chat for (chat,) in found} | {
        chat
        for chat, path, _ in _unindexed(db)
        if db.execute("SELECT ? GLOB ?", (path, f"*{pattern}*")).fetchone()[0]
    }


def _unindexed(db: Connection, only: int | None = None) -> Iterator[tuple[int, str, FileAction]]:
    """Yield the rows of the chats that a rebuild has not reached yet, by reading those chats."""
    query = "SELECT number FROM chats WHERE stale AND number NOT IN (SELECT chat FROM files)"
    found = db.execute(f"{query} AND number = ?", (only,)) if only else db.execute(query)
    for (chat,) in found.fetchall():
        check_cancelled()
        for path, action in FileIndex().build(contents.whole(db, chat)).items():
            yield chat, path, action


def _glob_for(character: str) -> str:
    if character in "/\\":
        return "[/\\]"
    cases = {case for case in (character, character.lower(), character.upper()) if len(case) == 1}
    return f"[{''.join(cases)}]" if len(cases) > 1 or character in "*?[" else character
