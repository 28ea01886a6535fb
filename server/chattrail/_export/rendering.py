"""Turning many chats into a file's bytes each, on two cores."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from chattrail._archive.connection import Archive, folder_of
from chattrail._archive.meta import Revision
from chattrail._core import pool
from chattrail._core.machine import Machine
from chattrail._core.paths import Location
from chattrail._core.settings import Settings
from chattrail._export.formats import render
from chattrail._export.options import ExportOptions
from chattrail._query.catalog import Catalog
from chattrail._query.chat_index import load_chat_index
from chattrail._query.results import ChatSummary
from chattrail._render.masking import Masker
from chattrail._render.transcript import Transcript


class Rendered(NamedTuple):
    number: int
    chat: ChatSummary
    project: str
    data: bytes
    masked: int


class _View(NamedTuple):
    """What it takes to open the same catalog in another process."""

    archive: Path
    revision: Revision
    folders: Sequence[Location]
    settings: Settings
    machine: Machine


def render_each(
    catalog: Catalog, numbers: Sequence[int], options: ExportOptions, folder: Location
) -> Generator[Rendered, None, None]:
    """Only roughly in order. `folder` is where they will be saved, for their links."""
    machine = catalog.machine.portable()
    view = _View(
        folder_of(catalog.db), catalog.revision, catalog.folders, catalog.settings, machine
    )
    here = partial(_render_one, catalog, options, folder)
    there = partial(_in_worker, view, options, folder)
    return pool.results(numbers, here, there, caller_is_busy=False)


def _render_one(
    catalog: Catalog, options: ExportOptions, folder: Location, number: int
) -> Rendered:
    masker = Masker() if options.redact else None
    transcript = Transcript(catalog, number, options.detail, masker)
    data = b"".join(render(options.format, [transcript], 1, folder))
    masked = masker.count if masker else 0
    return Rendered(number, transcript.summary, transcript.project, data, masked)


@contextmanager
def _in_worker(
    view: _View, options: ExportOptions, folder: Location
) -> Iterator[Callable[[int], Rendered]]:
    with Archive(view.archive).reading() as db:
        census = load_chat_index(db, view.folders, view.settings, view.machine, None)
        if census.revision != view.revision:
            raise SystemExit("A sync came between, so the main process must do it all")
        yield partial(_render_one, Catalog(db, census, deleted=True), options, folder)
