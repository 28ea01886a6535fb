"""The list of derived indexes, which writing, erasing and rebuilding all go through."""

from sqlite3 import Connection
from typing import Any

from chattrail._archive import edit_index, files, search_index, stats_index
from chattrail._archive.derived_index import DerivedIndex
from chattrail._blame.indexing import edit_entry
from chattrail._core.mentions import files_of
from chattrail._core.model import Chat, FileAction
from chattrail._query.stats import chat_stats
from chattrail._search.indexing import search_entry

_ACTION_RANKS = {action: rank for rank, action in enumerate(FileAction)}


class FileIndex(DerivedIndex[dict[str, FileAction]]):
    name = "files"
    schema = (
        """CREATE TABLE files (
    chat INTEGER NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    action TEXT NOT NULL,
    PRIMARY KEY (chat, path)
) WITHOUT ROWID""",
        "CREATE INDEX files_by_name ON files (name)",
    )

    def build(self, chat: Chat) -> dict[str, FileAction]:
        refs = sorted((r for _, r in files_of(chat)), key=lambda r: -_ACTION_RANKS[r.action])
        return {ref.path: ref.action for ref in refs}

    def write(self, db: Connection, chat: int, entry: dict[str, FileAction]) -> None:
        files.write(db, chat, entry)

    def erase(self, db: Connection, chat: int) -> None:
        files.erase(db, chat)


class SearchIndex(DerivedIndex[search_index.SearchEntry]):
    name = "search"
    schema = search_index.SCHEMA

    def build(self, chat: Chat) -> search_index.SearchEntry:
        return search_entry(chat)

    def write(self, db: Connection, chat: int, entry: search_index.SearchEntry) -> None:
        search_index.write(db, chat, entry)

    def erase(self, db: Connection, chat: int) -> None:
        search_index.erase(db, chat)

    def purge(self, db: Connection) -> None:
        search_index.purge(db)


class EditIndex(DerivedIndex[edit_index.EditEntry]):
    name = "edits"
    schema = edit_index.SCHEMA

    def build(self, chat: Chat) -> edit_index.EditEntry:
        return edit_entry(chat)

    def write(self, db: Connection, chat: int, entry: edit_index.EditEntry) -> None:
        edit_index.write(db, chat, entry)

    def erase(self, db: Connection, chat: int) -> None:
        edit_index.erase(db, chat)


class StatsIndex(DerivedIndex[stats_index.ChatStats]):
    name = "stats"
    schema = stats_index.SCHEMA

    def build(self, chat: Chat) -> stats_index.ChatStats:
        return chat_stats(chat)

    def write(self, db: Connection, chat: int, entry: stats_index.ChatStats) -> None:
        stats_index.write(db, chat, entry)

    def erase(self, db: Connection, chat: int) -> None:
        stats_index.erase(db, chat)


INDEXES: tuple[DerivedIndex[Any], ...] = (FileIndex(), SearchIndex(), EditIndex(), StatsIndex())
