"""What the user is told only once, by whichever front end gets there first."""

import os
from pathlib import Path

from chattrail._archive import chats, unknown
from chattrail._archive.connection import Archive
from chattrail._core import __version__, paths
from chattrail._core.settings import Settings
from chattrail._core.text import counted
from chattrail._core.times import DAY

_RECENT = 14 * DAY


def unshown(archive: Archive) -> list[str]:
    """Return the notices that nobody has shown yet, and record them as shown."""
    notices = []
    if archive.path.exists() and is_first_time(archive, "first run"):
        notices.append(
            f"Chattrail keeps a local copy of your chats in {archive.folder}, so that they"
            " outlive Cursor's updates. It stays on this machine."
        )
    if any(is_first_time(archive, path.name) for path in archive.damaged_copies()):
        from chattrail._query.diagnostics import damage_reports  # Too slow for every idle sync.

        with archive.reading() as db:
            notices.append(f"{damage_reports(db, archive)[-1]}.")
    return notices


def unshown_drift(archive: Archive, now: int) -> list[str]:
    """Return a warning for each kind of store whose recent chats we largely do not understand.

    Each is given once, and again after an update that did not help.
    """
    with archive.reading() as db:
        kinds = unknown.drifted_kinds(db, since=now - _RECENT)
    return [
        f"Much of your recent chats ({kind}) is in a format that Chattrail does not know, so parts"
        " may be missing. Look for an update of Chattrail. Its details for a bug report list what"
        " is unknown."
        for kind in kinds
        if is_first_time(archive, f"unknown {kind} {__version__}")
    ]


def was_raised(archive: Archive, topic: str) -> bool:
    return os.path.exists(_marker(archive, topic))


def unanswered_deletions(archive: Archive, settings: Settings) -> list[str]:
    """Return the deleted chats that are held until the user says to keep or to erase them."""
    if settings.deleted_chats == "keep":
        return []
    with archive.reading() as db:
        return chats.deleted(db, only_held=True)


def deletions_question(count: int) -> str:
    return (
        f"You deleted {counted(count, 'chat')} in Cursor. Chattrail has hidden its copies, and"
        " erases none until you say whether to keep them."
    )


def is_first_time(archive: Archive, topic: str) -> bool:
    """Record that a topic was raised. Return False if it had been, or it cannot be recorded."""
    marker = _marker(archive, topic)
    try:
        archive.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.parent.mkdir(exist_ok=True)
        marker.touch(exist_ok=False)
    except OSError:
        return False
    return True


def _marker(archive: Archive, topic: str) -> Path:
    return archive.folder / "told" / paths.md5(topic)
