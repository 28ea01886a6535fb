"""What a handler knows of the session. It runs in a thread, so this is a snapshot."""

from collections.abc import Mapping
from urllib.parse import unquote

from attrs import frozen
from pygls.workspace import PositionCodec

from chattrail._core import paths
from chattrail._core.errors import UsageError
from chattrail._history import History
from chattrail._lsp import uris
from chattrail._lsp.protocol import Options, Scope
from chattrail.types import Filter


@frozen
class Context:
    history: History
    folders: tuple[str, ...]
    options: Options
    is_extension: bool
    """The client is our extension, which renders transcripts and has commands of its own."""
    complete: bool
    """The first sync has ended."""
    texts: Mapping[str, str]
    """The documents that the client has sent, by their decoded URI."""
    codec: PositionCodec

    def where(self, scope: Scope) -> Filter:
        return Filter(workspaces=self.folders, everywhere=scope == "all")

    def text(self, uri: str) -> str | None:
        return self.texts.get(unquote(uri))

    def chat_uri(self, id_: str, title: str, message: int | None = None) -> str:
        return uris.transcript(id_, title, message, "" if self.is_extension else ".md")


def file_of(uri: str) -> str:
    """The path, or the remote URI, by which the history knows a document."""
    if (location := paths.parse(uri)) is None:
        raise UsageError(f"{uri} is not a file's URI or absolute path")
    return str(location)
