"""Each edit that chats made to a file."""

from chattrail._blame.file_edits import edits_of
from chattrail._blame.renames import Renames
from chattrail._blame.results import FileEdit
from chattrail._model import EditStatus, FileAction
from chattrail._paths import Location
from chattrail._projects.catalog import Catalog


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
