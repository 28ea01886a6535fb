"""The transcript page, and the parts that it fetches as one reads.

A chat is divided into chunks of a fixed number of messages. The page arrives with the chunk that is
wanted and a placeholder for each of the others, so its cost does not grow with the chat.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from markupsafe import Markup

from chattrail._core.errors import UsageError
from chattrail._core.paths import Location
from chattrail._query.catalog import Catalog
from chattrail._render.blocks import View
from chattrail._render.detail import Detail
from chattrail._render.host import Host
from chattrail._render.html import templates
from chattrail._render.masking import all_text
from chattrail._render.transcript import Transcript, TranscriptEntry, version_of
from chattrail._search.query import parse_query

CHUNK_SIZE = 64


def page(catalog: Catalog, number: int, message: int | None, query: str, host: Host) -> str:
    view = _view(catalog, number, query, host)
    count = _chunk_count(view.transcript)
    first = min(max(message or 0, 0) // CHUNK_SIZE, count - 1)
    start = {
        "chat": view.transcript.summary.id,
        "message": message,
        "query": query,
        "chunkSize": CHUNK_SIZE,
        "version": version_of(catalog, number),
    }
    chunks = {first: _chunk(catalog, number, view, first)}
    template = templates.get_template("transcript.html")
    return template.render(view=view, host=host, start=start, chunks=chunks, count=count)


def warm_up() -> None:
    """Compile the templates, which would double the wait for the first page."""
    for name in templates.list_templates():
        templates.get_template(name)


def part(catalog: Catalog, number: int, params: Mapping[str, Any], host: Host) -> dict[str, Any]:
    """Answer one of the requests that `host.js` makes."""
    match params:
        case {"kind": "chunk", "index": int(index), "query": str(query)} if 0 <= index < 2**31:
            view = _view(catalog, number, query, host)
            return {"html": str(_chunk(catalog, number, view, index))}
        case {"kind": "head", "version": str(known), "query": str(query)}:
            version = version_of(catalog, number)
            if version == known:
                return {"version": version}
            view = _view(catalog, number, query, host)
            return {
                "version": version,
                "title": view.transcript.summary.title,
                "header": templates.get_template("header.html").render(view=view),
                "outline": templates.get_template("outline.html").render(view=view),
                "chunks": _chunk_count(view.transcript),
            }
        case {"kind": "find", "text": str(text)} if text:
            return {"counts": _counts(Transcript(catalog, number, Detail.FULL), text.lower())}
    raise UsageError("That is not a part of a transcript")


def whole_page(transcript: Transcript, folder: Location | None) -> Iterator[str]:
    """One chat with nothing left to fetch."""
    view = View(transcript, Host.FILE, folder=folder)
    return templates.get_template("transcript.html").generate(
        view=view, host=Host.FILE, start={}, chunks={0: view.render(transcript.items)}, count=1
    )


def collection_page(transcripts: Iterable[Transcript], folder: Location | None) -> Iterator[str]:
    """Any number of chats, rendered one at a time."""
    views = (
        View(transcript, Host.FILE, folder=folder, prefix=f"c{index}-")
        for index, transcript in enumerate(transcripts)
    )
    return templates.get_template("collection.html").generate(views=views, host=Host.FILE, start={})


def _view(catalog: Catalog, number: int, query: str, host: Host) -> View:
    transcript = Transcript(catalog, number, Detail.FULL, in_parts=True)
    return View(transcript, host, parse_query(query).terms)


def _chunk(catalog: Catalog, number: int, view: View, index: int) -> Markup:
    start = index * CHUNK_SIZE
    before = catalog.messages(number, start - 1, start, lean=True) if start else []
    return view.render(view.transcript.part(start, start + CHUNK_SIZE), *before)


def _chunk_count(transcript: Transcript) -> int:
    return max(-(-transcript.summary.length // CHUNK_SIZE), 1)


def _counts(transcript: Transcript, text: str) -> list[int]:
    """How often each chunk holds the text. The page counts for itself in those it has."""
    counts, chunk = [0] * _chunk_count(transcript), 0
    for item in transcript.items:
        if isinstance(item, TranscriptEntry):
            chunk = item.position // CHUNK_SIZE
            counts[chunk] += all_text(item.message).lower().count(text)
        else:
            counts[chunk] += sum(_counts(item, text))
    return counts
