"""What kind of checkout a folder is: its real path, its git worktree and its git remote.

Git's own files are read directly, since a sync may look at hundreds of folders.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from chattrail._archive.folders import Folder
from chattrail._core.paths import Location
from chattrail._core.text import is_well_formed

_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*(\S+)', re.MULTILINE)
_ADDRESS = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?([^/:]*)(?::\d+)?[:/]+(.*?)(?:\.git)?/*")
_AGENT_WORKTREES = (
    re.compile(r".*/\.cursor/worktrees/(?P<repository>[^/]+)/(?P<name>[^/]+)"),
    re.compile(r".*/\.codex/worktrees/(?P<name>[^/]+)/(?P<repository>[^/]+)"),
)


class Worktree(NamedTuple):
    root: Location
    name: str
    repository: str
    """The name of the main checkout's folder."""


def inspect(location: Location) -> Folder | None:
    """Return what the disk says about a folder, or None if this machine has no such folder."""
    path = location.local
    if path is None or not os.path.isdir(path):
        return None
    actual = Path(os.path.realpath(path))
    worktree = remote = None
    if (root := repository_root(actual)) is not None:
        git_dir = root / ".git"
        if (shared := _shared_git_dir(root)) is not None:
            git_dir = shared
            main = shared.parent if shared.name == ".git" else shared
            worktree, actual = root.name, main / actual.relative_to(root)
        # Two packages of one repository are not one project.
        if (address := _remote(git_dir)) is not None:
            inside = Path(os.path.realpath(path)).relative_to(root).parts
            remote = "/".join((address, *inside))
    if not is_well_formed(f"{actual}{worktree}"):
        return None
    return Folder(str(location), None if actual == path else str(actual), worktree, remote)


def agent_worktree(location: Location) -> Worktree | None:
    """Return the agent's worktree that a path is in, going by the path, as it may be removed."""
    for layout in _AGENT_WORKTREES if "/worktrees/" in location.path else ():
        if found := layout.match(location.path):
            root = Location(location.authority, found[0])
            return Worktree(root, found["name"], found["repository"])
    return None


def repository_root(path: Path) -> Path | None:
    return next((root for root in (path, *path.parents) if os.path.exists(root / ".git")), None)


def _shared_git_dir(root: Path) -> Path | None:
    """Return the main checkout's git folder if `root` is a worktree, whose `.git` points to it."""
    pointer = _text(root / ".git").strip()
    if not pointer.startswith("gitdir:"):
        return None
    own = Path(os.path.realpath(root / pointer.removeprefix("gitdir:").strip()))
    return own.parent.parent if own.parent.name == "worktrees" else None


def _remote(git_dir: Path) -> str | None:
    """Return the address of `origin`, or else of the first remote."""
    urls = dict(_REMOTE.findall(_text(git_dir / "config")))
    return remote_address(urls.get("origin") or next(iter(urls.values()), ""))


def remote_address(url: str) -> str | None:
    """Return a remote's host and path in lower case, without its scheme or credentials."""
    address = _ADDRESS.fullmatch(url)
    return f"{address[1]}/{address[2]}".lower() if address else None


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").replace("\0", "")
    except OSError:
        return ""
