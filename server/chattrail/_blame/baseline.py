"""What stood in a file before an edit that does not say what it replaced."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from functools import lru_cache
from pathlib import Path

from chattrail._blame.file_edits import ChatEdit
from chattrail._blame.indexing import Basis
from chattrail._core import git
from chattrail._projects.checkouts import repository_root
from chattrail._query.catalog import Catalog

_DAY = 86_400_000


def committed_before(catalog: Catalog, edits: Sequence[ChatEdit]) -> list[str | None]:
    """For each blind edit, its file in the last commit before it; else None."""
    wanted: dict[Path, dict[int, tuple[str, int]]] = {}
    for index, (chat, edit) in enumerate(edits):
        place = catalog.current_path(chat, edit.path) if Basis(edit.basis).is_blind else None
        path = catalog.local_path(place) if place else None
        if path and (root := repository_root(path.parent)):
            # An undated edit has its chat's last change for a time, and may be committed by then.
            at = edit.timestamp or edit.at - _DAY
            wanted.setdefault(root, {})[index] = (path.relative_to(root).as_posix(), at // 1000)
    texts: dict[int, str | None] = {}
    for root, versions in wanted.items():
        found = _versions(root, git.head_stamp(root), tuple(versions.values()))
        texts.update(zip(versions, found, strict=False))
    return [texts.get(index) for index in range(len(edits))]


@lru_cache(maxsize=16)
def _versions(
    root: Path, _stamp: Hashable, wanted: tuple[tuple[str, int], ...]
) -> list[str | None]:
    since = max(0, min(second for _, second in wanted))
    try:
        # The boundary is the commits just before `since`. With none after it, that is HEAD.
        options = ("--timestamp", "--boundary", f"--max-age={since}")
        listed = git.git(root, "rev-list", *options, "HEAD", "--").decode().splitlines() or [
            "0 HEAD"
        ]
        commits = [line.replace("-", "").split() for line in reversed(listed)]
        commits.sort(key=lambda commit: int(commit[0]))
        names = []
        for path, second in wanted:
            count = bisect_right(commits, second - 1, key=lambda commit: int(commit[0]))
            names.append(f"{commits[count - 1][1]}:{path}" if count else "")
        return git.read_blobs(root, names)
    except git.GitError:
        return []
