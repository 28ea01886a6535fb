"""Compressing the archive's blobs with Zstandard."""

import threading

import zstandard

from chattrail._archive.connection import ArchiveDamaged

# The window spans a whole page, in which a chat often reads one file many times.
_PARAMETERS = zstandard.ZstdCompressionParameters.from_level(1, window_log=20, write_checksum=1)


class _Contexts(threading.local):
    """A compressor and a decompressor for each thread: they are costly to make, unsafe to share."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(compression_params=_PARAMETERS)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    try:
        return _contexts.decompressor.decompress(data)
    except (zstandard.ZstdError, TypeError) as error:
        raise ArchiveDamaged(f"A chat in the archive is damaged: {error}") from error
