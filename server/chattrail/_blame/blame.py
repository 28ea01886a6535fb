"""Blaming a file: finding which chat wrote each of its lines."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from chattrail._archive import chats
from chattrail._blame.attribution import AppliedEdit, Attribution, attribute
from chattrail._blame.blameable import NotBlameable, read_blameable, require_blameable
from chattrail._blame.file_edits import ChatEdit, edits_of, find_origins
from chattrail._blame.indexing import Basis
from chattrail._blame.results import Blame, BlameRange, Confidence, EditRef
from chattrail._core import git, paths
from chattrail._core.paths import Location
from chattrail._projects.checkouts import repository_root
from chattrail._query.catalog import Catalog

_DAY_MS = 86_400_000


class _Owner(NamedTuple):
    """The answer for one line. Adjacent lines with equal owners form a range."""

    edit: EditRef
    confidence: Confidence
    history: tuple[EditRef, ...]
    moved_from: str | None


def blame(catalog: Catalog, file: Location, text: str | None = None) -> Blame:
    """Return the ranges of lines that chats wrote, or the reason why there are none.

    `text` stands in for the file on disk, when that is unsaved or on another machine.
    """
    try:
        text = read_blameable(catalog, file) if text is None else require_blameable(text)
    except NotBlameable as error:
        return Blame(reason=str(error))
    edits = _with_hunks(edits_of(catalog, file))
    own = attribute(text, _applied_edits(catalog, edits))
    owners = dict(_owners(catalog, own, edits))
    for origin, origin_text in find_origins(catalog, file, own.unclaimed_fingerprints):
        theirs = _with_hunks(edits_of(catalog, origin))
        moved = attribute(text, _applied_edits(catalog, theirs), origin_text or "")
        for line, owner in _owners(catalog, moved, theirs):
            # Without sight of the other file, a move cannot be told from a copy.
            confidence = Confidence.LIKELY if origin_text is None else owner.confidence
            owners.setdefault(line, owner._replace(confidence=confidence, moved_from=str(origin)))
    if owners:
        return Blame(tuple(_ranges(owners)))
    return Blame(reason=_why_no_lines(catalog, file, edits))


def _why_no_lines(catalog: Catalog, file: Location, edits: list[ChatEdit]) -> str:
    if edits:
        return "Chats changed this file, but none of its lines can be traced to them."
    if not _is_in_a_project(catalog, file):
        return "The file is outside any project."
    if chats.stale(catalog.db):
        return "Some chats have yet to be indexed. Try again after the next sync."
    return "No chat changed this file."


def _with_hunks(edits: list[ChatEdit]) -> list[ChatEdit]:
    return [(chat, edit) for chat, edit in edits if edit.hunks]


def _applied_edits(catalog: Catalog, edits: list[ChatEdit]) -> tuple[AppliedEdit, ...]:
    return tuple(
        AppliedEdit(edit.hunks or b"", Basis(edit.basis), committed)
        for (_, edit), committed in zip(edits, _committed_texts(catalog, edits), strict=True)
    )


def _committed_texts(catalog: Catalog, edits: list[ChatEdit]) -> list[str | None]:
    """Return, for each blind edit, its file in the last commit before it; None for other edits."""
    wanted: dict[Path, dict[int, tuple[str, int]]] = {}
    for index, (chat, edit) in enumerate(edits):
        place = catalog.current_path(chat, edit.path) if Basis(edit.basis).is_blind else None
        path = catalog.local_path(place) if place else None
        if path and (root := repository_root(path.parent)):
            # An undated edit has its chat's last change for a time, and may be committed by then.
            at = edit.timestamp or edit.at - _DAY_MS
            wanted.setdefault(root, {})[index] = (path.relative_to(root).as_posix(), at // 1000)
    texts: dict[int, str | None] = {}
    for root, files in wanted.items():
        found = _read_committed(root, git.head_stamp(root), tuple(files.values()))
        texts.update(zip(files, found, strict=False))
    return [texts.get(index) for index in range(len(edits))]


@lru_cache(maxsize=16)
def _read_committed(
    root: Path, _cache_key: Hashable, files: tuple[tuple[str, int], ...]
) -> list[str | None]:
    try:
        return git.read_files_before(root, files)
    except git.GitError:
        return []


def _owners(
    catalog: Catalog, attribution: Attribution, edits: list[ChatEdit]
) -> Iterator[tuple[int, _Owner]]:
    """Return each attributed line, counted from 0, with its owner."""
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
    place = catalog.as_opened(file)
    return catalog.project.holds(place) or any(folder.contains(place) for folder in known)
