"""What an agent may learn of the history: the chats in its scope, with their secrets masked."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from attrs import evolve

from chattrail._blame.blame import blame
from chattrail._blame.explain import explain
from chattrail._blame.file_edits import file_history
from chattrail._core import paths, wording
from chattrail._core.cancel import check_cancelled
from chattrail._core.errors import UnknownChatError, UsageError
from chattrail._core.masking import Masker, all_text
from chattrail._core.model import EditStatus, Role
from chattrail._core.paths import Location
from chattrail._core.redact import redact
from chattrail._core.text import one_line, printable
from chattrail._history import History
from chattrail._query.catalog import Catalog
from chattrail._query.load_transcript import load_range
from chattrail._query.transcript import Detail, TranscriptEntry
from chattrail._render.json_records import Json, message_line
from chattrail._search.query import find_marks
from chattrail._search.search import search
from chattrail.types import BlameRange, Filter, Hit

_PAGE = 64
_QUOTE = 600


@contextmanager
def recalling(history: History, workspaces: Sequence[str]) -> Iterator["Recall"]:
    """Without `workspaces`, every project is in scope."""
    with history._open(workspaces) as catalog:
        yield Recall(catalog)


class Recall:
    """Its lists are lazy, so that a page costs only what it holds."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._masker = Masker()
        self._chats = catalog.select(Filter())
        self._scope = set(self._chats)

    def search(self, query: str, offset: int, limit: int) -> tuple[str | None, Iterator[Json]]:
        """The query as a typo in it was corrected, and the hits."""
        result = search(self._catalog, query, self._chats, offset + limit)
        hits = (self._hit(hit, result.corrected or query) for hit in result.hits[offset:])
        return result.corrected, hits

    def chat(self, chat_id: str) -> Json:
        number = self._number(chat_id)
        subagents = [self._catalog.rows[child].id for child in self._catalog.children(number)]
        length = self._catalog.rows[number].length
        return self._describe(number) | {"messages": length, "subagents": subagents[:50]}

    def messages(self, chat_id: str, start: int, detail: Detail) -> Iterator[Json]:
        number = self._number(chat_id)
        for page in range(start, self._catalog.rows[number].length, _PAGE):
            check_cancelled()
            part = load_range(self._catalog, number, page, page + _PAGE, detail, self._masker)
            yield from (self._message(entry, part.label) for entry in part.entries)

    def chats_about(self, path: str, offset: int) -> Iterator[Json]:
        """Newest first. Edits are followed through git's renames."""
        file = self._project_file(path)
        actions = {number: action for number, _, action in self._catalog.touching(file)}
        edits: dict[int, int] = {}
        for edit in file_history(self._catalog, file):
            if edit.status is EditStatus.APPLIED:
                number = self._catalog.number(edit.id)
                actions.setdefault(number, edit.action)
                edits.setdefault(number, edit.message)
        numbers = [n for n in self._catalog.rows if n in actions and self._in_scope(n)]
        for number in numbers[offset:]:
            last_edit = {"message": edits[number]} if number in edits else {}
            yield self._describe(number) | {"action": actions[number].value} | last_edit

    def blame(self, path: str, start: int, end: int | None) -> tuple[str | None, Iterator[Json]]:
        """Why there are no ranges, and the ranges. Chats out of scope are passed over."""
        blamed = blame(self._catalog, self._project_file(path), None)
        ranges = (
            evolve(found, start=max(found.start, start), end=min(found.end, end or found.end))
            for found in blamed.ranges
            if self._in_scope(self._catalog.number(found.id))
        )
        return blamed.reason, (self._range(one) for one in ranges if one.start <= one.end)

    def _hit(self, hit: Hit, query: str) -> Json:
        number = self._number(hit.subagent_id or hit.chat.id)
        position = (hit.subagent_message or 0) if hit.subagent_id else hit.message
        snippet = self._snippet(hit, number, position, query)
        return self._describe(number) | {"message": position, "snippet": snippet}

    def _range(self, found: BlameRange) -> Json:
        number = self._catalog.number(found.id)
        why = explain(self._catalog, number, found.message)
        return {
            "start": found.start,
            "end": found.end,
            "confidence": found.confidence.value,
            **self._describe(number),
            "message": found.message,
            "prompt": _quote(why.prompt),
            "explanation": _quote(why.explanation),
        }

    def _in_scope(self, number: int) -> bool:
        return self._catalog.top(number) in self._scope

    def _number(self, chat_id: str) -> int:
        """Whole ids only, and one error for all: neither may reveal that some other chat exists."""
        for number, row in self._catalog.rows.items():
            if row.id == chat_id and self._in_scope(number):
                return number
        raise UnknownChatError("No chat has this id. Use an id that another of these tools gave.")

    def _project_file(self, path: str) -> Location:
        folders = self._catalog.folders or [
            root for number in self._chats for root in self._catalog.roots(number)
        ]
        starts = self._catalog.folders or [paths.resolve(".")]
        given = paths.parse(path)
        # In a remote window, an agent gives paths without their host.
        files = [
            Location(given.authority or start.authority, given.path) if given else start.join(path)
            for start in starts
        ]
        file = next((one for one in files if one.local and os.path.exists(one.local)), files[0])
        real = _real(file)
        if not any(_real(folder).contains(real) for folder in set(folders)):
            raise UsageError("That file is outside the project.")
        return file

    def _describe(self, number: int) -> Json:
        chat = self._catalog.summary(number)
        opening = self._catalog.messages(number, 0, _PAGE)
        prompt = next((one.text for one in opening if one.role is Role.USER and one.text), "")
        known = {
            "id": chat.id,
            "title": one_line(self._masker.title(chat.title, prompt)),
            "updated": chat.updated_at and wording.iso_time(chat.updated_at),
            "agent": chat.agent,
            "project": None if self._catalog.folders else _quote(", ".join(chat.workspaces)),
            "subagent_of": self._catalog.top(number) != number and chat.parent_id,
        }
        return {name: value for name, value in known.items() if value}

    def _snippet(self, hit: Hit, number: int, position: int, query: str) -> str:
        """A snippet may be cut from the middle of a secret, so mask its whole message instead."""
        whole = "".join(map(all_text, self._catalog.messages(number, position, position + 1)))
        masked, secrets = redact(whole)
        if not secrets:
            return _quote(hit.snippet)
        start = next((start for start, _ in find_marks(query, masked)), 0)
        return one_line(masked[max(start - 60, 0) :])

    def _message(self, entry: TranscriptEntry, label: Callable[[str], str]) -> Json:
        line = message_line("", "", entry, label)
        parts = [line["content"]]
        parts += (f"{file['action']} {file['path']}" for file in line.get("files", ()))
        parts += (
            f"{edit['action']} {edit['path']} ({edit['status']})\n{edit['diff']}"
            for edit in line.get("edits", ())
        )
        tool = entry.message.tool
        known = {
            "time": line.get("timestamp"),
            "status": tool and wording.outcome(tool.status),
            "dropped": entry.message.dropped,
            "gap": line.get("gap"),
        }
        return (
            {"message": entry.position, "role": entry.message.role.value}
            | {name: value for name, value in known.items() if value}
            | {"text": printable("\n\n".join(filter(None, parts)))}
        )


def _quote(text: str) -> str:
    return one_line(redact(text)[0], _QUOTE)


def _real(place: Location) -> Location:
    """A link inside the project may lead out of it."""
    return paths.resolve(os.path.realpath(place.local)) if place.local else place
