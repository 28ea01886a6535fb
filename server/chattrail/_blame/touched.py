"""The files that have blame, so that an editor need send no other file to the server."""

from chattrail._blame.renames import Renames
from chattrail._paths import Location
from chattrail._projects.catalog import Catalog
from chattrail._store import edit_index


def touched_files(catalog: Catalog) -> list[Location]:
    """The project's files that some chat changed, under today's names. Some may be gone."""
    renames = Renames(catalog)
    first_edits: dict[Location, int] = {}
    chats = [number for number in catalog.rows if catalog.is_here(number)]
    for chat, path, at in edit_index.applied_paths(catalog.db, chats):
        place = catalog.today(chat, path)
        if place and catalog.project.holds(place):
            first_edits[place] = min(at, first_edits.get(place, at))
    renamed = (renames.follow(place, at) for place, at in first_edits.items())
    return sorted({*first_edits, *renamed}, key=lambda place: place.key)
