"""Chats and search hits, as a terminal shows them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.padding import Padding
from rich.table import Column
from rich.text import Text

from chattrail._cli import terminal
from chattrail._cli.output import field, short_ids
from chattrail._core import paths
from chattrail._core.machine import Machine
from chattrail._core.times import age
from chattrail.types import ChatSummary

if TYPE_CHECKING:
    from chattrail.types import Hit


def show_chats(chats: Sequence[ChatSummary], *, with_project: bool) -> None:
    ids = short_ids([chat.id for chat in chats])
    table = terminal.table(
        Column("ID", style=terminal.ID),
        Column("TITLE", ratio=1),
        *[Column("PROJECT", max_width=20)] * with_project,
        Column("MESSAGES", justify="right", style="dim"),
        Column("UPDATED", style="dim"),
    )
    for chat in chats:
        table.add_row(
            field(ids[chat.id]),
            terminal.labelled(Text(field(chat.title)), chat.labels),
            *[_project(chat)] * with_project,
            f"{chat.message_count:,}",
            _age(chat),
        )
    with terminal.paged() as console:
        console.print(table)


def show_hits(hits: Sequence["Hit"]) -> None:
    ids = short_ids([hit.chat.id for hit in hits])
    with terminal.paged() as console:
        for hit in hits:
            chat, id_ = hit.chat, field(ids[hit.chat.id])
            title = terminal.labelled(
                terminal.marked(chat.title, hit.title_marks, "bold"), hit.labels
            )
            facts = [Text() if chat.here else _project(chat), Text(_age(chat))]
            heading = terminal.table(
                Column(style=terminal.ID), Column(ratio=1), Column(style="dim", justify="right")
            )
            heading.add_row(id_, title, Text(" · ").join(filter(None, facts)))
            console.print(heading)
            if hit.snippet != chat.title:
                snippet = terminal.marked(hit.snippet, hit.marks)
                console.print(Padding(snippet, (0, 0, 0, min(len(id_), 8) + 2), expand=False))
            if hit is not hits[-1]:
                console.print()


def _project(chat: ChatSummary) -> Text:
    folders = [(paths.resolve(folder).name, folder) for folder in chat.workspaces]
    return Text(", ").join(terminal.link(name or folder, folder) for name, folder in folders)


def _age(chat: ChatSummary) -> str:
    return age(chat.updated_at or chat.created_at, Machine.current().now())
