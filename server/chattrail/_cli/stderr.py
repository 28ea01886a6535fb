"""What is said beside the result: notes, warnings, progress and logs. It all goes to stderr."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from chattrail._core.errors import ChattrailError
from chattrail._core.model import Problem
from chattrail._core.text import printable

_WARNINGS_SHOWN = 5
_BAR_WIDTH = 24
_CLEAR_LINE = "\r" + " " * 60 + "\r"
_TOLD = "chattrail-told"
"""The logger for what stderr has shown in its own form, which only a log file repeats."""


def note(text: str) -> None:
    _say(click.style(printable(text), dim=True))


def hint(text: str) -> None:
    _say(click.style("hint: ", fg="cyan") + printable(text))


def warn(text: str) -> None:
    _say(click.style("warning: ", fg="yellow") + printable(text))
    _record("warning", text)


def error(text: str) -> None:
    _say(click.style("error: ", fg="red") + printable(text))
    _record("error", text)


def warn_of(problems: Sequence[Problem]) -> None:
    for problem in problems[:_WARNINGS_SHOWN]:
        warn(str(problem))
    if len(problems) > _WARNINGS_SHOWN:
        warn(f"and {len(problems) - _WARNINGS_SHOWN} more. `chattrail info` lists them all")


@contextmanager
def progress() -> Iterator[Callable[[int, int], None] | None]:
    """A bar that only a terminal gets, and that leaves no trace."""
    drawn = False

    def draw(done: int, total: int) -> None:
        nonlocal drawn
        if done < total:
            drawn = True
            bar = ("━" * (_BAR_WIDTH * done // total)).ljust(_BAR_WIDTH, "·")
            _say(f"\rReading chats {click.style(bar, fg='cyan')} {done:,}/{total:,}", end="")

    try:
        yield draw if sys.stderr and sys.stderr.isatty() else None
    finally:
        if drawn:
            _say(_CLEAR_LINE, end="")


def start_logging(*, verbose: bool, file: Path | None) -> None:
    import logging  # Slow to import, and seldom asked for.

    handlers: list[logging.Handler] = [logging.StreamHandler()] if verbose else []
    if file is not None:
        try:
            handlers.append(logging.FileHandler(file, encoding="utf-8", errors="replace"))
        except OSError as failure:
            raise ChattrailError(f"Cannot write the log {file}: {failure.strerror}") from failure
        logging.getLogger(_TOLD).addHandler(handlers[-1])
        logging.getLogger(_TOLD).propagate = False
    formatter = logging.Formatter("[%(asctime)s] %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    # Ours alone: libraries log the messages that pass through them, and those hold chat text.
    ours = logging.getLogger("chattrail")
    ours.setLevel(logging.INFO)
    for handler in handlers:
        handler.setFormatter(formatter)
        ours.addHandler(handler)


def log(text: str) -> None:
    if logging := sys.modules.get("logging"):
        logging.getLogger("chattrail").info(text)


def _record(level: str, text: str) -> None:
    if (logging := sys.modules.get("logging")) and logging.getLogger(_TOLD).handlers:
        getattr(logging.getLogger(_TOLD), level)(printable(text))


def _say(text: str, end: str = "\n") -> None:
    click.echo(text + end, err=True, nl=False, color=False if os.environ.get("NO_COLOR") else None)
