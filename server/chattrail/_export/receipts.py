"""Hashes by which we know an export again, kept in our own folder rather than beside it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from chattrail._core import paths
from chattrail._core.atomic_write import atomic_write
from chattrail._core.errors import ChattrailError
from chattrail._core.machine import Machine


def load(machine: Machine, out: Path) -> set[str]:
    try:
        return set(_path(machine, out).read_text("ascii", "replace").split())
    except OSError:
        return set()


def save(machine: Machine, out: Path, hashes: Iterable[str]) -> None:
    """The export stands without it; the next one will only be more cautious."""
    path = _path(machine, out)
    with suppress(OSError, ChattrailError):
        machine.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        with atomic_write(path) as draft:
            draft.write("\n".join(hashes).encode())


def _path(machine: Machine, out: Path) -> Path:
    return machine.data_dir / "exports" / paths.md5(paths.resolve(os.path.realpath(out)).key)
