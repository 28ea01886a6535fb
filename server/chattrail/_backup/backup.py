"""Writing the whole archive to a backup file, which is written whole or not at all."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from sqlite3 import Connection

from chattrail._archive import durable_tables
from chattrail._backup import age, format, push
from chattrail._core.atomic_write import atomic_write, make_folder
from chattrail._core.errors import OverwriteError, RecipientRequiredError
from chattrail._sync.transfer import export_chats


def back_up(
    db: Connection,
    links: Mapping[str, str],
    file: Path,
    recipients: Sequence[str],
    url: str | None,
    *,
    force: bool,
) -> int:
    """Write a backup, encrypted to any `recipients`, and push it to `url`. Count its chats."""
    if url is not None and not recipients:
        raise RecipientRequiredError("A backup is only pushed when it is encrypted")
    address = None if url is None else push.parse_url(url)
    keys = age.parse_recipients(recipients) if recipients else []
    if os.path.exists(file) and not force and not format.is_backup(file):
        raise OverwriteError(f"{file} already exists")

    contents = durable_tables.dump(db), links, export_chats(db)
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
