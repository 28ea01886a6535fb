"""Writing a backup: whole, or not at all."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import IO

from chattrail._backup import age, format, push
from chattrail._errors import ChattrailError, UsageError
from chattrail._ingest import transfer


def back_up(
    db: Connection,
    links: Mapping[str, str],
    file: Path,
    recipients: Sequence[str],
    url: str | None,
    *,
    force: bool,
) -> int:
    if url is not None and not recipients:
        raise UsageError("A backup is only pushed when it is encrypted: give --encrypt-to too")
    address = None if url is None else push.address(url)
    keys = age.recipients(recipients) if recipients else []
    if os.path.exists(file) and not force and not format.is_backup(file):
        raise ChattrailError(f"{file} exists. Choose another name, or replace it with --force")

    try:
        with _replacing(file) as out:
            if not keys:
                return format.write(out, transfer.extras(db), links, transfer.all_kept(db))
            # Nameless, and not beside the result, whose folder may be shared or synced.
            with tempfile.TemporaryFile() as plain:
                count = format.write(plain, transfer.extras(db), links, transfer.all_kept(db))
                age.encrypt(plain, out, keys)
    except OSError as error:
        raise ChattrailError(f"Cannot write {file}: {error.strerror or error}") from error
    if address is not None:
        push.push(file, address)
    return count


@contextmanager
def _replacing(file: Path) -> Iterator[IO[bytes]]:
    """A draft that only its owner can read, which takes the file's place once it is on disk."""
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=".chattrail-")
    try:
        with open(descriptor, "wb") as out:
            yield out
            out.flush()
            os.fsync(descriptor)
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)
