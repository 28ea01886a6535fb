"""The commands that show one chat: view and files."""

import sys
from collections.abc import Sequence

import click

from chattrail._cli import options, stderr
from chattrail._cli.invocation import Invocation
from chattrail._cli.output import is_terminal, print_json, print_rows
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

        show_transcript(history._turns(id, where, at, detail, redact=redact))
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
