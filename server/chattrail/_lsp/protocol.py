"""Everything that the server adds to LSP: its options, commands and private requests.

docs/lsp.md describes the public part, and vscode-extension/src/protocol.ts is made from this file.
"""

from typing import Any, Literal, NamedTuple

from attrs import Attribute, field, frozen

SCHEME = "chattrail"
DID_CHANGE = "chattrail/didChange"

Json = dict[str, Any]
Scope = Literal["project", "all"]
Format = Literal["md", "html", "json", "jsonl", "txt"]
Detail = Literal["chat", "tools", "full"]
Emptiness = Literal[
    "syncing",
    "noData",
    "noChats",
    "noChatsHere",
    "excluded",
    "unknownLayout",
    "forbidden",
    "unreadable",
]


def _natural(_owner: object, attribute: "Attribute[Any]", value: int | None) -> None:
    if value is not None and not 0 <= value < 2**31:
        raise ValueError(f"{attribute.name} must be between 0 and {2**31 - 1}")


@frozen
class Options:
    """`initializationOptions`, and the `chattrail` section of the client's settings."""

    hover: bool = True
    codeLens: Literal["file", "blocks", "off"] = "file"


@frozen
class Extension:
    """What our own extension sends as the experimental client capability `chattrail`."""

    storage: str
    """A folder inside the editor's user folder."""


# The public commands.


@frozen
class Nothing:
    pass


@frozen
class ListArgs:
    scope: Scope = "project"
    limit: int | None = field(default=None, validator=_natural)
    offset: int = field(default=0, validator=_natural)


@frozen
class SearchArgs:
    query: str
    scope: Scope = "project"
    limit: int = field(default=50, validator=_natural)


@frozen
class ChatArgs:
    id: str


@frozen
class PageArgs:
    id: str
    offset: int = field(default=0, validator=_natural)
    limit: int = field(default=200, validator=_natural)


@frozen
class DocumentArgs:
    uri: str
    text: str | None = None


@frozen
class ExportArgs:
    out: str
    ids: list[str] | None = None
    scope: Scope = "project"
    format: Format = "md"
    detail: Detail = "tools"
    redact: bool = True
    force: bool = False


@frozen
class SyncArgs:
    deep: bool = False


@frozen
class Exported:
    files: list[str]
    masked: int
    skipped: list[str]


@frozen
class Synced:
    added: int
    updated: int
    problems: int


class Method(NamedTuple):
    params: type
    result: object


COMMANDS = {
    "list": Method(ListArgs, Json),
    "search": Method(SearchArgs, Json),
    "getChat": Method(PageArgs, Json),
    "files": Method(ChatArgs, Json),
    "blame": Method(DocumentArgs, Json),
    "export": Method(ExportArgs, Exported),
    "sync": Method(SyncArgs, Synced),
    "status": Method(Nothing, Json),
}
"""Each is `chattrail.<name>` under `workspace/executeCommand`."""


# The rest is private: it serves our extension, which ships with this very server.


@frozen
class RowsArgs:
    scope: Scope
    query: str = ""
    file: str | None = None
    limit: int | None = field(default=None, validator=_natural)


@frozen
class Row:
    """A chat as one line of a list."""

    id: str
    uri: str
    title: str
    description: str
    detail: str
    group: str


@frozen
class Rows:
    rows: list[Row]
    notice: str = ""
    empty: Emptiness | None = None
    """Why a list without a query has no rows."""


@frozen
class FileRow:
    name: str
    description: str
    path: str
    message: int | None


@frozen
class Description:
    uri: str
    title: str
    fileStem: str
    reason: str
    """Why it belongs to its project."""
    inCursor: bool
    """Cursor's chat panel may still be able to open it."""


@frozen
class TranscriptArgs:
    uri: str
    query: str = ""


@frozen
class Place:
    id: str
    message: int | None


@frozen
class PartArgs:
    id: str
    params: Json


@frozen
class JumpArgs:
    id: str
    path: str
    line: int | None = None
    message: int | None = None
    text: str | None = None
    """The file's text, when only the client can read it."""
    gone: bool = False
    """The client looked for the file, and it is not there."""


@frozen
class Jump:
    uri: str | None
    line: int | None = None
    notice: str = ""
    needsText: bool = False


@frozen
class EditArgs:
    id: str
    message: int
    edit: int


@frozen
class Versions:
    """A file before and after one edit, as URIs."""

    name: str
    path: str
    before: str
    after: str
    whole: bool
    """False when the chat holds only the changed passages."""


@frozen
class EditRow:
    row: Row
    edit: EditArgs


@frozen
class LinesArgs:
    uri: str
    text: str
    start: int
    end: int


@frozen
class Annotation:
    start: int
    end: int
    text: str


@frozen
class Annotations:
    blocks: list[Annotation]
    notice: str


@frozen
class ScopeArgs:
    scope: Scope


@frozen
class IdsArgs:
    ids: list[str]


@frozen
class FolderArgs:
    folder: str


@frozen
class AutoExportArgs:
    folder: str
    out: str | None = None
    """Without one, it is turned off."""


REQUESTS = {
    "rows": Method(RowsArgs, Rows),
    "fileRows": Method(ChatArgs, list[FileRow]),
    "describe": Method(ChatArgs, Description),
    "digest": Method(ChatArgs, str),
    "place": Method(TranscriptArgs, Place),
    "transcript": Method(TranscriptArgs, str),
    "part": Method(PartArgs, Json),
    "statistics": Method(ScopeArgs, str),
    "jump": Method(JumpArgs, Jump),
    "versions": Method(EditArgs, Versions),
    "touched": Method(DocumentArgs, bool),
    "why": Method(LinesArgs, Rows),
    "annotations": Method(DocumentArgs, Annotations),
    "edits": Method(DocumentArgs, list[EditRow]),
    "forget": Method(IdsArgs, None),
    "exclude": Method(FolderArgs, None),
    "autoExport": Method(FolderArgs, str | None),
    "setAutoExport": Method(AutoExportArgs, None),
    "settingsFile": Method(Nothing, str),
}
"""Each is the request `_chattrail/<name>`."""

OPEN = "_chattrail.open"


@frozen
class OpenArgs:
    """What a lens opens in an editor that has no extension of ours."""

    titles: list[str]
    uris: list[str]
