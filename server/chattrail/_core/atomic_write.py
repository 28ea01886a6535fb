"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from chattrail._core.errors import ChattrailError


@contextmanager
def atomic_write(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` if the block succeeds. A symlink is never followed."""
    temporary = path.with_name(f".chattrail-{os.urandom(4).hex()}.tmp")
    with explain_write_errors(path):
        try:
            with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
                yield file
            temporary.replace(path)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise


def make_folder(folder: Path) -> None:
    with explain_write_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise ChattrailError(f"Cannot write to {folder}: it is a file, not a folder")
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def explain_write_errors(target: Path | str) -> Iterator[None]:
    """Turn an OSError into one clear line, except for a closed pipe, which the caller handles."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ChattrailError(f"Cannot write to {target}: {error.strerror or error}") from error
