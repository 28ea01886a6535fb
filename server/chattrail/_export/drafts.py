"""Writing a file whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from chattrail._errors import ChattrailError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """What the block writes becomes the file, unless the block fails. A link is never followed."""
    draft = path.with_name(f".chattrail-{secrets.token_hex(4)}.tmp")
    with explained(path):
        try:
            with draft.open("xb") as file:
                yield file
            draft.replace(path)
        except BaseException:
            with suppress(OSError):
                draft.unlink()
            raise


def make_folder(folder: Path) -> None:
    with explained(folder):
        if folder.exists() and not folder.is_dir():
            raise ChattrailError(f"Cannot write to {folder}: it is a file, not a folder")
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def explained(target: Path | str) -> Iterator[None]:
    """A failure becomes one clear line. A closed pipe is left to whoever opened it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ChattrailError(f"Cannot write to {target}: {error.strerror or error}") from error
