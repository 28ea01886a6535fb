"""The handler that offers, for a diagnostic, the chats that met the same error."""

from lsprotocol import types

from chattrail._core.text import one_line
from chattrail._lsp import protocol as p
from chattrail._lsp.context import Context

_SEARCH_CHATS = "chattrail.searchChats"
_MOST_DIAGNOSTICS = 3
_TITLE_LENGTH = 50


def code_actions(context: Context, params: types.CodeActionParams) -> list[types.CodeAction]:
    """Return an action for each diagnostic whose message a chat matches well."""
    kind, asked = types.CodeActionKind.QuickFix, params.context
    if asked.only and kind not in asked.only:
        return []
    by_message = {one.message: one for one in asked.diagnostics if isinstance(one.message, str)}
    actions = []
    for message, diagnostic in list(by_message.items())[:_MOST_DIAGNOSTICS]:
        if (found := context.history._match_error(message, context.folders)) is None:
            continue
        query, hit = found
        if context.is_extension:
            title = f"Search chats for “{one_line(message, _TITLE_LENGTH)}”"
            command = types.Command(
                title=title, command=_SEARCH_CHATS, arguments=["project", query]
            )
        else:
            title = f"Open the chat “{one_line(hit.chat.title, _TITLE_LENGTH)}” at this error"
            uri = context.chat_uri(hit.chat.id, hit.chat.title, hit.message)
            choice = {"titles": [one_line(hit.chat.title)], "uris": [uri]}
            command = types.Command(title=title, command=p.OPEN, arguments=[choice])
        actions.append(
            types.CodeAction(title=title, kind=kind, diagnostics=[diagnostic], command=command)
        )
    return actions
