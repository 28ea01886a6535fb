"""Looking up a file's edits in the edit index, under whatever path each chat knew the file."""

from collections import Counter
from collections.abc import Collection
from functools import cache

from chattrail._blame import edit_index
from chattrail._blame.blameable import NotBlameable, read_blameable
from chattrail._blame.indexing import IndexedEdit, line_fingerprints
from chattrail._blame.results import FileEdit
from chattrail._core.model import EditStatus, FileAction
from chattrail._core.paths import Location
from chattrail._query.catalog import Catalog

ChatEdit = tuple[int, IndexedEdit]
"""The number of a chat, and one of its edits."""

_MAX_CANDIDATES = 12
"""How many files are read to see whether a block was moved out of them."""
_MAX_ORIGINS = 4
"""How many of those have their edits matched."""


def file_history(catalog: Catalog, file: Location) -> list[FileEdit]:
    """Return a file's edits, newest first. Unapplied ones count, since they hold lost work."""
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
        for chat, edit in edits_of(catalog, file)
    ]


def edits_of(catalog: Catalog, file: Location) -> list[ChatEdit]:
    """Return a file's index rows, newest first, including those under its former names."""
    spellings = catalog.spellings(file)
    names = {
        catalog.as_opened(name): name
        for spelling in sorted(spellings, key=lambda spelling: spelling != file)
        for name in catalog.renames.names(spelling)
    }

    @cache
    def name_for(chat: int, path_in_chat: str) -> Location | None:
        place = catalog.current_path(chat, path_in_chat) if chat in catalog.rows else None
        return names.get(place) if place else None

    ids = []
    file_names = {name.name.lower() for name in names}
    for edit, chat, path_in_chat, at in edit_index.by_name(catalog.db, file_names):
        name = name_for(chat, path_in_chat)
        if name and (name in spellings or catalog.renames.follow(name, at) in spellings):
            ids.append(edit)
    return edit_index.load(catalog.db, ids)


def find_origins(
    catalog: Catalog, file: Location, fingerprints: Collection[int]
) -> list[tuple[Location, str | None]]:
    """Return the project's files that text with these fingerprints may have been moved out of.

    Chats wrote the text in those files, which no longer have it. Each comes with its text today:
    empty when the file is gone, None when it cannot be read.
    """
    here = catalog.as_opened(file)
    candidates: dict[Location, set[int]] = {}
    shares_project: dict[int, bool] = {}
    for chat, path_in_chat, at, fingerprint in edit_index.by_fingerprint(catalog.db, fingerprints):
        if chat not in shares_project:
            roots = catalog.roots(chat) if chat in catalog.rows else ()
            shares_project[chat] = any(root.contains(here) for root in roots)
        if shares_project[chat] and (place := catalog.current_path(chat, path_in_chat)):
            candidates.setdefault(catalog.renames.follow(place, at), set()).add(fingerprint)
    candidates.pop(here, None)

    texts: dict[Location, str | None] = {}
    lost: Counter[Location] = Counter()
    ranked = sorted(candidates, key=lambda place: (-len(candidates[place]), place.key))
    for place in ranked[:_MAX_CANDIDATES]:
        try:
            texts[place] = read_blameable(catalog, place)
        except NotBlameable:
            texts[place] = "" if catalog.exists(place) is False else None
        lost[place] = len(candidates[place] - line_fingerprints(texts[place] or ""))
    return [(place, texts[place]) for place, count in lost.most_common(_MAX_ORIGINS) if count]
