"""The ways in which VS Code and Cursor write down where a file is."""

from functools import lru_cache

from chattrail import _paths
from chattrail._sources.records import text


def path_of(value: object) -> str:
    """A native path, a URI when remote, or a relative path as given. Empty when it is no file.

    `value` is a path, a URI, or a URI's parts, of which only scheme, authority and path are
    dependable: `fsPath` follows the system of the window, not that of the file.
    """
    if isinstance(value, dict):
        if path := text(value, "path"):
            return _from_parts(text(value, "scheme") or "file", text(value, "authority"), path)
        value = text(value, "external") or text(value, "fsPath")
    if not isinstance(value, str):
        return ""
    return str(_paths.parse(value) or "") if "://" in value else value


def same_file(one: str, other: str) -> bool:
    """Whether two paths of one chat, of which either may be relative, name the same file."""
    if one == other:
        return True
    first, second = _paths.parse(one), _paths.parse(other)
    if first and second:
        # Tools that run on a remote leave out its host.
        return _paths.Location("", first.path) == _paths.Location("", second.path)
    whole, relative = (first, other) if first else (second, one)
    if whole is None:
        return False
    tail = relative.replace("\\", "/").removeprefix("./")
    return whole.key.endswith(f"/{tail.lower() if whole.is_windows else tail}/")


@lru_cache(maxsize=4096)
def _from_parts(scheme: str, authority: str, path: str) -> str:
    return str(_paths.from_uri_parts(scheme, authority, path) or "")
