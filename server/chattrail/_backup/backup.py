"""Writing a backup: whole, or not at all."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from sqlite3 import Connection

from chattrail._backup import age, format, push
from chattrail._core.atomic_write import atomic_write, make_folder
from chattrail._core.errors import ChattrailError, UsageError
from chattrail._sync import transfer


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

    contents = transfer.extras(db), links, transfer.all_kept(db)
    make_folder(file.parent)
    with atomic_write(file, mode=0o600) as out:
        if keys:
            # Nameless, and not beside the result, whose folder may be shared or synced.
            with tempfile.TemporaryFile() as plain:
                count = format.write(plain, *contents)
                age.encrypt(plain, out, keys)
        else:
            count = format.write(out, *contents)
        # It may replace the only other backup, so it must be on disk first.
        out.flush()
        os.fsync(out.fileno())
    if address is not None:
        push.push(file, address)
    return count
