"""Exporting projects' chats after each sync, to the folders that the settings name."""

from pathlib import Path

from chattrail._archive.connection import Archive, ArchiveDamaged
from chattrail._core import paths
from chattrail._core.errors import ChattrailError
from chattrail._core.model import Problem, ProblemKind
from chattrail._export.folder import auto_export
from chattrail._query.catalog import Catalog
from chattrail._query.chat_index import load_chat_index
from chattrail._sources.discover import SourceConfig


def export_projects(archive: Archive, config: SourceConfig) -> list[Problem]:
    """Bring each project's export folder up to date. Return a problem for each that failed."""
    failures = []
    for project, folder in config.settings.auto_export.items():
        location = paths.resolve(project)
        root, out = location.local, paths.local_path(folder)
        if not out.is_absolute():
            # A project that is remote, moved or unmounted must not be created again here.
            if root is None or not root.is_dir():
                continue
            out = root / out
        try:
            if root and out.is_relative_to(root) and not _stays_inside(out, root):
                raise ChattrailError("a symlink leads out of the project")
            with archive.locked(), archive.reading() as db:
                index = load_chat_index(db, [location], config.settings, config.machine, None)
                catalog = Catalog(db, index)
                auto_export(catalog, catalog.top_level(), out)
        except ArchiveDamaged:
            raise
        except ChattrailError as error:
            failures.append(Problem(ProblemKind.SETTINGS, str(out), f"auto-export failed: {error}"))
    return failures


def _stays_inside(out: Path, root: Path) -> bool:
    """Whether no symlink leads `out` from the project, as a repository's own symlink could."""
    return ".." in out.parts or out.resolve().is_relative_to(root.resolve())
