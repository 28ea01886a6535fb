"""The command that lists a chat's files."""

from collections.abc import Sequence

import click

from chattrail._cli import options, stderr
from chattrail._cli.call import Call
from chattrail._cli.output import is_terminal, print_json, print_rows
from chattrail._core.codec import to_json_data
from chattrail.types import ChatFile

_COLOURS = {"created": "green", "edited": "yellow", "deleted": "red"}


@click.command("files")
@options.chat_ids("id")
@options.project
@options.deleted
@options.query
def files_command(
    call: Call, id: str, workspaces: tuple[str, ...], deleted: bool, as_json: bool
) -> None:
    """List the files of a chat, where they are today."""
    files = call.synced(workspaces).files(id, workspaces=workspaces, deleted=deleted)
    if as_json:
        print_json(to_json_data(files))
    elif not files:
        stderr.note("This chat names no file.")
    elif is_terminal():
        _show(files)
    else:
        print_rows((file.action, file.path + _line(file), _absence(file)) for file in files)


def _show(files: Sequence[ChatFile]) -> None:
    from rich.text import Text

    from chattrail._cli import terminal

    with terminal.paged() as console:
        for file in files:
            label = terminal.nearby(file.path) + _line(file)
            line = Text.assemble(
                (f"{file.action:11}", _COLOURS.get(file.action, "dim")),
                terminal.link(label, file.path if file.exists else ""),
                (f"  {_absence(file)}".rstrip(), terminal.LABEL),
            )
            console.print(line, soft_wrap=True)


def _line(file: ChatFile) -> str:
    return f":{file.line}" if file.line else ""


def _absence(file: ChatFile) -> str:
    return "missing" if file.exists is False else ""
