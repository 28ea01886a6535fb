"""A file outside any export folder, which is replaced only if it is still as we wrote it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from chattrail._core.atomic_write import atomic_write, make_folder
from chattrail._core.errors import ChattrailError
from chattrail._core.machine import Machine
from chattrail._export import receipts
from chattrail._export.manifest import checksum, checksum_of

T = TypeVar("T")


class _Unchanged(Exception):
    """Abandons a draft that turned out the same as the file."""


def write_file(
    machine: Machine, path: Path, write: Callable[[BinaryIO], T], *, force: bool
) -> tuple[T, bool]:
    """Return what `write` does, and whether the file changed."""
    make_folder(path.parent)
    before = checksum_of(path)
    is_ours = before in (None, checksum(b""), *receipts.load(machine, path))
    with suppress(_Unchanged), atomic_write(path) as draft:
        result = write(draft)
        draft.flush()
        after = checksum_of(Path(draft.name))
        if after == before:
            raise _Unchanged
        if not is_ours and not force:
            raise ChattrailError(
                f"{path} is not our export, or was edited since. Use --force to replace it"
            )
    receipts.save(machine, path, [after or ""])
    return result, after != before
