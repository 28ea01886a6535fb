"""The record that an export folder keeps of the files that we wrote there."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import orjson
from attrs import asdict, frozen

from chattrail._core import codec
from chattrail._core.atomic_write import atomic_write

NAME = ".chattrail.json"

_LATEST_TIME = 10**13
_BLOCK = 1 << 16
_UNKNOWN = "unknown"


@frozen
class Written:
    """A file as we left it. All but the checksum is for the index, which has no chat."""

    checksum: str
    id: str = ""
    title: str = ""
    time: int | None = None
    project: str = ""
    messages: int = 0


Manifest = dict[str, Written]
"""By file name."""


def load(folder: Path) -> Manifest:
    """The entries whose files are there. A manifest that cannot be read claims none.

    It may have come with a repository, so a name in it must not lead out of the folder.
    """
    try:
        files = codec.restore(orjson.loads((folder / NAME).read_bytes())["files"], Manifest)
        present = {unicodedata.normalize("NFC", name) for name in os.listdir(folder)}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return {}
    return {name: file for name, file in files.items() if name in present and _is_sound(file)}


def _is_sound(file: Written) -> bool:
    return file.checksum != _UNKNOWN and 0 <= (file.time or 0) < _LATEST_TIME


def save(folder: Path, manifest: Manifest) -> None:
    """A line for each file, so that git can merge what several people exported."""
    lines = [orjson.dumps({name: asdict(manifest[name])})[1:-1] for name in sorted(manifest)]
    with atomic_write(folder / NAME) as draft:
        draft.write(b'{"files": {\n' + b",\n".join(lines) + b"\n}}\n")


def checksum(data: bytes) -> str:
    return _checksum([data])


def checksum_of(path: Path) -> str | None:
    """None when nothing is there. A link, a folder or an unreadable file matches no checksum."""
    if not os.path.lexists(path):
        return None
    try:
        if path.is_symlink() or not path.is_file():
            return _UNKNOWN
        with path.open("rb") as file:
            return _checksum(iter(lambda: file.read(_BLOCK), b""))
    except OSError:
        return _UNKNOWN


def _checksum(blocks: Iterable[bytes]) -> str:
    """Without carriage returns, which we never write and git may add."""
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block.replace(b"\r", b""))
    return digest.hexdigest()[:32]
