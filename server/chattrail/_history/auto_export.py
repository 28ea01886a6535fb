"""Keeping the folders that the user's settings name current with their projects' chats."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from chattrail._core import paths
from chattrail._core.errors import ChattrailError
from chattrail._core.model import Problem, ProblemKind
from chattrail._export.auto import auto_export
from chattrail._query.catalog import Catalog
from chattrail._query.results import Filter


def keep_current(
    targets: Mapping[str, str], open_catalog: Callable[[str], AbstractContextManager[Catalog]]
) -> list[Problem]:
    failures = []
    for project, folder in targets.items():
        root = paths.resolve(project).local
        out = paths.local_path(folder)
        if not out.is_absolute():
            # A project that is remote, moved or unmounted must not be created again here.
            if root is None or not root.is_dir():
                continue
            out = root / out
        try:
            if root and out.is_relative_to(root) and not _stays_inside(out, root):
                raise ChattrailError("a symlink leads out of the project")
            with open_catalog(project) as catalog:
                auto_export(catalog, catalog.select(Filter()), out)
        except ChattrailError as error:
            failures.append(Problem(ProblemKind.SETTINGS, str(out), f"auto-export failed: {error}"))
    return failures


def _stays_inside(out: Path, root: Path) -> bool:
    """A repository could otherwise aim the export with a symlink of its own."""
    return ".." in out.parts or out.resolve().is_relative_to(root.resolve())
