"""Exporting chats to a folder, a file or a stream."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from chattrail import _paths
from chattrail._cancel import check_cancelled
from chattrail._drafts import explained, make_folder, replacing
from chattrail._errors import ChattrailError, UsageError
from chattrail._export import receipts
from chattrail._export.folder import export_folder
from chattrail._export.formats import render
from chattrail._export.manifest import checksum, checksum_of
from chattrail._export.options import ExportOptions, ExportResult, Format
from chattrail._paths import Location
from chattrail._projects.catalog import Catalog
from chattrail._render.masking import Masker
from chattrail._render.transcript import Transcript


def export(
    catalog: Catalog, numbers: Sequence[int], out: Path | BinaryIO, options: ExportOptions
) -> ExportResult:
    """A folder gets a file a chat. A stream, or a name with the format's suffix, gets them all."""
    if not isinstance(out, Path):
        with explained("the output"):
            masked = _write_all(catalog, numbers, out, options, None)
            out.flush()
        return ExportResult(len(numbers), masked=masked)
    suffix = out.suffix.lower().removeprefix(".")
    if suffix not in list(Format) or os.path.isdir(out):
        return export_folder(catalog, numbers, out, options)
    if suffix != options.format:
        raise UsageError(
            f"{out.name} is no name for a {options.format} file. Choose format {suffix}"
        )
    return _export_file(catalog, numbers, out, options)


class _Unchanged(Exception):
    """Abandons a draft that turned out the same as the file."""


def _export_file(
    catalog: Catalog, numbers: Sequence[int], path: Path, options: ExportOptions
) -> ExportResult:
    make_folder(path.parent)
    before = checksum_of(path)
    is_ours = before in (None, checksum(b""), *receipts.load(catalog.machine, path))
    with suppress(_Unchanged), replacing(path) as draft:
        masked = _write_all(catalog, numbers, draft, options, _paths.resolve(path.parent))
        draft.flush()
        after = checksum_of(Path(draft.name))
        if after == before:
            raise _Unchanged
        if not is_ours and not options.force:
            raise ChattrailError(
                f"{path} is not our export, or was edited since. Use --force to replace it"
            )
    receipts.save(catalog.machine, path, [after or ""])
    return ExportResult(len(numbers), (path,), written=int(after != before), masked=masked)


def _write_all(
    catalog: Catalog,
    numbers: Sequence[int],
    out: BinaryIO,
    options: ExportOptions,
    folder: Location | None,
) -> int:
    """Return the number of secrets masked."""
    masker = Masker() if options.redact else None
    transcripts = (Transcript(catalog, number, options.detail, masker) for number in numbers)
    for chunk in render(options.format, transcripts, len(numbers), folder):
        check_cancelled()
        out.write(chunk)
    return masker.count if masker else 0
