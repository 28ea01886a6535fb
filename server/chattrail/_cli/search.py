"""The commands that find chats: list, search and recap."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import click
from attrs import asdict

from chattrail._cli import options, stderr
from chattrail._cli.invocation import Invocation
from chattrail._cli.output import (
    field,
    is_terminal,
    local_time,
    print_json,
    print_rows,
    short_ids,
)
from chattrail._core import paths
from chattrail._core.machine import Machine
from chattrail._core.text import counted
from chattrail._core.times import age
from chattrail._history import History
from chattrail.types import ChatSummary, Filter, Recap

if TYPE_CHECKING:
    from chattrail.types import Hit, SearchResult  # Slow to import, and `list` needs neither.

_CHATS_ON_A_TERMINAL = 30
_DEFAULT_HITS = 20
_DEFAULT_RECAPS = 5
_RECAP_BYTES = 4000
_EXCLUDED_WORD = re.compile(r"-(?!n[0-9]+$|w[.~/\\])[^-].", re.DOTALL)


@click.command("list")
@options.filters
@options.query
def list_command(invocation: Invocation, where: Filter, limit: int | None, as_json: bool) -> None:
    """List chats, newest first."""
    for_person = is_terminal() and not as_json
    if limit is None and for_person:
        limit = _CHATS_ON_A_TERMINAL
    found = invocation.synced_history(where.workspaces).chats(where, limit=limit)
    if as_json:
        print_json(found.chats)
    elif not for_person:
        print_rows(map(_row, found.chats))
    elif found.chats:
        from chattrail._cli import terminal

        terminal.show_chats(found.chats, with_project=len(where.workspaces) != 1)
    _report_count(invocation, where, len(found.chats), found.total)


class _SearchCommand(click.Command):
    """A command that reads `-redis` in `search cache -redis` as a word, not as options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        take_values = {
            name
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        # click takes a word that starts with a space for an argument.
        escaped = [
            f" {arg}" if _EXCLUDED_WORD.match(arg) and before not in take_values else arg
            for before, arg in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, escaped)


@click.command("search", cls=_SearchCommand)
@click.argument("words", nargs=-1, required=True, metavar="QUERY...")
@click.option(
    "--match",
    type=click.Choice(["best", "all"], case_sensitive=False),
    help="best: by relevance, whatever words are missing (default on a terminal)."
    " all: only chats with every word (default when piped and for --json).",
)
@options.filters
@options.query
def search_command(
    invocation: Invocation,
    words: Sequence[str],
    match: str | None,
    where: Filter,
    limit: int | None,
    as_json: bool,
) -> None:
    """Search what the chats say, best first. Ask in your own words, or paste an error.

    \b
    A query takes words, "phrases", -word, and these filters:
      file:cart.py  model:gpt  mode:agent  status:aborted  branch:main
      agent:codex  role:user  since:2w  until:2026-11  is:archived
      is:missing  is:pinned  is:unfinished  in:thinking  in:output
    """
    history = invocation.synced_history(where.workspaces)
    query = " ".join(words)
    match = match or ("best" if is_terminal() and not as_json else "all")
    limit = _DEFAULT_HITS if limit is None else limit
    result = history.search(query, where, limit=limit, match=match)
    report_query_changes(result)
    if as_json:
        print_json([_as_json(hit) for hit in result.hits])
    elif not is_terminal():
        print_rows(
            (*_row(hit.chat, hit.labels_with_guess), hit.message, hit.snippet)
            for hit in result.hits
        )
    elif result.hits:
        from chattrail._cli import terminal

        terminal.show_hits(result.hits)
    if result.elsewhere:
        others = counted(result.elsewhere, "chat")
        here = "Only guesses" if result.hits else "No match"
        stderr.note(f"{here} here, but {others} in other projects. Leave out --workspace.")
    elif result.more:
        stderr.note(f"Showing the best {len(result.hits):,}; there are more. See --limit.")
    elif not result.hits:
        invocation.explain_empty(where.workspaces, "No chat matches.")
    if match == "all" and not (result.hits or result.more):
        suggest_best_match(history, query, where, "--match best")


@click.command("recap")
@options.filters
@options.redact
@options.query
def recap_command(
    invocation: Invocation, where: Filter, limit: int | None, redact: bool, as_json: bool
) -> None:
    """Show where the latest chats left off."""
    history = invocation.synced_history(where.workspaces)
    recaps = history.recap(where, limit=_DEFAULT_RECAPS if limit is None else limit, redact=redact)
    if as_json:
        print_json([_as_json(recap) for recap in recaps])
    else:
        ids = short_ids([recap.chat.id for recap in recaps])
        folders = (folder for recap in recaps for folder in recap.chat.workspaces)
        names = {} if len(where.workspaces) == 1 else paths.short_names(folders)
        texts = [_recap_text(history._brief(recap), ids[recap.chat.id], names) for recap in recaps]
        if limit is None:
            sizes = accumulate(len(click.unstyle(text).encode()) + 2 for text in texts)
            texts = texts[: max(sum(size <= _RECAP_BYTES for size in sizes), 1)]
        if texts:
            click.echo("\n\n".join(texts))
        recaps = recaps[: len(texts)]
    _report_count(invocation, where, len(recaps), history.chats(where, limit=0).total)


def suggest_best_match(history: History, query: str, where: Filter, command: str) -> None:
    """Say so if a query that no chat holds all of would find some by relevance."""
    if history.search(query, where, limit=1, match="best").hits:
        stderr.note(f"No chat holds every word, but some hold a part. To see them, use {command}.")


def report_query_changes(result: "SearchResult") -> None:
    """Say which parts of the query were ignored, and whether a typo in it was corrected."""
    for sentence in result.ignored:
        stderr.warn(sentence)
    if result.corrected:
        stderr.note(f"Nothing matches as typed. Searched instead for: {result.corrected}")


def _report_count(invocation: Invocation, where: Filter, shown: int, total: int) -> None:
    """Say so if a list is cut short, and why if it is empty."""
    if not total:
        invocation.explain_empty(where.workspaces)
    elif shown < total:
        stderr.note(f"Showing {shown:,} of {total:,} chats. See --limit.")


def _recap_text(recap: Recap, short_id: str, projects: Mapping[str, str]) -> str:
    """Return a recap's lines. click takes the colours out again unless a terminal shows them."""
    chat = recap.chat
    facts = [
        age(chat.updated_at or chat.created_at, Machine.current().now()),
        *map(projects.get, chat.workspaces),
        chat.branch and f"branch {chat.branch}",
        *chat.labels,
    ]
    heading = [
        click.style(field(short_id), fg="cyan"),
        *(click.style(f"[{word}]", fg="magenta") for word in chat.reminders),
        click.style(chat.title, bold=True),
    ]
    about = [click.style(field(" · ".join(filter(None, facts))), dim=True)] * any(facts)
    return "\n  ".join([" ".join(heading), *about, *_recap_details(recap)])


def _recap_details(recap: Recap) -> Iterator[str]:
    rows = [
        ("Note", recap.chat.note),
        ("Asked", recap.asked),
        ("Replied", recap.last_reply),
        *(("To do", todo) for todo in recap.todos),
        ("Changed", ", ".join(recap.files)),
    ]
    return (click.style(f"{name + ':':9}", dim=True) + text for name, text in rows if text)


def _row(chat: ChatSummary, labels: Sequence[str] | None = None) -> tuple[object, ...]:
    """Return the fields of a chat in piped output."""
    return (
        chat.id,
        local_time(chat.updated_at or chat.created_at),
        chat.message_count,
        chat.title,
        ", ".join(chat.workspaces),
        ", ".join(chat.labels if labels is None else labels),
    )


def _as_json(found: "Hit | Recap") -> dict[str, Any]:
    """Return its fields together with those of its chat."""
    fields = asdict(found, recurse=False)
    return asdict(fields.pop("chat"), recurse=False) | fields
