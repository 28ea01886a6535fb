"""Writing the archive to a backup file, whole or not at all, with an optional upload."""

import base64
import os
import ssl
import tempfile
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from http.client import HTTPException
from pathlib import Path
from sqlite3 import Connection
from urllib.parse import SplitResult, unquote, urlsplit

import truststore

from chattrail._archive import durable_tables
from chattrail._backup import age, format
from chattrail._core.atomic_write import atomic_write, make_folder
from chattrail._core.errors import (
    ChattrailError,
    OverwriteError,
    RecipientRequiredError,
    UsageError,
)
from chattrail._sync.transfer import export_chats

_PUSH_SECONDS = 120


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
    address = None if url is None else _parse_url(url)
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
        _push(file, address)
    return count


def _parse_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise UsageError("The address to push to must be an http:// or https:// URL")


def _push(file: Path, to: SplitResult) -> None:
    """PUT a file, following no redirect. Errors name only the host, as URLs can hold secrets."""
    headers = {
        "Content-Type": "application/octet-stream",
        "Content-Length": str(file.stat().st_size),
    }
    if to.username:
        login = f"{unquote(to.username)}:{unquote(to.password or '')}"
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    url = to._replace(netloc=to.netloc.rpartition("@")[2]).geturl()
    # The packaged interpreter has no certificates of its own, so the system's are used.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        with file.open("rb") as body:
            request = urllib.request.Request(url, body, headers, method="PUT")
            urllib.request.urlopen(request, timeout=_PUSH_SECONDS, context=context).close()
    except urllib.error.HTTPError as error:
        raise _not_sent(file, to, f"it answered {error.code} {error.reason}") from None
    except (OSError, HTTPException) as error:
        raise _not_sent(file, to, getattr(error, "reason", type(error).__name__)) from None


def _not_sent(file: Path, to: SplitResult, reason: object) -> ChattrailError:
    return ChattrailError(f"The backup is in {file}, but was not sent to {to.hostname}: {reason}")
