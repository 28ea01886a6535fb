"""From a file link in a chat to where that code is today."""

from contextlib import suppress

from attrs import evolve

from chattrail._blame import disk
from chattrail._core.model import FileAction, FileRef
from chattrail._core.paths import Location
from chattrail._navigation.anchors import Spot, find_line
from chattrail._navigation.references import Place, Reference, References
from chattrail._navigation.results import ChatFile, Target
from chattrail._query.catalog import Catalog


def locate(
    catalog: Catalog,
    number: int,
    path: str,
    *,
    message: int | None = None,
    line: int | None = None,
    text: str | None = None,
) -> Target:
    """`line` is as the chat knew it. `text` is today's, for a file that is unsaved or remote."""
    references = References(catalog, number)
    place = references.place(path)
    known = references.by_place().get(place, [])
    if not known and message is None:
        for child in catalog.children(number):
            if (target := locate(catalog, child, path, line=line, text=text)).line:
                return target
    meant = [one for one in known if message in (None, one.message)]
    if line is not None:
        as_given = Reference(message, FileRef(path, FileAction.MENTIONED, line))
        candidates = [*(one for one in meant if one.ref.line == line), as_given]
    else:
        # A bare name leads to what the chat did in that file, wherever it did it.
        candidates = meant + known
    _, spots = references.first_with_spots(place, candidates)
    exists = True if text is not None else place_exists(catalog, place)
    last_seen = None if exists else references.last_seen(place)
    return Target(
        path=str(place),
        uri=place.uri if isinstance(place, Location) else None,
        line=line_today(catalog, place, spots, text if exists else last_seen),
        exists=exists,
        last_seen=last_seen,
    )


def place_exists(catalog: Catalog, place: Place) -> bool | None:
    return catalog.exists(place) if isinstance(place, Location) else False


def line_today(
    catalog: Catalog, place: Place, spots: list[Spot], text: str | None = None
) -> int | None:
    """Where the spots' text stands, and failing that their old line number."""
    with suppress(disk.NotBlameable):
        if text is None and isinstance(place, Location) and any(spot.lines for spot in spots):
            text = disk.read(catalog, place)
        if text and (found := find_line(disk.require_blameable(text), spots)):
            return found
    return next((spot.line for spot in spots if spot.line), None)


def chat_files(catalog: Catalog, number: int) -> list[ChatFile]:
    """Each file once, changed ones first. Those of its subagents count, without a message."""
    found = _own_files(catalog, number)
    for child in catalog.children(number):
        found += [evolve(file, message=None) for file in chat_files(catalog, child)]
    most_telling: dict[str, ChatFile] = {}
    for file in sorted(found, key=lambda file: list(FileAction).index(file.action)):
        most_telling.setdefault(file.path, file)
    return list(most_telling.values())


def _own_files(catalog: Catalog, number: int) -> list[ChatFile]:
    references = References(catalog, number)
    found = []
    for place, known in references.by_place().items():
        best, spots = references.first_with_spots(place, known)
        line = line_today(catalog, place, spots)
        exists = place_exists(catalog, place)
        message = (best or known[0]).message
        actions = tuple(dict.fromkeys(reference.ref.action for reference in known))
        found.append(ChatFile(str(place), actions[0], line, exists, message, actions))
    return found
