"""Results for a person to read: colour, links and a pager. Only a terminal imports this."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from chattrail._cli.output import field
from chattrail._core import paths

MARK = "bold yellow"
ID = "cyan"
LABEL = "magenta"


@contextmanager
def paged() -> Iterator[Console]:
    """What is printed in the block goes through the user's pager if it outgrows the screen."""
    console = Console(markup=False, emoji=False, highlight=False)
    # Windows has no pager of its own that can show colour.
    if os.name == "nt" and not os.environ.get("PAGER"):
        yield console
        return
    with console.capture() as capture:
        yield console
    text = capture.get()
    if text.count("\n") < console.height:
        sys.stdout.write(text)
        sys.stdout.flush()
        return
    os.environ["LESS"] = f"-R {os.environ.get('LESS', '')}".strip()
    click.echo_via_pager(text.removesuffix("\n"), color=True)


def table(*columns: Column) -> Table:
    """Without lines. A column with a `ratio` takes the room that the others leave."""
    for column in columns:
        column.no_wrap = True
    return Table(
        *columns,
        box=None,
        pad_edge=False,
        header_style="dim",
        show_header=any(column.header for column in columns),
        expand=any(column.ratio for column in columns),
    )


def marked(text: str, marks: Iterable[tuple[int, int]], style: str = "") -> Text:
    """Each piece is cleaned by itself, since cleaning would shift the marks."""
    result, at = Text(style=style), 0
    for start, end in marks:
        result.append(field(text[at:start])).append(field(text[start:end]), MARK)
        at = end
    return result.append(field(text[at:]))


def labelled(title: Text, labels: Sequence[str]) -> Text:
    """Labels lead, so that they survive when a long title is cut."""
    return Text.assemble(*((f"[{field(label)}] ", LABEL) for label in labels), title)


def link(label: str, path: str, style: str = "") -> Text:
    """Clickable in terminals that know hyperlinks, if the path is one of this machine."""
    location = paths.parse(path)
    target = f" link {location.uri}" if location and location.local and path.isprintable() else ""
    return Text(field(label), style=(style + target).strip())


def nearby(path: str) -> str:
    """From the working directory, for a path below it."""
    here, location = paths.resolve("."), paths.parse(path)
    inside = location is not None and here.contains(location) and here.name
    return (here.relative(location) or path) if location and inside else path
