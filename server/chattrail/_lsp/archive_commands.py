"""Requests that change the archive or the user's settings."""

import asyncio

from chattrail._core import paths, settings_edits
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
    file, folder = session.history._machine.settings_path, paths.resolve(file_of(args.folder))
    await asyncio.to_thread(settings_edits.exclude, file, folder)
    await session.sync.sync()


def auto_export(context: Context, args: p.FolderArgs) -> str | None:
    targets = context.history._settings().auto_export.items()
    project = paths.resolve(file_of(args.folder))
    return next((out for folder, out in targets if paths.resolve(folder) == project), None)


def set_auto_export(context: Context, args: p.AutoExportArgs) -> None:
    file, project = context.history._machine.settings_path, paths.resolve(file_of(args.folder))
    if args.out is None:
        settings_edits.set_auto_export(file, project, None)
        return
    out = paths.resolve(file_of(args.out))
    if out.local is None:
        raise UsageError("Auto-export can only write on the machine that holds the chats")
    if context.history._setup.cursor_dirs:
        raise UsageError("Auto-export does not run while chattrail.cursorDirs is set")
    # A relative folder is not created again after its project has moved.
    folder = project.relative(out) or "." if project.contains(out) else str(out)
    settings_edits.set_auto_export(file, project, folder)


def settings_file(context: Context, _args: p.Nothing) -> str:
    file = context.history._machine.settings_path
    settings_edits.create(file)
    return file.as_uri()
