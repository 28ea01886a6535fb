"""A file before and after one edit, for a diff view."""

from attrs import evolve

from chattrail._core.diffs import undo
from chattrail._core.errors import UsageError
from chattrail._core.file_snapshots import (
    passages,
    redo,
    steps,
    text_after,
    text_before,
    whole_text,
)
from chattrail._core.model import Edit, EditStatus
from chattrail._navigation.results import Versions
from chattrail._query.catalog import Catalog


def edit_versions(catalog: Catalog, number: int, message: int, edit: int) -> Versions:
    """Whole files where the chat holds enough to rebuild them, else the changed passages."""
    found = catalog.messages(number, message, message + 1) if message >= 0 else []
    if not found or not 0 <= edit < len(found[0].edits):
        raise UsageError(f"Message {message} of chat {catalog.rows[number].id} has no edit {edit}")
    change = found[0].edits[edit]
    after = whole_text(change)
    before = undo(after, change.hunks) if after is not None and _can_replay(change) else None
    if before is None:
        before, after = _from_the_chat(catalog, number, message, edit)
    if before is not None and after is not None:
        return Versions(change.path, before, after, whole=True)
    if after is not None:
        return Versions(change.path, "", after, whole=True)
    before, after = passages(change.hunks, without="+"), passages(change.hunks, without="-")
    return Versions(change.path, before, after, whole=False)


def _from_the_chat(
    catalog: Catalog, number: int, message: int, edit: int
) -> tuple[str | None, str | None]:
    """Replay from the last time that the chat saw the whole file, or back from the next."""
    messages = catalog.messages(number)
    edits = messages[message].edits
    change = edits[edit]
    file = catalog.current_path(number, change.path)

    def is_file(path: str) -> bool:
        return path == change.path or bool(file and catalog.current_path(number, path) == file)

    earlier = steps([*messages[:message], evolve(messages[message], edits=edits[:edit])], is_file)
    rest = [evolve(messages[message], edits=edits[edit + 1 :]), *messages[message + 1 :]]
    before, after = text_after(earlier), whole_text(change)
    if after is None and before is not None and _can_replay(change):
        after = redo(before, change.hunks)
    if after is None and change.status is EditStatus.APPLIED:
        after = text_before(steps(rest, is_file))
        if after is not None and _can_replay(change):
            before = undo(after, change.hunks)
            after = None if before is None else after
    return before, after


def _can_replay(edit: Edit) -> bool:
    return bool(edit.hunks) and not edit.blind
