"""A chat's references to files, grouped by where each file is today."""

from collections.abc import Iterator
from typing import NamedTuple

from chattrail._archive import files
from chattrail._core import paths
from chattrail._core.diffs import split_lines
from chattrail._core.file_snapshots import passages, steps, text_after, text_before
from chattrail._core.mentions import files_of
from chattrail._core.model import FileAction, FileRef, Message, ToolKind, ToolStatus
from chattrail._core.paths import Location, ends_with
from chattrail._navigation.anchors import Spot, spot_in, spots_of
from chattrail._query.catalog import Catalog
from chattrail._query.renames import Renames

Place = Location | str
"""A file today; or its path as written, when that is relative and the chat has no folder."""

_RANK = {action: rank for rank, action in enumerate(FileAction)}


class Reference(NamedTuple):
    message: int | None
    ref: FileRef


class References:
    def __init__(self, catalog: Catalog, number: int) -> None:
        self._catalog = catalog
        self._number = number
        self._renames = Renames(catalog)
        self._places: dict[str, Place] = {}
        chat = catalog.chat(number)
        self._messages = chat.messages
        self._at = chat.created_at or chat.updated_at or 0
        found = [Reference(*pair) for pair in files_of(chat)]
        self._found = sorted(found, key=lambda one: _RANK[one.ref.action])
        self._used = {ref.path for _, ref in found if ref.action is not FileAction.MENTIONED}

    def by_place(self) -> dict[Place, list[Reference]]:
        """Most telling first, both the files and the references to each."""
        grouped: dict[Place, list[Reference]] = {}
        for reference in self._found:
            grouped.setdefault(self.place(reference.ref.path), []).append(reference)
        return grouped

    def place(self, path: str) -> Place:
        if path not in self._places:
            self._places[path] = self._locate(path)
        return self._places[path]

    def first_with_spots(
        self, place: Place, candidates: list[Reference]
    ) -> tuple[Reference | None, list[Spot]]:
        """The first of these references that points somewhere within its file."""
        for reference in candidates:
            if spots := list(self._spots(place, reference)):
                return reference, spots
        return None, []

    def _spots(self, place: Place, reference: Reference) -> Iterator[Spot]:
        """What a reference pointed at, with as much of the text there as the chat holds."""
        position, ref = reference
        if ref.excerpt:
            yield Spot(split_lines(ref.excerpt), 0, ref.line)
        if ref.line:
            known = (spot_in(text, ref.line, first) for text, first in self._seen(place, position))
            yield next(filter(None, known), Spot([], 0, ref.line))
        elif position is not None and 0 <= position < len(self._messages):
            for edit in self._messages[position].edits:
                if self.place(edit.path) == place:
                    yield from spots_of(edit.hunks)

    def last_seen(self, place: Place) -> str | None:
        """The last whole text of the file that the chat holds; else the last part of it."""
        known = steps(self._messages, lambda path: self.place(path) == place)
        for count in range(len(known), 0, -1):
            last = known[count - 1]
            if text := text_after(known[:count]) or text_before([last]):
                return text
        for message in reversed(self._messages):
            parts = [text for text, _ in self._parts(message, place)]
            edits = (edit for edit in message.edits if self.place(edit.path) == place)
            if text := "".join(parts or (passages(edit.hunks, without="-") for edit in edits)):
                return text
        return None

    def _seen(self, place: Place, position: int | None) -> Iterator[tuple[str, int]]:
        """Texts that line numbers at this message refer to, each with its first line."""
        stop = len(self._messages) if position is None else max(position + 1, 0)
        earlier, later = self._messages[:stop], self._messages[stop:]

        def is_file(path: str) -> bool:
            return self.place(path) == place

        if whole := text_after(steps(earlier, is_file)):
            yield whole, 1
        for message in reversed(earlier):
            yield from ((text, line) for text, line in self._parts(message, place) if line)
            if edits := [edit for edit in message.edits if is_file(edit.path)]:
                hunks = (hunk for edit in edits for hunk in edit.hunks)
                yield from ((passages([h], without="-"), h.new_start) for h in hunks if h.new_start)
                break  # The edit shifted the lines of whatever was seen before it.
        if whole := text_before(steps(later, is_file)):
            yield whole, 1

    def _parts(self, message: Message, place: Place) -> Iterator[tuple[str, int | None]]:
        """The parts of a file that a message read or quoted."""
        tool = message.tool
        has_read = tool and tool.kind is ToolKind.READ and tool.status is ToolStatus.DONE
        for ref in message.files:
            text = ref.excerpt or (message.text if has_read else "")
            if text and self.place(ref.path) == place:
                yield text, ref.line

    def _locate(self, path: str) -> Place:
        if path.startswith("~/"):
            path = str(self._catalog.machine.home / path[2:])
        place = self._catalog.current_path(self._number, path)
        if place is not None and self._catalog.exists(place):
            return place
        if place is not None and (renamed := self._renames.follow(place, self._at)) != place:
            return renamed
        if path in self._used or paths.parse(path) is not None:
            return place or path
        return self._completed(path) or place or path

    def _completed(self, path: str) -> Place | None:
        """Prose says `cart.py` for `src/cart.py`: the one file that the chat, or else the
        project's other chats, knew by a path with that end."""
        places = {self.place(used) for used in self._used if ends_with(used, path)}
        if not places:
            catalog = self._catalog
            roots = catalog.roots(self._number)
            places = {
                place
                for chat, longer, _ in files.named(catalog.db, path)
                if chat in catalog.rows
                and ends_with(longer, path)
                and (place := catalog.current_path(chat, longer))
                and any(root.contains(place) for root in roots)
                and catalog.exists(place)
            }
        return places.pop() if len(places) == 1 else None
