"""The language server's tables of handlers, and how a handler's failure reaches the client.

To add a command, declare its types in `protocol.COMMANDS`, write its handler in `commands`, and
list it in `_COMMANDS` and docs/lsp.md. A request that only our extension sends goes in
`protocol.REQUESTS` and `_REQUESTS`. Then run `python -m tests.lsp.typescript`.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from inspect import iscoroutinefunction
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInternalError, JsonRpcInvalidParams

from chattrail._core.cancel import cancellable
from chattrail._core.codec import to_json_data
from chattrail._core.errors import ChattrailError, OverwriteError, UnknownChatError, UsageError
from chattrail._history import History
from chattrail._lsp import (
    arguments,
    blame,
    commands,
    documents,
    extension,
    navigation,
    protocol,
    rows,
)
from chattrail._lsp.session import EditorSession

log = logging.getLogger(__name__)

Handler = Callable[[Any, Any], Any]
"""A function gets a `Context` and runs in a thread. A coroutine gets the `EditorSession` itself."""

_STANDARD: dict[str, Handler] = {
    types.WORKSPACE_SYMBOL: documents.symbols,
    types.WORKSPACE_TEXT_DOCUMENT_CONTENT: documents.content,
    types.TEXT_DOCUMENT_DOCUMENT_LINK: navigation.document_links,
    types.DOCUMENT_LINK_RESOLVE: navigation.resolve_link,
    types.TEXT_DOCUMENT_DEFINITION: navigation.definition,
    types.TEXT_DOCUMENT_HOVER: blame.hover,
    types.TEXT_DOCUMENT_CODE_LENS: blame.lenses,
}
_COMMANDS: dict[str, Handler] = {
    "list": commands.list_chats,
    "search": commands.search,
    "getChat": commands.get_chat,
    "files": commands.files,
    "blame": commands.blame,
    "export": commands.export,
    "sync": commands.sync,
    "status": commands.status,
}
_REQUESTS: dict[str, Handler] = {
    "rows": rows.rows,
    "fileRows": rows.file_rows,
    "describe": extension.describe,
    "digest": extension.digest,
    "place": extension.place,
    "transcript": extension.transcript,
    "part": extension.part,
    "statistics": extension.statistics,
    "jump": navigation.jump,
    "versions": navigation.versions,
    "touched": blame.touched,
    "why": blame.why,
    "annotations": blame.annotations,
    "edits": blame.edits,
    "forget": extension.forget,
    "exclude": extension.exclude,
    "autoExport": extension.auto_export,
    "setAutoExport": extension.set_auto_export,
    "settingsFile": extension.settings_file,
}


def run(history: History) -> None:
    """Serve one client on stdio, until it says `exit` or goes away."""
    # pygls logs whole messages, and they hold chat text.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    session = EditorSession(history)
    _add_lifecycle_handlers(session)
    for method, handler in _STANDARD.items():
        session.feature(method)(_wrap(session, handler))
    for name, (kind, _) in protocol.COMMANDS.items():
        session.command(f"chattrail.{name}")(_wrap(session, _COMMANDS[name], kind))
    for name, (kind, _) in protocol.REQUESTS.items():
        session.feature(f"_chattrail/{name}")(_wrap(session, _REQUESTS[name], kind))
    session.command(protocol.OPEN)(_wrap(session, documents.open_chat, protocol.OpenArgs))
    session.start_io()


def _add_lifecycle_handlers(session: EditorSession) -> None:
    @session.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        session.begin(params)

    @session.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        session.sync.start()

    @session.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
        session.change_folders(params.event)

    @session.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configure(params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and "chattrail" in params.settings:
            session.configure(params.settings["chattrail"])
            session.refresh_lenses()

    @session.feature(types.SHUTDOWN)
    async def shut_down(_params: None) -> None:
        await session.end()


def _wrap(
    session: EditorSession, handler: Handler, kind: type | None = None
) -> Callable[[Any], Awaitable[Any]]:
    """Adapt a handler to pygls, turning our errors into JSON-RPC errors.

    `kind` is the type of the parameters of a method of our own. pygls converts those of LSP's.
    """

    async def answer(params: Any) -> Any:
        try:
            if kind is None:
                return await _call(session, handler, params)
            # pygls's own converter would leave out every field that holds its default.
            return to_json_data(await _call(session, handler, arguments.read(params, kind)))
        except (UsageError, UnknownChatError) as error:
            raise JsonRpcInvalidParams(str(error)) from None
        except ChattrailError as error:
            raise JsonRpcException(
                _with_hint(session, error), types.LSPErrorCodes.RequestFailed
            ) from None
        except Exception as error:
            log.exception("%s failed", handler.__name__)
            raise JsonRpcInternalError(f"Unexpected {type(error).__name__}; see the log") from None

    return answer


def _with_hint(session: EditorSession, error: ChattrailError) -> str:
    """Return the error's message, followed by what this client's user can try."""
    if not isinstance(error, OverwriteError):
        return str(error)
    hint = "Choose another name" if session.is_extension else 'Pass "force": true to replace it'
    return f"{error}. {hint}"


async def _call(session: EditorSession, handler: Handler, args: object) -> object:
    if iscoroutinefunction(handler):
        return await handler(session, args)
    with cancellable():
        return await asyncio.to_thread(handler, session.context(), args)
