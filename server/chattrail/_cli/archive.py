"""The commands that look after the archive: sync, pin, unpin, link, backup and import."""

from pathlib import Path

import click

from chattrail._cli import options, stderr
from chattrail._cli.invocation import Invocation
from chattrail._cli.output import field, print_json, print_line
from chattrail._core.text import counted
from chattrail.types import SyncResult


@click.command("sync")
@click.option("--full", is_flag=True, help="Read every chat again, changed or not.")
@options.deep
@options.as_json
@options.common
def sync_command(invocation: Invocation, full: bool, deep: bool, as_json: bool) -> None:
    """Bring the archive up to date."""
    _print_counts(invocation.sync(full=full, deep=deep), as_json, " (see `chattrail info`)")


@click.command("pin")
@options.chat_ids("id")
@click.option("--note", metavar="TEXT", help='A note, which searches find. "" removes it.')
@options.no_sync
@options.common
def pin_command(invocation: Invocation, id: str, note: str | None) -> None:
    """Keep a chat at hand, and from ever expiring."""
    print_line(f"Pinned: {field(invocation.synced_history().pin(id, note=note).title)}")


@click.command("unpin")
@options.chat_ids("id")
@options.no_sync
@options.common
def unpin_command(invocation: Invocation, id: str) -> None:
    """Remove a chat's pin, with its note."""
    print_line(f"Unpinned: {field(invocation.synced_history().unpin(id).title)}")


@click.command("link")
@click.argument("old", type=options.TEXT_PATH)
@click.argument("new", type=options.TEXT_PATH)
@options.no_sync
@options.common
def link_command(invocation: Invocation, old: str, new: str) -> None:
    """Tie a moved folder to the chats of its old place."""
    count = invocation.synced_history(wait=True).link(old, new)
    print_line(f"Linked {old} to {new}: {counted(count, 'chat')} will follow.")
    if not count:
        stderr.warn(f"No chat belongs to {old}. `chattrail list` shows each chat's folder")


@click.command("backup")
@click.argument("file", type=options.PATH)
@click.option(
    "--encrypt-to", multiple=True, metavar="RECIPIENT", help="Encrypt with age. Repeatable."
)
@click.option("--push", metavar="URL", help="Also send the encrypted file there, by HTTP PUT.")
@click.option("--force", is_flag=True, help="Overwrite a file that is not a backup.")
@options.no_sync
@options.common
def backup_command(
    invocation: Invocation, file: Path, encrypt_to: tuple[str, ...], push: str | None, force: bool
) -> None:
    """Write the whole archive, secrets included, to one file."""
    count = invocation.synced_history(wait=True).backup(
        file, encrypt_to=encrypt_to, push=push, force=force
    )
    print_line(f"Backed up {counted(count, 'chat')} to {file}{', and sent it' if push else ''}.")


@click.command("import")
@click.argument("path", type=options.PATH)
@click.option(
    "--map",
    "moved",
    nargs=2,
    multiple=True,
    type=options.TEXT_PATH,
    metavar="OLD NEW",
    help="Where one of its folders is on this machine. Repeatable.",
)
@click.option("--identity", type=options.PATH, help="A file of age keys, to decrypt with.")
@click.option(
    "-w",
    "--workspace",
    type=options.TEXT_PATH,
    metavar="PROJECT",
    help="The project of saved chats. By default, the one that holds their files.",
)
@options.as_json
@options.common
def import_command(
    invocation: Invocation,
    path: Path,
    moved: tuple[tuple[str, str], ...],
    identity: Path | None,
    workspace: str | None,
    as_json: bool,
) -> None:
    """Add a backup, a Cursor folder, or saved chats to the archive.

    Saved chats are a file or a folder of SpecStory's Markdown, Cursor's Export Chat, or
    Chattrail's JSON export.
    """
    result = invocation.history.import_(
        path, moved=dict(moved), identity=identity, workspace=workspace
    )
    invocation.print_notices()
    for problem in result.warnings:  # All of them, since `info` lists only a sync's.
        stderr.warn(str(problem))
    _print_counts(result, as_json)


def _print_counts(result: SyncResult, as_json: bool, where_listed: str = "") -> None:
    if as_json:
        print_json({"added": result.added, "updated": result.updated, "problems": result.problems})
        return
    changes = f"{counted(result.added, 'chat')} added, {result.updated:,} updated"
    problems = f"; {counted(result.problems, 'problem')}{where_listed}"
    summary = changes if result.added or result.updated else "Nothing new"
    print_line(f"{summary}{problems if result.problems else ''}.")
