"""Keeping a folder current after every sync, at a cost that grows only with what changed."""

from collections.abc import Sequence
from pathlib import Path

from chattrail._export import manifest, receipts
from chattrail._export.folder import export_folder
from chattrail._export.options import ExportOptions
from chattrail._query.catalog import Catalog
from chattrail._render.transcript import version_of


def auto_export(catalog: Catalog, numbers: Sequence[int], out: Path) -> None:
    """Always masked Markdown, and never forced. A file outlives its chat."""
    before = receipts.load(catalog.machine, out)
    versions = {number: version_of(catalog, number) for number in numbers}
    present = {file.id for name, file in manifest.load(out).items() if name.endswith(".md")}
    stale = [
        number
        for number in numbers
        if catalog.rows[number].id not in present or versions[number] not in before
    ]
    if stale:
        export_folder(catalog, stale, out, ExportOptions())
        receipts.save(catalog.machine, out, versions.values())
