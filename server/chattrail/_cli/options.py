"""Options that commands share. Each group reaches its command as one value."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from chattrail._cli import stderr
from chattrail._cli.call import Call
from chattrail._core.errors import ChattrailError, UsageError
from chattrail._core.machine import Machine
from chattrail._core.text import one_line
from chattrail._history import History
from chattrail.types import Filter

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

PATH = click.Path(path_type=Path, readable=False)
"""It completes in a shell. Whoever opens it reports what is wrong with it."""
TEXT_PATH = click.Path(readable=False)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
no_sync = click.option("--no-sync", is_flag=True, help="Use the archive as it is.")
deep = click.option("--deep", is_flag=True, help="Also search for chats that Cursor has lost.")
deleted = click.option("--deleted", is_flag=True, help="Include chats deleted in Cursor.")
redact = click.option("--no-redact", "redact", flag_value=False, default=True, help="Show secrets.")
detail = click.option(
    "--detail",
    type=click.Choice(["chat", "tools", "full"], case_sensitive=False),
    default="tools",
    help="chat: prompts and replies. tools (default): plus tool calls and diffs."
    " full: plus thinking and tool output.",
)


def workspace(help: str) -> Decorator:
    return click.option(
        "-w",
        "--workspace",
        "workspaces",
        multiple=True,
        type=TEXT_PATH,
        metavar="PATH|URI",
        help=help,
    )


project = workspace("The project as it is today, in which files are looked for. Repeatable.")


def chat_ids(name: str, **details: Any) -> Decorator:
    return click.argument(name, shell_complete=_complete_id, **details)


def common(command: Command) -> Command:
    """Gives `call`."""

    @click.option(
        "--cursor-dir",
        "cursor_dirs",
        multiple=True,
        type=PATH,
        help="Read only this Cursor folder or database, into an archive of its own. Repeatable.",
    )
    @click.option("-v", "--verbose", is_flag=True, help="Log what is being done.")
    @click.option("--log-file", type=PATH, help="Append the log and the warnings to a file.")
    def run(
        cursor_dirs: tuple[Path, ...], verbose: bool, log_file: Path | None, **rest: Any
    ) -> None:
        if verbose or log_file:
            stderr.start_logging(verbose=verbose, file=log_file)
        command(call=Call(cursor_dirs, syncs=not rest.pop("no_sync", False)), **rest)

    return _standing_for(command, run)


def query(command: Command) -> Command:
    """Gives `call` and `as_json`."""
    return as_json(no_sync(common(command)))


def filters(command: Command) -> Command:
    """Gives `where` and `limit`."""

    @workspace("Only this project's chats; `-w .` for the current one. Repeatable.")
    @click.option("--since", metavar="TIME", help="Active since: 2026-11-07, 3d, yesterday.")
    @click.option("--until", metavar="TIME", help="Begun by this time.")
    @click.option("--contains", metavar="TEXT", help="Only chats that hold this very text.")
    @click.option("--file", type=TEXT_PATH, help="Only chats about this file.")
    @deleted
    @click.option("-n", "--limit", type=int, metavar="N", help="At most N chats.")
    def run(since: str | None, until: str | None, **rest: Any) -> None:
        given = {name: rest.pop(name) for name in ("workspaces", "contains", "file", "deleted")}
        where = Filter(since=_time(since, end=False), until=_time(until, end=True), **given)
        if where.since is not None and where.until is not None and where.since > where.until:
            raise UsageError(f"--since {since} is later than --until {until}")
        command(where=where, **rest)

    return _standing_for(command, run)


def _standing_for(command: Command, wrapper: Command) -> Command:
    """Like `functools.wraps`, but keeping the options of both."""
    options = [*getattr(command, "__click_params__", ()), *vars(wrapper)["__click_params__"]]
    vars(functools.update_wrapper(wrapper, command))["__click_params__"] = options
    return wrapper


def _time(text: str | None, *, end: bool) -> int | None:
    if text is None:
        return None
    from chattrail._core.times import parse_time

    return parse_time(text, Machine.current().now(), end=end)


def _complete_id(ctx: click.Context, _: click.Parameter, begun: str) -> list[CompletionItem]:
    try:
        chats = History(ctx.params.get("cursor_dirs") or ()).chats().chats
    except ChattrailError:
        return []
    return [
        CompletionItem(chat.id, help=one_line(chat.title, 60))
        for chat in chats
        if chat.id.startswith(begun) and chat.id.isprintable()
    ]
