"""Our corrections to pygls, where it departs from the protocol.

It drops a request that it cannot parse, or that comes before `initialize` or after `shutdown`.
Here every request gets a reply.
"""

from collections.abc import Generator
from io import StringIO
from typing import Any

from attrs import asdict, frozen
from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.protocol.json_rpc import (
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    MsgId,
    RPCMessage,
    RPCRequest,
)
from pygls.workspace import TextDocument, Workspace

from chattrail._core.text import well_formed
from chattrail._lsp import protocol


@frozen
class _InvalidRequest:
    id: MsgId
    error: JsonRpcException


class Transport(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """Convert a JSON object to a message. pygls also calls this for each nested object."""
        for key, value in data.items():
            if isinstance(value, str):
                # JavaScript can send half an emoji, which SQLite and UTF-8 refuse.
                data[key] = well_formed(value)
        if not data.keys() >= {"jsonrpc", "id", "method"}:
            return super().structure_message(data)
        id_, method = data["id"], data["method"]
        if data["jsonrpc"] != self.VERSION or not isinstance(method, str):
            return _InvalidRequest(id_, JsonRpcInvalidRequest("This is not a JSON-RPC 2.0 request"))
        if self.get_message_type(method) is None:
            return JsonRPCRequestMessage(id_, method, self.VERSION, data.get("params"))
        try:
            return super().structure_message(data)
        except JsonRpcException:
            return _InvalidRequest(id_, JsonRpcInvalidParams(f"Invalid parameters for {method}"))

    def handle_message(self, message: RPCMessage | _InvalidRequest) -> None:
        if isinstance(message, _InvalidRequest):
            self._reply_with_error(message.id, message.error)
        elif isinstance(message, RPCRequest) and (error := self._lifecycle_error(message.method)):
            self._reply_with_error(message.id, error)
        else:
            super().handle_message(message)

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(
        self, params: types.InitializeParams
    ) -> Generator[Any, Any, types.InitializeResult]:
        result = yield from super().lsp_initialize(params)
        self._workspace = _OpenDocuments(
            self.workspace.root_uri,
            workspace_folders=params.workspace_folders,
            position_encoding=self.workspace.position_encoding,
        )
        # pygls has no way to declare this capability.
        assert result.capabilities.workspace
        content = types.TextDocumentContentOptions(schemes=[protocol.SCHEME])
        result.capabilities.workspace.text_document_content = content
        return result

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(  # type: ignore[override]
        self, params: types.ExecuteCommandParams
    ) -> Any:
        """Run a command. Cancelling pygls's own version would leave the command running."""
        if (command := self.fm.commands.get(params.command)) is None:
            raise JsonRpcInvalidParams(f"There is no command {params.command!r}")
        arguments = params.arguments or [None]
        if len(arguments) > 1:
            raise JsonRpcInvalidParams(f"{params.command} takes one object")
        return await command(arguments[0])

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        """Leave our own results to `json`. They are plain data, which pygls would copy again."""
        if isinstance(data, JsonRPCResponseMessage):
            return asdict(data, recurse=False)
        return super()._serialize_message(data)

    def _lifecycle_error(self, method: str) -> JsonRpcException | None:
        if self._shutdown:
            return JsonRpcInvalidRequest("The server is shutting down")
        if self._workspace is None and method != types.INITIALIZE:
            return JsonRpcServerNotInitialized("The first request must be `initialize`")
        return None

    def _reply_with_error(self, id_: MsgId, error: JsonRpcException) -> None:
        self._send_response(id_, error=error.to_response_error())


class _Document(TextDocument):
    """A document with LSP's line ends. pygls adds form feed and U+2028, misplacing changes."""

    @property
    def lines(self) -> list[str]:
        return StringIO(self.source, newline="").readlines()


class _OpenDocuments(Workspace):
    def _create_text_document(
        self,
        doc_uri: str,
        source: str | None = None,
        version: int | None = None,
        language_id: str | None = None,
    ) -> TextDocument:
        return _Document(doc_uri, source, version, language_id, position_codec=self.position_codec)
