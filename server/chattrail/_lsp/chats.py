"""The extension's requests about one chat, and the pages that it hosts."""

from attrs import evolve

from chattrail._core.errors import UsageError
from chattrail._core.model import ChatState
from chattrail._core.redact import redact
from chattrail._core.text import one_line
from chattrail._export.names import file_names
from chattrail._lsp import protocol as p
from chattrail._lsp import uris
from chattrail._lsp.context import Context
from chattrail._sources.source import StoreKind
from chattrail.types import Format


def describe(context: Context, args: p.ChatArgs) -> p.Description:
    chat = context.history.summary(args.id, workspaces=context.folders)
    in_panel = chat.source in (StoreKind.GLOBAL_DB, StoreKind.WORKSPACE_DB)
    file_name = file_names(evolve(chat, title=redact(chat.title)[0]), Format.MD)[0]
    return p.Description(
        uri=context.chat_uri(chat.id, chat.title),
        title=one_line(chat.title),
        fileStem=file_name.removesuffix(".md"),
        reason=chat.reason or "Nothing ties this chat to a project.",
        inCursor=in_panel and chat.state is ChatState.LIVE,
    )


def digest(context: Context, args: p.ChatArgs) -> str:
    return context.history._digest(args.id, context.folders)


def place(_context: Context, args: p.TranscriptArgs) -> p.Place:
    if (chat := uris.parse_transcript(args.uri)) is None:
        raise UsageError(f"{args.uri} is not a chat")
    return p.Place(chat.id, chat.message)


def transcript(context: Context, args: p.TranscriptArgs) -> str:
    chat = place(context, args)
    return context.history._transcript_page(chat.id, context.folders, chat.message, args.query)


def part(context: Context, args: p.PartArgs) -> p.Json:
    return context.history._transcript_part(args.id, context.folders, args.params)


def statistics(context: Context, args: p.ScopeArgs) -> str:
    return context.history._stats_page(context.where(args.scope))
