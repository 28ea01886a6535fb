"""The changes that Chattrail makes to the user's settings file, when the user asks for them."""

from pathlib import Path

from chattrail._core import paths
from chattrail._core.atomic_write import explain_write_errors
from chattrail._core.errors import UsageError
from chattrail._core.paths import Location, PathLike
from chattrail._core.settings import edit_settings
from chattrail._core.text import is_well_formed

_TEMPLATE = """\
# Chattrail's settings, shared by the command line and every editor.
#
# other_agents = false        # also read Copilot Chat, Claude Code and Codex
# deleted_chats = 'hide'      # 'keep': show chats that you deleted in Cursor, and never erase them
# keep_deleted_days = 30      # how long to hide a chat that you deleted in Cursor
# exclude = ['~/private']     # folders whose chats are not archived
"""


def create(file: Path) -> None:
    """Create the file, with a guide in its comments, unless it exists."""
    with explain_write_errors(file):
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(_TEMPLATE)


def linkable(old: PathLike, new: PathLike) -> tuple[Location, Location]:
    """Resolve both ends of a link, or raise UsageError if the file could not hold it."""
    before, after = paths.resolve(old), paths.resolve(new)
    if not is_well_formed(before.path + after.path):
        raise UsageError("A folder whose name is not valid UTF-8 cannot be linked")
    if before == after:
        raise UsageError(f"{before} cannot be linked to itself")
    return before, after


def link(file: Path, old: Location, new: Location) -> None:
    """Record that a folder has moved, in place of any link from either folder."""
    with edit_settings(file) as document:
        links = document.setdefault("links", {})
        for key in [key for key in links if paths.resolve(key) in (old, new)]:
            del links[key]
        links[str(old)] = str(new)


def exclude(file: Path, folder: Location) -> None:
    """Hide a folder's chats at once. The next sync erases those that Cursor has in full."""
    with edit_settings(file) as document:
        excluded = document.setdefault("exclude", [])
        if folder not in map(paths.resolve, excluded):
            excluded.append(str(folder))


def keep_deleted_chats(file: Path) -> None:
    """Show the chats that were deleted in Cursor, and never erase them."""
    with edit_settings(file) as document:
        document["deleted_chats"] = "keep"


def read_other_agents(file: Path) -> None:
    """Opt in to reading the chats of other agents."""
    with edit_settings(file) as document:
        document["other_agents"] = True


def set_auto_export(file: Path, project: Location, folder: str | None) -> None:
    """Export the project's chats to `folder` after every sync. None turns that off."""
    with edit_settings(file) as document:
        targets = document.setdefault("auto_export", {})
        for key in [key for key in targets if paths.resolve(key) == project]:
            del targets[key]
        if folder is not None:
            targets[str(project)] = folder
