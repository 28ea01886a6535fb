"""The backup file: lines of JSON in one checksummed Zstandard frame.

A header comes first, then a line for each chat, then a line that counts them.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import orjson
import zstandard
from attrs import field, frozen

from chattrail._core import codec
from chattrail._core.errors import ChattrailError
from chattrail._sources.source import StoreKind
from chattrail._sync.transfer import BackupChat, BackupMetadata

NAME = "chattrail-backup"
VERSION = 1
_MAGIC = orjson.dumps({"format": NAME})[:-1]
_MALFORMED = (zstandard.ZstdError, ValueError, TypeError, KeyError, AttributeError)


@frozen
class Header:
    format: str
    version: int
    extras: BackupMetadata
    links: Mapping[str, str] = field(factory=dict)


def write(
    out: IO[bytes], extras: BackupMetadata, links: Mapping[str, str], chats: Iterable[BackupChat]
) -> int:
    count = 0
    compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)
    with compressor.stream_writer(out, closefd=False) as stream:
        stream.write(codec.encode(Header(NAME, VERSION, extras, links)) + b"\n")
        for kept in chats:
            stream.write(codec.encode(kept) + b"\n")
            count += 1
        stream.write(orjson.dumps({"chats": count}) + b"\n")
    return count


def is_backup(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return zstandard.ZstdDecompressor().stream_reader(file).read(len(_MAGIC)) == _MAGIC
    except (OSError, zstandard.ZstdError):
        return False


def verify(file: IO[bytes], name: Path) -> Header:
    """Read it to the end, so that damage shows before anything is changed."""
    for _ in read_chats(file, name):
        pass
    with _lines(file, name) as lines:
        return codec.decode(next(lines), Header)


def read_chats(file: IO[bytes], name: Path) -> Iterator[BackupChat]:
    with _lines(file, name) as lines:
        header = orjson.loads(next(lines, b""))
        if header["format"] != NAME:
            raise ValueError
        if header["version"] > VERSION:
            raise ChattrailError(
                f"{name} is a backup from a newer Chattrail (format {header['version']})."
                " Update Chattrail to import it"
            )
        for count, line in enumerate(lines):
            data = orjson.loads(line)
            if data == {"chats": count} and next(lines, None) is None:
                return
            kept = codec.restore(data, BackupChat)
            StoreKind(kept.chat.source)
            yield kept
        raise ValueError


@contextmanager
def _lines(file: IO[bytes], name: Path) -> Iterator[Iterator[bytes]]:
    file.seek(0)
    try:
        yield io.BufferedReader(_Frame(file))
    except _MALFORMED as error:
        raise ChattrailError(
            f"{name} is damaged, cut short or not a Chattrail backup. Nothing was imported"
        ) from error


class _Frame(io.RawIOBase):
    """Zstandard's own reader takes a file that ends early for one that has ended."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._frame = zstandard.ZstdDecompressor().decompressobj()
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        while not (size := self._ready.readinto(buffer)) and not self._frame.eof:
            if not (chunk := self._file.read(1 << 16)):
                raise ValueError("the frame is cut short")
            self._ready = io.BytesIO(self._frame.decompress(chunk))
        return size
