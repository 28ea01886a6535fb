"""Each edit that chats made to a file."""

from chattrail._blame.file_edits import edits_of
from chattrail._blame.results import FileEdit
from chattrail._core.model import EditStatus, FileAction
from chattrail._core.paths import Location
from chattrail._query.catalog import Catalog
from chattrail._query.renames import Renames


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
