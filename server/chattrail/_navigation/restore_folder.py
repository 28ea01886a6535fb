"""Writing restored files into a folder, and never outside it."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from chattrail._core.atomic_write import atomic_write, explain_write_errors, make_folder
from chattrail._core.errors import ChattrailError
from chattrail._navigation.rebuild import read_exactly, to_bytes
from chattrail._navigation.results import RestoredFile


def write_restored(files: Iterable[RestoredFile], out: Path, *, force: bool) -> list[RestoredFile]:
    """Write each file that has a text. Return them all, with the reason where writing failed."""
    make_folder(out)
    folder = Path(os.path.realpath(out))
    results = []
    for file in files:
        try:
            if file.text is not None:
                _write(folder, file.path, file.text, force=force)
            results.append(file)
        except ChattrailError as error:
            results.append(evolve(file, complete=False, reason=f"{error}."))
    return results


def _write(folder: Path, name: str, text: str, *, force: bool) -> None:
    path = folder / name
    if not Path(os.path.realpath(path)).is_relative_to(folder):
        raise ChattrailError(f"A link leads from {path} out of the folder")
    mode = 0o666
    if os.path.lexists(path):
        if read_exactly(path) == text:
            return
        if not force:
            raise ChattrailError(f"{path} exists, and is overwritten only by force")
        with explain_write_errors(path):
            mode = stat.S_IMODE(path.stat().st_mode)
    make_folder(path.parent)
    with atomic_write(path, mode) as file:
        file.write(to_bytes(text))
