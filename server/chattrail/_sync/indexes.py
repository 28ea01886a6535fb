"""The list of derived indexes, which writing, erasing and rebuilding all go through."""

from sqlite3 import Connection
from typing import Any

from chattrail._archive import edit_index
from chattrail._archive.derived_index import DerivedIndex
from chattrail._archive.files import FileIndex
from chattrail._archive.search_index import SearchIndex
from chattrail._archive.stats_index import StatsIndex
from chattrail._blame.indexing import edit_entry
from chattrail._core.model import Chat


class EditIndex(DerivedIndex[edit_index.EditEntry]):
    name = "edits"
    schema = edit_index.SCHEMA

    def build(self, chat: Chat) -> edit_index.EditEntry:
        return edit_entry(chat)

    def write(self, db: Connection, chat: int, entry: edit_index.EditEntry) -> None:
        edit_index.write(db, chat, entry)

    def erase(self, db: Connection, chat: int) -> None:
        edit_index.erase(db, chat)


INDEXES: tuple[DerivedIndex[Any], ...] = (FileIndex(), SearchIndex(), EditIndex(), StatsIndex())
