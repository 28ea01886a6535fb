"""The transcript page, and the parts that it fetches as one reads.

A chat is divided into sheets of a fixed number of messages. The page arrives with the sheet that is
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

SHEET = 64


def page(catalog: Catalog, number: int, message: int | None, query: str, host: Host) -> str:
    view = _view(catalog, number, query, host)
    count = _sheet_count(view.transcript)
    first = min(max(message or 0, 0) // SHEET, count - 1)
    start = {
        "chat": view.transcript.summary.id,
        "message": message,
        "query": query,
        "sheetSize": SHEET,
        "version": version_of(catalog, number),
    }
    sheets = {first: _sheet(catalog, number, view, first)}
    template = templates.get_template("transcript.html")
    return template.render(view=view, host=host, start=start, sheets=sheets, count=count)


def warm_up() -> None:
    """Compile the templates, which would double the wait for the first page."""
    for name in templates.list_templates():
        templates.get_template(name)


def part(catalog: Catalog, number: int, params: Mapping[str, Any], host: Host) -> dict[str, Any]:
    """Answer one of the requests that `host.js` makes."""
    match params:
        case {"kind": "sheet", "index": int(index), "query": str(query)} if 0 <= index < 2**31:
            view = _view(catalog, number, query, host)
            return {"html": str(_sheet(catalog, number, view, index))}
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
                "sheets": _sheet_count(view.transcript),
            }
        case {"kind": "find", "text": str(text)} if text:
            return {"counts": _counts(Transcript(catalog, number, Detail.FULL), text.lower())}
    raise UsageError("That is not a part of a transcript")


def whole_page(transcript: Transcript, folder: Location | None) -> Iterator[str]:
    """One chat with nothing left to fetch."""
    view = View(transcript, Host.FILE, folder=folder)
    return templates.get_template("transcript.html").generate(
        view=view, host=Host.FILE, start={}, sheets={0: view.render(transcript.items)}, count=1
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


def _sheet(catalog: Catalog, number: int, view: View, index: int) -> Markup:
    start = index * SHEET
    before = catalog.messages(number, start - 1, start, lean=True) if start else []
    return view.render(view.transcript.part(start, start + SHEET), *before)


def _sheet_count(transcript: Transcript) -> int:
    return max(-(-transcript.summary.length // SHEET), 1)


def _counts(transcript: Transcript, text: str) -> list[int]:
    """How often each sheet holds the text. The page counts for itself in those it has."""
    counts, sheet = [0] * _sheet_count(transcript), 0
    for item in transcript.items:
        if isinstance(item, TranscriptEntry):
            sheet = item.position // SHEET
            counts[sheet] += all_text(item.message).lower().count(text)
        else:
            counts[sheet] += sum(_counts(item, text))
    return counts
