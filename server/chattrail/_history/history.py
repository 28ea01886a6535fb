"""The facade: everything that Chattrail can do, in plain values.

Each method imports its feature when called, since a command has a fifth of a second to start.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from attrs import evolve

from chattrail._core import paths
from chattrail._core.errors import UsageError
from chattrail._core.paths import PathLike, Paths
from chattrail._core.settings import edit_settings
from chattrail._core.text import is_well_formed
from chattrail._history.base import HistoryBase, locations
from chattrail._query.results import ChatList, ChatSummary, Filter
from chattrail._sync.sync import SyncRequest, SyncResult, sync

if TYPE_CHECKING:
    from chattrail._blame.results import Blame, DiffBlame, FileEdit
    from chattrail._core.model import Message, Problem
    from chattrail._export.options import ExportResult
    from chattrail._navigation.results import ChatFile
    from chattrail._query.catalog import Catalog
    from chattrail._query.results import Info, Stats, StoreReport
    from chattrail._search.results import SearchResult

_ALL = Filter()


class History(HistoryBase):
    """A user's chats. Queries read our archive alone, which `sync` brings up to date.

    Any thread may call it. An `id` may be a unique prefix. `workspaces` are the folders of the
    project that the caller has open, by which files are found in their places of today.
    """

    def sync(
        self,
        *,
        workspaces: Paths = (),
        full: bool = False,
        deep: bool = False,
        progress: Callable[[int, int], object] | None = None,
    ) -> SyncResult:
        """Read what changed, the chats of `workspaces` first.

        `full` reads every chat again, and `deep` also searches for chats that Cursor has lost.
        Raises FileNotFoundError when there is neither Cursor data nor an archive.
        """
        request = SyncRequest(self._scope(), locations(workspaces), full, deep, progress)
        return sync(self._archive, request)

    def chats(self, where: Filter = _ALL, *, limit: int | None = None, offset: int = 0) -> ChatList:
        """Newest first."""
        _require_counts(limit=limit, offset=offset)
        with self._open(where.workspaces, deleted=where.deleted) as catalog:
            numbers = self._select(catalog, where)
            return ChatList(tuple(map(catalog.summary, numbers[offset:][:limit])), len(numbers))

    def search(self, query: str, where: Filter = _ALL, *, limit: int | None = 20) -> SearchResult:
        """Best first, one hit a chat."""
        from chattrail._search.search import search

        _require_counts(limit=limit)
        with self._open(where.workspaces, deleted=where.deleted) as catalog:
            among = self._select(catalog, where)
            others = []
            if where.workspaces and not where.everywhere:
                anywhere = self._select(catalog, evolve(where, everywhere=True))
                others = sorted(set(anywhere).difference(among))
            return search(catalog, query, among, len(among) if limit is None else limit, others)

    def summary(self, id: str, *, workspaces: Paths = (), deleted: bool = False) -> ChatSummary:
        with self._open(workspaces, deleted=deleted) as catalog:
            return catalog.summary(catalog.number(id))

    def messages(
        self, id: str, *, limit: int | None = None, offset: int = 0, deleted: bool = False
    ) -> list[Message]:
        """At full detail and unredacted."""
        _require_counts(limit=limit, offset=offset)
        with self._open(deleted=deleted) as catalog:
            stop = None if limit is None else offset + limit
            return catalog.messages(catalog.number(id), offset, stop)

    def conversations(
        self,
        where: Filter = _ALL,
        *,
        ids: Iterable[str] | None = None,
        detail: str = "tools",
        redact: bool = True,
    ) -> Iterator[dict[str, Any]]:
        """The entries of the JSON export, one chat at a time."""
        from chattrail._export.options import ExportOptions
        from chattrail._render.conversation import conversation

        options = ExportOptions(detail=detail)
        with self._open(where.workspaces, deleted=where.deleted) as catalog:
            for number in self._select(catalog, where, ids):
                yield conversation(catalog, number, options.detail, redact)

    def files(self, id: str, *, workspaces: Paths = (), deleted: bool = False) -> list[ChatFile]:
        from chattrail._navigation.jumps import chat_files

        with self._open(workspaces, deleted=deleted) as catalog:
            return chat_files(catalog, catalog.number(id))

    def blame(self, file: PathLike, *, text: str | None = None, workspaces: Paths = ()) -> Blame:
        """Which chat wrote which lines. `text` stands in for an unsaved or remote file's."""
        from chattrail._blame.blame import blame

        with self._open(workspaces) as catalog:
            return blame(catalog, paths.resolve(file), text)

    def blame_diff(self, folder: PathLike, rev: str | None = None) -> DiffBlame:
        """The chats behind a repository's changes since `rev`, or behind its uncommitted ones."""
        from chattrail._blame.commits import blame_diff

        with self._open(folder) as catalog:
            return blame_diff(catalog, paths.resolve(folder), rev)

    def file_history(self, file: PathLike, *, workspaces: Paths = ()) -> list[FileEdit]:
        """Every edit that a chat made to the file, newest first."""
        from chattrail._blame.file_edits import file_history

        with self._open(workspaces) as catalog:
            return file_history(catalog, paths.resolve(file))

    def export(
        self,
        out: PathLike | BinaryIO,
        where: Filter = _ALL,
        *,
        ids: Iterable[str] | None = None,
        limit: int | None = None,
        format: str = "md",
        detail: str = "tools",
        redact: bool = True,
        force: bool = False,
    ) -> ExportResult:
        """A folder gets a file a chat; a stream, or a name with the format's suffix, gets all."""
        from chattrail._export.export import export
        from chattrail._export.options import ExportOptions

        _require_counts(limit=limit)
        options = ExportOptions(format, detail, redact, force)
        target = paths.local_path(out).absolute() if isinstance(out, str | os.PathLike) else out
        with self._open(where.workspaces, deleted=where.deleted) as catalog:
            return export(catalog, self._select(catalog, where, ids)[:limit], target, options)

    def stats(self, where: Filter = _ALL, *, limit: int | None = None) -> Stats:
        from chattrail._query.stats import stats

        _require_counts(limit=limit)
        with self._open(where.workspaces, deleted=where.deleted) as catalog:
            return stats(catalog, self._select(catalog, where)[:limit])

    def merge(
        self,
        out: PathLike | BinaryIO,
        where: Filter = _ALL,
        *,
        logs: Paths = (),
        limit: int | None = None,
        detail: str = "tools",
        redact: bool = True,
        force: bool = False,
    ) -> list[Problem]:
        """Write the chats and the logs as one JSONL timeline. Return the lines left out."""
        from chattrail._export.lone_file import write_file
        from chattrail._export.options import ExportOptions
        from chattrail._export.timeline import merge

        _require_counts(limit=limit)
        options = ExportOptions("jsonl", detail, redact)
        files = [Path(log) for log in paths.as_texts(logs)]
        with self._open(where.workspaces, deleted=where.deleted) as catalog:
            write = partial(merge, catalog, self._select(catalog, where)[:limit], files, options)
            if isinstance(out, str | os.PathLike):
                return write_file(self._machine, paths.local_path(out), write, force=force)[0]
            return write(out)

    def scan(self, *, deep: bool = False) -> list[StoreReport]:
        """Every store there is, each tried now."""
        from chattrail._query.diagnostics import scan

        return scan(self._scope(), deep=deep)

    def info(self, *, workspaces: Paths = ()) -> Info:
        """The state of things, without any chat's text."""
        from chattrail._query.diagnostics import info

        with self._open(workspaces, deleted=True) as catalog:
            return info(catalog, self._archive, self._scope())

    def link(self, old: PathLike, new: PathLike) -> int:
        """Record that a folder has moved. Return how many chats that concerns."""
        before, after = paths.resolve(old), paths.resolve(new)
        if not is_well_formed(before.path + after.path):
            raise UsageError("A folder whose name is not valid UTF-8 cannot be linked")
        if before == after:
            raise UsageError(f"{before} cannot be linked to itself")
        count = self.chats(Filter(workspaces=old), limit=0).total
        with edit_settings(self._machine.settings_path) as document:
            links = document.setdefault("links", {})
            for spelled in [key for key in links if paths.resolve(key) in (before, after)]:
                del links[spelled]
            links[str(before)] = str(after)
        return count

    def forget(self, *ids: str) -> None:
        """Erase chats and their subagents from our files, for good. Cursor's copies stay."""
        from chattrail._sync.retention import forget

        with self._open(deleted=True) as catalog:
            whole_ids = [catalog.any_id(id_) for id_ in ids]
        with self._mending(), self._archive.writing() as db:
            forget(db, whole_ids)

    def backup(
        self,
        file: PathLike,
        *,
        encrypt_to: Iterable[str] = (),
        push: str | None = None,
        force: bool = False,
    ) -> int:
        """Write the whole archive, unredacted, to one file. Return how many chats it holds.

        `encrypt_to` are age recipients. `push` is a URL to PUT the encrypted file to.
        """
        from chattrail._backup.backup import back_up

        recipients = paths.as_texts(encrypt_to)
        links = self._scope().settings.links
        with self._mending(), self._archive.reading() as db:
            return back_up(db, links, paths.local_path(file), recipients, push, force=force)

    def import_(
        self,
        path: PathLike,
        *,
        moved: Mapping[str, str] | None = None,
        identity: PathLike | None = None,
    ) -> SyncResult:
        """Merge a backup, or another Cursor folder, into the archive.

        `moved` links its folders to ours. `identity` is a file of age keys.
        """
        from chattrail._backup.restore import restore

        key_file = None if identity is None else paths.local_path(identity)
        with self._mending():
            result, links = restore(self._archive, self._scope(), paths.local_path(path), key_file)
        ours = self._scope().settings.links
        theirs = {old: new for old, new in links.items() if old not in ours and new not in ours}
        for old, new in {**theirs, **(moved or {})}.items():
            self.link(old, new)
        return result

    @staticmethod
    def _select(catalog: Catalog, where: Filter, ids: Iterable[str] | None = None) -> list[int]:
        """Chats named outright need not be in the project, but must meet the other conditions."""
        if ids is not None:
            named = dict.fromkeys(map(catalog.number, paths.as_texts(ids)))
            passing = set(History._select(catalog, evolve(where, everywhere=True)))
            return [number for number in named if catalog.top(number) in passing]
        numbers = catalog.select(where)
        if not where.contains:
            return numbers
        from chattrail._search.search import containing

        return containing(catalog, numbers, where.contains)


def _require_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 0:
            raise UsageError(f"{name} must be 0 or more, not {count}")
