"""The commands for picking work up again: recap, pin and unpin."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import click
from attrs import asdict

from chattrail._cli import options, stderr
from chattrail._cli.invocation import Invocation
from chattrail._cli.output import field, print_json, print_line, short_ids
from chattrail._core import paths
from chattrail._core.machine import Machine
from chattrail._core.times import age
from chattrail.types import Filter, Recap

_DEFAULT_CHATS = 5
_DEFAULT_BYTES = 4000


@click.command("recap")
@options.filters
@options.redact
@options.query
def recap_command(
    invocation: Invocation, where: Filter, limit: int | None, redact: bool, as_json: bool
) -> None:
    """Show where the latest chats left off."""
    history = invocation.synced_history(where.workspaces)
    recaps = history.recap(where, limit=_DEFAULT_CHATS if limit is None else limit, redact=redact)
    if as_json:
        print_json([_as_json(recap) for recap in recaps])
    else:
        ids = short_ids([recap.chat.id for recap in recaps])
        texts = [_text(history._brief(recap), ids[recap.chat.id], where) for recap in recaps]
        if limit is None:
            sizes = accumulate(len(click.unstyle(text).encode()) + 2 for text in texts)
            texts = texts[: max(sum(size <= _DEFAULT_BYTES for size in sizes), 1)]
        if texts:
            click.echo("\n\n".join(texts))
        recaps = recaps[: len(texts)]
    total = history.chats(where, limit=0).total
    if not total:
        invocation.explain_empty(where.workspaces, "No chat passes the filters.")
    elif len(recaps) < total:
        stderr.note(f"Showing {len(recaps):,} of {total:,} chats. See --limit.")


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


def _text(recap: Recap, short_id: str, where: Filter) -> str:
    """Return a recap's lines. click takes the colours out again unless a terminal shows them."""
    chat = recap.chat
    folders = [] if len(where.workspaces) == 1 else chat.workspaces
    facts = [
        age(chat.updated_at or chat.created_at, Machine.current().now()),
        *(paths.resolve(folder).name for folder in folders),
        chat.branch and f"branch {chat.branch}",
        *chat.labels,
    ]
    heading = [
        click.style(field(short_id), fg="cyan"),
        *(click.style(f"[{word}]", fg="magenta") for word in chat.reminders),
        click.style(chat.title, bold=True),
    ]
    about = [click.style(field(" · ".join(filter(None, facts))), dim=True)] * any(facts)
    return "\n  ".join([" ".join(heading), *about, *_details(recap)])


def _details(recap: Recap) -> Iterator[str]:
    rows = [
        ("Note", recap.chat.note),
        ("Asked", recap.asked),
        ("Replied", recap.last_reply),
        *(("To do", todo) for todo in recap.todos),
        ("Changed", ", ".join(recap.files)),
    ]
    return (click.style(f"{name + ':':9}", dim=True) + text for name, text in rows if text)


def _as_json(recap: Recap) -> dict[str, Any]:
    fields = asdict(recap, recurse=False)
    return asdict(fields.pop("chat"), recurse=False) | fields
