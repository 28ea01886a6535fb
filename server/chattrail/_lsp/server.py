"""The language server: which handler answers what, and how a failure reaches the client."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from inspect import iscoroutinefunction
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInternalError, JsonRpcInvalidParams

from chattrail._core.cancel import cancellable
from chattrail._core.codec import to_json_data
from chattrail._core.errors import ChattrailError, UnknownChatError, UsageError
from chattrail._history import History
from chattrail._lsp import (
    archive_commands,
    arguments,
    blame,
    chats,
    commands,
    documents,
    jumps,
    links,
    protocol,
    rows,
)
from chattrail._lsp.session import Session

log = logging.getLogger(__name__)

Handler = Callable[[Any, Any], Any]
"""A function gets a `Context` and runs in a thread. A coroutine gets the `Session` itself."""

_STANDARD: dict[str, Handler] = {
    types.WORKSPACE_SYMBOL: documents.symbols,
    types.WORKSPACE_TEXT_DOCUMENT_CONTENT: documents.content,
    types.TEXT_DOCUMENT_DOCUMENT_LINK: links.links,
    types.DOCUMENT_LINK_RESOLVE: links.resolve,
    types.TEXT_DOCUMENT_DEFINITION: links.definition,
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
    "sync": archive_commands.sync,
    "status": commands.status,
}
_REQUESTS: dict[str, Handler] = {
    "rows": rows.rows,
    "fileRows": rows.file_rows,
    "describe": chats.describe,
    "digest": chats.digest,
    "place": chats.place,
    "transcript": chats.transcript,
    "part": chats.part,
    "statistics": chats.statistics,
    "jump": jumps.jump,
    "versions": jumps.versions,
    "touched": blame.touched,
    "why": blame.why,
    "annotations": blame.annotations,
    "edits": blame.edits,
    "forget": archive_commands.forget,
    "exclude": archive_commands.exclude,
    "autoExport": archive_commands.auto_export,
    "setAutoExport": archive_commands.set_auto_export,
    "settingsFile": archive_commands.settings_file,
}


def run(history: History) -> None:
    """Serve one client on stdio, until it says `exit` or goes away."""
    # pygls logs whole messages, and they hold chat text.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    session = Session(history)
    _follow_client(session)
    for method, handler in _STANDARD.items():
        session.feature(method)(_serve(session, handler))
    for name, (kind, _) in protocol.COMMANDS.items():
        session.command(f"chattrail.{name}")(_serve(session, _COMMANDS[name], kind))
    for name, (kind, _) in protocol.REQUESTS.items():
        session.feature(f"_chattrail/{name}")(_serve(session, _REQUESTS[name], kind))
    session.command(protocol.OPEN)(_serve(session, documents.open_chat, protocol.OpenArgs))
    session.start_io()


def _follow_client(session: Session) -> None:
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


def _serve(
    session: Session, handler: Handler, kind: type | None = None
) -> Callable[[Any], Awaitable[Any]]:
    """`kind` is the type of the parameters, for a method that is ours and not LSP's."""

    async def answer(params: Any) -> Any:
        try:
            if kind is None:
                return await _call(session, handler, params)
            # pygls's own converter would leave out every field that holds its default.
            return to_json_data(await _call(session, handler, arguments.read(params, kind)))
        except (UsageError, UnknownChatError) as error:
            raise JsonRpcInvalidParams(str(error)) from None
        except ChattrailError as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
        except Exception as error:
            log.exception("%s failed", handler.__name__)
            raise JsonRpcInternalError(f"Unexpected {type(error).__name__}; see the log") from None

    return answer


async def _call(session: Session, handler: Handler, args: object) -> object:
    if iscoroutinefunction(handler):
        return await handler(session, args)
    with cancellable():
        return await asyncio.to_thread(handler, session.context(), args)
