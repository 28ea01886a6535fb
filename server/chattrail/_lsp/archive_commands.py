"""Requests that change the archive or the user's settings."""

import asyncio

from chattrail._core import paths
from chattrail._core.errors import UsageError
from chattrail._lsp import protocol as p
from chattrail._lsp.context import Context, file_of
from chattrail._lsp.session import Session


async def sync(session: Session, args: p.SyncArgs) -> p.Synced:
    done = await session.sync.sync(deep=args.deep)
    return p.Synced(done.added, done.updated, done.problems)


async def forget(session: Session, args: p.IdsArgs) -> None:
    await asyncio.to_thread(session.history.forget, *args.ids)
    session.announce_change()


async def exclude(session: Session, args: p.FolderArgs) -> None:
    await asyncio.to_thread(session.history.exclude, file_of(args.folder))
    await session.sync.sync()


def auto_export(context: Context, args: p.FolderArgs) -> str | None:
    targets = context.history.settings.auto_export.items()
    project = paths.resolve(file_of(args.folder))
    return next((out for folder, out in targets if paths.resolve(folder) == project), None)


def set_auto_export(context: Context, args: p.AutoExportArgs) -> None:
    project = paths.resolve(file_of(args.folder))
    if args.out is None:
        context.history.set_auto_export(str(project), None)
        return
    out = paths.resolve(file_of(args.out))
    if out.local is None:
        raise UsageError("Auto-export can only write on the machine that holds the chats")
    if context.history.is_separate:
        raise UsageError("Auto-export does not run while chattrail.cursorDirs is set")
    # A relative folder is not created again after its project has moved.
    folder = project.relative(out) or "." if project.contains(out) else str(out)
    context.history.set_auto_export(str(project), folder)


def settings_file(context: Context, _args: p.Nothing) -> str:
    return context.history.settings_file().as_uri()
