"""The command that shows one chat."""

import sys

import click

from chattrail._cli import options
from chattrail._cli.call import Call
from chattrail._cli.output import is_terminal, print_json
from chattrail.types import Filter


@click.command("view")
@options.chat_ids("id")
@options.detail
@options.redact
@options.project
@options.deleted
@options.query
def view_command(
    call: Call,
    id: str,
    detail: str,
    redact: bool,
    workspaces: tuple[str, ...],
    deleted: bool,
    as_json: bool,
) -> None:
    """Read a chat. ID may be any unique start of its id."""
    history = call.synced(workspaces)
    where = Filter(workspaces=workspaces, deleted=deleted)
    if not (as_json or is_terminal()):
        history.export(
            sys.stdout.buffer, where, ids=[id], format="txt", detail=detail, redact=redact
        )
        return
    (conversation,) = history.conversations(where, ids=[id], detail=detail, redact=redact)
    if as_json:
        print_json(conversation)
        return
    from chattrail._cli.transcript import show_transcript

    show_transcript(
        conversation, history.summary(id, workspaces=workspaces, deleted=deleted).labels
    )
