"""Exporting chats to a folder, a file or a stream."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from chattrail._core import paths
from chattrail._core.atomic_write import explain_write_errors
from chattrail._core.cancel import check_cancelled
from chattrail._core.errors import UsageError
from chattrail._core.paths import Location
from chattrail._export.folder import export_folder
from chattrail._export.formats import render
from chattrail._export.lone_file import write_file
from chattrail._export.options import ExportOptions, ExportResult, Format
from chattrail._query.catalog import Catalog
from chattrail._render.masking import Masker
from chattrail._render.transcript import Transcript


def export(
    catalog: Catalog, numbers: Sequence[int], out: Path | BinaryIO, options: ExportOptions
) -> ExportResult:
    """A folder gets a file a chat. A stream, or a name with the format's suffix, gets them all."""
    if not isinstance(out, Path):
        with explain_write_errors("the output"):
            masked = _write_all(catalog, numbers, options, None, out)
            out.flush()
        return ExportResult(len(numbers), masked=masked)
    suffix = out.suffix.lower().removeprefix(".")
    if suffix not in list(Format) or os.path.isdir(out):
        return export_folder(catalog, numbers, out, options)
    if suffix != options.format:
        raise UsageError(
            f"{out.name} is no name for a {options.format} file. Choose format {suffix}"
        )
    write = partial(_write_all, catalog, numbers, options, paths.resolve(out.parent))
    masked, changed = write_file(catalog.machine, out, write, force=options.force)
    return ExportResult(len(numbers), (out,), written=int(changed), masked=masked)


def _write_all(
    catalog: Catalog,
    numbers: Sequence[int],
    options: ExportOptions,
    folder: Location | None,
    out: BinaryIO,
) -> int:
    """Return the number of secrets masked."""
    masker = Masker() if options.redact else None
    transcripts = (Transcript(catalog, number, options.detail, masker) for number in numbers)
    for chunk in render(options.format, transcripts, len(numbers), folder):
        check_cancelled()
        out.write(chunk)
    return masker.count if masker else 0
