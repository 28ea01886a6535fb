"""The ways in which VS Code and Cursor write down where a file is."""

from functools import lru_cache

from chattrail._core import paths
from chattrail._sources.toolkit.records import text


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
    return str(paths.parse(value) or "") if "://" in value else value


@lru_cache(maxsize=4096)
def _from_parts(scheme: str, authority: str, path: str) -> str:
    return str(paths.from_uri_parts(scheme, authority, path) or "")
