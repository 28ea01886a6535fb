"""The commands about one chat: view, files and restore."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from chattrail._cli import options, stderr
from chattrail._cli.invocation import Invocation
from chattrail._cli.output import field, is_terminal, print_json, print_line, print_rows
from chattrail._core.errors import ChattrailError, UsageError
from chattrail._core.text import counted
from chattrail.types import ChatFile, Filter

_ACTION_COLOURS = {"created": "green", "edited": "yellow", "deleted": "red"}


@click.command("view")
@options.chat_ids("id")
@options.at
@options.detail
@options.redact
@options.project
@options.deleted
@options.query
def view_command(
    invocation: Invocation,
    id: str,
    at: tuple[int, ...],
    detail: str,
    redact: bool,
    workspaces: tuple[str, ...],
    deleted: bool,
    as_json: bool,
) -> None:
    """Read a chat. ID may be any unique start of its id."""
    history = invocation.synced_history(workspaces)
    where = Filter(workspaces=workspaces, deleted=deleted)
    if as_json:
        print_json(*history.conversations(where, ids=[id], detail=detail, redact=redact, at=at))
    elif is_terminal():
        from chattrail._cli.transcript import show_transcript  # Rich is slow to import.

        show_transcript(history._transcript(id, where, detail, redact=redact, at=at))
    else:
        history.export(
            sys.stdout.buffer, where, ids=[id], format="txt", detail=detail, redact=redact, at=at
        )


@click.command("files")
@options.chat_ids("id")
@options.project
@options.deleted
@options.query
def files_command(
    invocation: Invocation, id: str, workspaces: tuple[str, ...], deleted: bool, as_json: bool
) -> None:
    """List the files of a chat, where they are today."""
    files = invocation.synced_history(workspaces).files(id, workspaces=workspaces, deleted=deleted)
    if as_json:
        print_json(files)
    elif not files:
        stderr.note("This chat names no file.")
    elif is_terminal():
        _show_files(files)
    else:
        print_rows((f.action, f.path + _line_suffix(f), _missing_label(f)) for f in files)


@click.command("restore")
@options.chat_ids("id")
@click.argument("files", nargs=-1, type=options.TEXT_PATH, metavar="[FILE]...")
@click.option(
    "-o", "--out", type=options.PATH, metavar="DIR", help="Write the files into this folder."
)
@click.option("--after", is_flag=True, help="As the chat left them, not as they were before it.")
@click.option("--undo", is_flag=True, help="Print a patch that takes the chat's changes out.")
@click.option("--force", is_flag=True, help="Overwrite files in the folder.")
@options.project
@options.deleted
@options.query
def restore_command(
    invocation: Invocation,
    id: str,
    files: tuple[str, ...],
    out: Path | None,
    undo: bool,
    workspaces: tuple[str, ...],
    as_json: bool,
    **choices: bool,
) -> None:
    """Get back a chat's files as they were, or undo its changes.

    To undo them and keep later work: chattrail restore ID --undo | git apply
    """
    if undo == (out is not None):
        raise UsageError("Give either --out DIR or --undo")
    history = invocation.synced_history(workspaces)
    restored = history.restore(id, files, out=out, undo=undo, workspaces=workspaces, **choices)
    if as_json:
        print_json([{"path": f.path, "complete": f.complete, "reason": f.reason} for f in restored])
    else:
        for file in restored:
            if file.reason:
                say = stderr.note if file.complete else stderr.warn
                say(f"{field(file.path)}: {file.reason}")
        if not restored:
            stderr.note("This chat changed no file.")
        elif undo:
            _print_patch("".join(file.patch for file in restored))
        else:
            written = sum(file.complete and file.text is not None for file in restored)
            print_line(f"Restored {counted(written, 'file')} to {out}")
    if failed := sum(not file.complete for file in restored):
        raise ChattrailError(
            f"{failed} of {counted(len(restored), 'file')} could not be"
            f" {'undone' if undo else 'restored'}"
        )


def _print_patch(patch: str) -> None:
    """Print every byte for a program, and no control character for a terminal."""
    if is_terminal():
        print_line(patch.removesuffix("\n"))
    else:
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))


def _show_files(files: Sequence[ChatFile]) -> None:
    from rich.text import Text

    from chattrail._cli import terminal

    with terminal.paged() as console:
        for file in files:
            label = terminal.relative_path(file.path) + _line_suffix(file)
            line = Text.assemble(
                (f"{file.action:11}", _ACTION_COLOURS.get(file.action, "dim")),
                terminal.link(label, file.path if file.exists else ""),
                (f"  {_missing_label(file)}".rstrip(), terminal.LABEL),
            )
            console.print(line, soft_wrap=True)


def _line_suffix(file: ChatFile) -> str:
    return f":{file.line}" if file.line else ""


def _missing_label(file: ChatFile) -> str:
    return "missing" if file.exists is False else ""
