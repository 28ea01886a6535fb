"""A chat as every format shows it: at a level of detail, masked, with its subagents in place."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from attrs import evolve

from chattrail._core.diffs import count_lines
from chattrail._core.model import EditStatus, Message, Role
from chattrail._core.paths import Location, md5
from chattrail._query.catalog import Catalog
from chattrail._query.results import ChatSummary
from chattrail._render.detail import Detail, at_detail
from chattrail._render.masking import Masker


class TranscriptEntry(NamedTuple):
    position: int
    message: Message


class Place(NamedTuple):
    """A file as a reader should see it."""

    label: str
    """Relative to the project where it lies inside; else as the chat wrote it."""
    root: Location | None
    """The project's folder that holds it."""


class ChangedFile(NamedTuple):
    path: str
    added: int = 0
    removed: int = 0


class Transcript:
    def __init__(
        self,
        catalog: Catalog,
        number: int,
        detail: Detail,
        masker: Masker | None = None,
        *,
        in_parts: bool = False,
    ) -> None:
        """One that is shown `in_parts` reads tool output and thinking for `part` alone."""
        self._is_lean = in_parts or detail is not Detail.FULL
        self.detail = detail
        self._catalog = catalog
        self._number = number
        self._masker = masker
        self._roots = catalog.roots(number)
        self._places: dict[str, Place] = {}

    @cached_property
    def summary(self) -> ChatSummary:
        summary = self._catalog.summary(self._number)
        if self._masker is None:
            return summary
        prompts = (message.text for message in self._messages if message.role is Role.USER)
        return evolve(
            summary, title=self._masker.title(summary.title, next(filter(None, prompts), ""))
        )

    @cached_property
    def items(self) -> "list[TranscriptEntry | Transcript]":
        """The messages in order. A subagent follows the call that started it, or else them all."""
        return list(self._with_subagents(self._messages, 0, is_end=True))

    @property
    def entries(self) -> list[TranscriptEntry]:
        return [item for item in self.items if isinstance(item, TranscriptEntry)]

    def part(self, start: int, stop: int) -> "list[TranscriptEntry | Transcript]":
        """The items of these positions, without reading the rest."""
        messages = self._catalog.messages(self._number, start, stop)
        return list(self._with_subagents(messages, start, is_end=stop >= self.summary.length))

    @property
    def project(self) -> str:
        return ", ".join(root.name or str(root) for root in self._roots)

    @property
    def changed_files(self) -> list[ChangedFile]:
        """The sum of the applied edits to each file, its subagents' included."""
        changed: dict[str, ChangedFile] = {}
        for change in self._changes():
            _, added, removed = changed.get(label := self.label(change.path), (None, 0, 0))
            changed[label] = ChangedFile(
                change.path, added + change.added, removed + change.removed
            )
        return list(changed.values())

    def place(self, path: str) -> Place:
        if path not in self._places:
            self._places[path] = self._locate(path)
        return self._places[path]

    def label(self, path: str) -> str:
        return self.place(path).label

    def href(self, path: str, line: int | None, folder: Location | None) -> str | None:
        """A link to a file of the project, from `folder` if the project holds that too."""
        target, root = self.place(path)
        if root is None:
            return None
        if folder is not None and root.contains(folder):
            target = posixpath.relpath(f"/{target}", f"/{root.relative(folder)}")
        return quote(target) + (f"#L{line}" if line else "")

    @cached_property
    def _messages(self) -> list[Message]:
        return self._catalog.messages(self._number, lean=self._is_lean)

    @cached_property
    def _subagents(self) -> "dict[str, Transcript]":
        return {
            self._catalog.rows[child].id: Transcript(
                self._catalog, child, self.detail, self._masker
            )
            for child in self._catalog.children(self._number)
        }

    def _locate(self, path: str) -> Place:
        if location := self._catalog.current_path(self._number, path):
            for root in self._roots:
                if root.contains(location):
                    return Place(root.relative(location) or ".", root)
        return Place(path, None)

    def _changes(self) -> Iterator[ChangedFile]:
        for item in self.items:
            if isinstance(item, Transcript):
                yield from item._changes()
            elif not item.message.dropped:
                for edit in item.message.edits:
                    if edit.status is EditStatus.APPLIED:
                        yield ChangedFile(edit.path, *count_lines(edit.hunks))

    def _shown(self, messages: list[Message], start: int) -> dict[int, Message]:
        """By position."""
        left = {
            position: shown
            for position, message in enumerate(messages, start)
            if (shown := at_detail(message, self.detail))
        }
        if self._masker is None:
            return left
        return dict(zip(left, self._masker.messages(list(left.values())), strict=True))

    def _with_subagents(
        self, messages: list[Message], start: int, *, is_end: bool
    ) -> "Iterator[TranscriptEntry | Transcript]":
        shown = self._shown(messages, start)
        waiting = dict(self._subagents)
        for position, message in enumerate(messages, start):
            if position in shown:
                yield TranscriptEntry(position, shown[position])
            if message.tool and message.tool.subagent_id in waiting:
                yield waiting.pop(message.tool.subagent_id or "")
        if is_end and waiting:
            called = {message.tool.subagent_id for message in self._messages if message.tool}
            yield from (subagent for id, subagent in waiting.items() if id not in called)


def version_of(catalog: Catalog, number: int) -> str:
    """Differs whenever the chat's transcript may."""
    subagents = [version_of(catalog, child) for child in catalog.children(number)]
    return md5(repr((catalog.rows[number], catalog.roots(number), subagents)))
