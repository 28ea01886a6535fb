"""Where a page is shown."""

from enum import StrEnum


class Host(StrEnum):
    EDITOR = "editor"
    """A webview, which asks the extension for more of the chat and to open files."""
    WEB = "web"
    """A browser, which asks `chattrail serve`."""
    FILE = "file"
    """An export, which holds everything and asks nobody."""
