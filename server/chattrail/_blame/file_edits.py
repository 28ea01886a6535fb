"""Finding a file's edits in the index, under whatever path each chat knew it."""

import os
from collections import Counter
from collections.abc import Collection
from functools import cache

from chattrail._archive import edit_index
from chattrail._archive.edit_index import EditRow
from chattrail._blame import disk
from chattrail._blame.fingerprints import all_marks
from chattrail._blame.results import FileEdit
from chattrail._core import paths
from chattrail._core.model import EditStatus, FileAction
from chattrail._core.paths import Location
from chattrail._query.catalog import Catalog
from chattrail._query.renames import Renames

ChatEdit = tuple[int, EditRow]

_MOST_ORIGINS = 4
_MOST_SUSPECTS = 12


def edits_of(catalog: Catalog, file: Location, renames: Renames) -> list[ChatEdit]:
    """Newest first, the edits made under its former names included."""
    spellings = [file]
    if (path := catalog.local_path(file)) is not None:
        spellings.append(paths.resolve(os.path.realpath(path)))
    names = {
        in_project(catalog, name): name
        for spelling in dict.fromkeys(spellings)
        for name in renames.names(spelling)
    }

    @cache
    def name_for(chat: int, written: str) -> Location | None:
        place = catalog.current_path(chat, written) if chat in catalog.rows else None
        return names.get(place) if place else None

    ids = []
    file_names = {name.name.lower() for name in names}
    for edit, chat, written, at in edit_index.by_name(catalog.db, file_names):
        name = name_for(chat, written)
        if name and (name in spellings or renames.follow(name, at) in spellings):
            ids.append(edit)
    return edit_index.load(catalog.db, ids)


def origins(
    catalog: Catalog, file: Location, marks: Collection[int], renames: Renames
) -> list[tuple[Location, str | None]]:
    """Other files of the project where chats wrote the marked text, and which have lost it since.

    Each comes with its text today: empty when it is gone, None when we cannot see it.
    """
    here = in_project(catalog, file)
    suspects: dict[Location, set[int]] = {}
    neighbours: dict[int, bool] = {}
    for chat, written, at, mark in edit_index.by_mark(catalog.db, marks):
        if chat not in neighbours:
            roots = catalog.roots(chat) if chat in catalog.rows else ()
            neighbours[chat] = any(root.contains(here) for root in roots)
        if neighbours[chat] and (place := catalog.current_path(chat, written)):
            suspects.setdefault(renames.follow(place, at), set()).add(mark)
    suspects.pop(here, None)

    texts: dict[Location, str | None] = {}
    lost: Counter[Location] = Counter()
    for place in sorted(suspects, key=lambda at: (-len(suspects[at]), at.key))[:_MOST_SUSPECTS]:
        try:
            texts[place] = disk.read(catalog, place)
        except disk.NotBlameable:
            texts[place] = "" if catalog.exists(place) is False else None
        lost[place] = len(suspects[place] - all_marks(texts[place] or ""))
    return [(place, texts[place]) for place, count in lost.most_common(_MOST_ORIGINS) if count]


def in_project(catalog: Catalog, file: Location) -> Location:
    """A file in the spelling that `Catalog.current_path` gives it."""
    return catalog.project.as_opened(catalog.project.aliases.canonical(file))


def file_history(catalog: Catalog, file: Location) -> list[FileEdit]:
    """Newest first. Edits that were never applied are listed too, since they hold lost work."""
    return [
        FileEdit(
            id=catalog.rows[chat].id,
            message=edit.message,
            edit=edit.position,
            timestamp=edit.timestamp,
            path=edit.path,
            action=FileAction(edit.action),
            status=EditStatus(edit.status),
            lines_added=edit.added,
            lines_removed=edit.removed,
        )
        for chat, edit in edits_of(catalog, file, Renames(catalog))
    ]
