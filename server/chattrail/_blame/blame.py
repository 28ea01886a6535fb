"""Which chat wrote which lines of a file."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from chattrail._blame import disk
from chattrail._blame.attribution import Attribution, Written, attribute
from chattrail._blame.baseline import committed_before
from chattrail._blame.file_edits import ChatEdit, edits_of, in_project, origins
from chattrail._blame.indexing import Basis
from chattrail._blame.results import Blame, BlameRange, Confidence, EditRef
from chattrail._core import paths
from chattrail._core.paths import Location
from chattrail._query.catalog import Catalog
from chattrail._query.renames import Renames


class _Owner(NamedTuple):
    edit: EditRef
    confidence: Confidence
    history: tuple[EditRef, ...]
    moved_from: str | None


def blame(catalog: Catalog, file: Location, text: str | None = None) -> Blame:
    """`text` stands in for the file on disk, when it is unsaved or on another machine."""
    try:
        text = disk.read(catalog, file) if text is None else disk.require_blameable(text)
    except disk.NotBlameable as unfit:
        return Blame(reason=str(unfit))
    renames = Renames(catalog)
    edits = _applied(edits_of(catalog, file, renames))
    own = attribute(text, _written(catalog, edits))
    owners = dict(_owners(catalog, own, edits))
    for origin, left in origins(catalog, file, own.open_marks, renames):
        theirs = _applied(edits_of(catalog, origin, renames))
        moved = attribute(text, _written(catalog, theirs), left or "")
        for line, owner in _owners(catalog, moved, theirs):
            # Without sight of the other file, a move cannot be told from a copy.
            confidence = Confidence.LIKELY if left is None else owner.confidence
            owners.setdefault(line, owner._replace(confidence=confidence, moved_from=str(origin)))
    if owners:
        return Blame(tuple(_ranges(owners)))
    if edits:
        return Blame(reason="Chats changed this file, but none of its lines can be traced to them.")
    if not _is_in_a_project(catalog, file):
        return Blame(reason="The file is outside any project.")
    return Blame(reason="No chat changed this file.")


def _applied(edits: list[ChatEdit]) -> list[ChatEdit]:
    return [(chat, edit) for chat, edit in edits if edit.hunks]


def _written(catalog: Catalog, edits: list[ChatEdit]) -> tuple[Written, ...]:
    return tuple(
        Written(edit.hunks or b"", Basis(edit.basis), committed)
        for (_, edit), committed in zip(edits, committed_before(catalog, edits), strict=True)
    )


def _owners(
    catalog: Catalog, attribution: Attribution, edits: list[ChatEdit]
) -> Iterator[tuple[int, _Owner]]:
    refs = [EditRef(catalog.rows[chat].id, edit.message, edit.position) for chat, edit in edits]
    owners = {
        authorship: _Owner(
            refs[authorship.author],
            Confidence.EXACT if authorship.exact else Confidence.LIKELY,
            tuple(refs[earlier] for earlier in authorship.earlier),
            None,
        )
        for authorship in set(attribution.lines.values())
    }
    return ((line, owners[authorship]) for line, authorship in attribution.lines.items())


def _ranges(owners: dict[int, _Owner]) -> Iterator[BlameRange]:
    start = 1
    for owner, lines in groupby(map(owners.get, range(max(owners) + 1))):
        end = start + len(list(lines)) - 1
        if owner:
            edit, confidence, history, moved_from = owner
            yield BlameRange(
                start, end, edit.id, edit.message, confidence, edit.edit, history, moved_from
            )
        start = end + 1


def _is_in_a_project(catalog: Catalog, file: Location) -> bool:
    known = (paths.resolve(folder.location) for folder in catalog.project.known)
    place = in_project(catalog, file)
    return catalog.project.holds(place) or any(folder.contains(place) for folder in known)
