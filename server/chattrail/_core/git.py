"""Asking git about a repository that we do not trust.

A repository's own configuration can name programs for git to run. Every such setting that our
commands would consult is overridden here, and no command may touch the network or the index.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path

from chattrail._core.errors import ChattrailError

QUICK = 3.0
"""Seconds for a question that someone waits on in the editor."""
PATIENT = 60.0

_SETTINGS = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "log.showSignature=false")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH")
_OBJECT = re.compile(rb"[0-9a-f]+ (\w+) (\d+)\n")
NO_DRIVERS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
"""Options for every command that compares files."""

if sys.platform == "win32":
    _NO_WINDOW = subprocess.CREATE_NO_WINDOW
else:
    _NO_WINDOW = 0


class GitError(ChattrailError):
    """Git is missing, refused, or took too long."""

    def __init__(self, message: str, output: bytes = b"") -> None:
        super().__init__(message)
        self.output = output
        """What it had printed by then."""


def git(
    root: Path,
    *arguments: str,
    limit: float = QUICK,
    stdin: bytes = b"",
    settings: Sequence[str] = (),
) -> bytes:
    program = shutil.which("git")
    # Windows looks in the working directory first, which may be the repository.
    if program is None or not os.path.isabs(program):
        raise GitError("Git is needed for this, and is not on the PATH.")
    overrides = [part for setting in (*_SETTINGS, *settings) for part in ("-c", setting)]
    # Inside a hook, GIT_DIR and its like would point git at another repository.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _INHERITED
    }
    try:
        done = subprocess.run(
            [program, "-C", root, "--no-pager", *overrides, *arguments],
            input=stdin,
            capture_output=True,
            env=inherited | _ENVIRONMENT,
            timeout=limit,
            creationflags=_NO_WINDOW,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise GitError(f"Git took over {limit:g} s in {root}.", error.stdout or b"") from error
    except (OSError, ValueError) as error:
        raise GitError(f"Git could not be run in {root}: {error}") from error
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"Git failed in {root}: {complaint}", done.stdout)
    return done.stdout


def stamp(root: Path, *names: str) -> tuple[tuple[int, int, int] | None, ...]:
    """Changes whenever one of these files of the checkout's own git folder does."""
    folder = root / ".git"
    with suppress(OSError, ValueError):
        folder = root / folder.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    return tuple(_stat(folder / name) for name in names)


def head_stamp(root: Path) -> Hashable:
    """Changes with every commit and checkout. Without a reflog, the index has to tell."""
    head, log, index = stamp(root, "HEAD", "logs/HEAD", "index")
    return head, log or index


def _stat(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def without_filters(root: Path) -> list[str]:
    """Settings for a command that reads working files, which git would pass through filters."""
    keys = fields(git(root, "config", "--list", "--name-only", "-z"))
    drivers = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    if any("=" in driver for driver in drivers):
        raise GitError(f"The repository {root} defines a filter that cannot be turned off.")
    off = ("clean=", "smudge=", "process=", "required=false")
    return [f"{driver}.{setting}" for driver in sorted(drivers) for setting in off]


def read_blobs(root: Path, names: Sequence[str], limit: float = QUICK) -> list[str | None]:
    """The text of each object, named by id or as `commit:path`; None for one that is no file."""
    wanted = os.fsencode("".join(name.replace("\n", "") + "\n" for name in names))
    output = git(root, "cat-file", "--batch", stdin=wanted, limit=limit) if names else b""
    texts: list[str | None] = []
    at = 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        found = _OBJECT.fullmatch(output, at, start)
        at = start + int(found[2]) + 1 if found else start
        is_file = found and found[1] == b"blob"
        texts.append(output[start : at - 1].decode("utf-8-sig", "replace") if is_file else None)
    return texts


def fields(output: bytes) -> list[str]:
    """The fields of a command run with `-z`, without a last one that was cut short."""
    return os.fsdecode(output.rpartition(b"\0")[0]).split("\0") if b"\0" in output else []
