"""Handlers of the public `workspace/executeCommand` commands. docs/lsp.md describes each."""

import asyncio
from pathlib import Path

from attrs import asdict, evolve, filters

from chattrail._core import paths
from chattrail._core.codec import to_json_data
from chattrail._core.errors import UsageError
from chattrail._lsp import protocol as p
from chattrail._lsp.context import Context, file_of
from chattrail._lsp.session import EditorSession
from chattrail.types import ChatSummary


def list_chats(context: Context, args: p.ListArgs) -> p.JsonObject:
    found = context.history.chats(context.where(args.scope), limit=args.limit, offset=args.offset)
    chats = [_chat(context, chat) for chat in found.chats]
    return {"chats": chats, "total": found.total, "complete": context.complete}


def search(context: Context, args: p.SearchArgs) -> p.JsonObject:
    where = context.where(args.scope)
    found = context.history.search(args.query, where, limit=args.limit, match=args.match)
    hits = [
        _chat(context, hit.chat, hit.message)
        | {"message": hit.message, "snippet": hit.snippet, "match": hit.match.value}
        for hit in found.hits
    ]
    return {
        "hits": hits,
        "more": found.more,
        "corrected": found.corrected,
        "ignored": found.ignored,
        "elsewhere": found.elsewhere,
        "complete": context.complete,
    }


def recap(context: Context, args: p.RecapArgs) -> p.JsonObject:
    recaps = context.history.recap(context.where(args.scope), limit=args.limit, redact=False)
    chats = [
        _chat(context, one.chat) | asdict(one, filter=filters.exclude("chat")) for one in recaps
    ]
    return {"chats": chats, "complete": context.complete}


async def pin(session: EditorSession, args: p.PinArgs) -> p.Pin:
    chat = await asyncio.to_thread(session.history.pin, args.id, note=args.note)
    session.announce_change()
    return p.Pin(chat.id, chat.pinned, chat.note)


async def unpin(session: EditorSession, args: p.ChatArgs) -> p.Pin:
    chat = await asyncio.to_thread(session.history.unpin, args.id)
    session.announce_change()
    return p.Pin(chat.id, chat.pinned, chat.note)


def get_chat(context: Context, args: p.PageArgs) -> p.JsonObject:
    where, span = context.where("project"), range(args.offset, args.offset + args.limit)
    part = context.history._transcript(args.id, where, "full", redact=False, span=span)
    messages = context.history._message_records(part)
    return _chat(context, part.summary) | {"offset": args.offset, "messages": messages}


def files(context: Context, args: p.ChatArgs) -> p.JsonObject:
    return {"files": context.history.files(args.id, workspaces=context.folders)}


def blame(context: Context, args: p.DocumentArgs) -> p.JsonObject:
    text = context.text(args.uri) if args.text is None else args.text
    found = context.history.blame(file_of(args.uri), text=text, workspaces=context.folders)
    return {"ranges": found.ranges, "reason": found.reason}


def export(context: Context, args: p.ExportArgs) -> p.Exported:
    options = asdict(args, filter=filters.exclude("out", "scope"))
    # Our extension can show a hidden chat, and must then be able to export it.
    where = evolve(context.where(args.scope), deleted=context.is_extension and bool(args.ids))
    done = context.history.export(_local_path(context, args.out), where, **options)
    return p.Exported(list(map(str, done.files)), done.masked, list(map(str, done.skipped)))


async def sync(session: EditorSession, args: p.SyncArgs) -> p.Synced:
    done = await session.sync.sync(deep=args.deep)
    return p.Synced(done.added, done.updated, done.problems)


def status(context: Context, args: p.NoArgs) -> p.JsonObject:
    info = context.history.info(workspaces=context.folders)
    return {**to_json_data(info), "complete": context.complete}


def _chat(context: Context, chat: ChatSummary, message: int | None = None) -> p.JsonObject:
    return {**to_json_data(chat), "uri": context.chat_uri(chat.id, chat.title, message)}


def _local_path(context: Context, out: str) -> Path:
    """Resolve `out` on this machine. A relative path starts at the project's first folder."""
    if out in ("", "-"):
        raise UsageError("out must name a file or folder")
    place = paths.resolve(out) if out.startswith("~") else paths.parse(out)
    if place is None and context.folders and "://" not in out:
        place = paths.resolve(context.folders[0]).join(out)
    if place is None or place.local is None:
        raise UsageError(f"Cannot write to {place or out}: give a path on the server's machine")
    return place.local
