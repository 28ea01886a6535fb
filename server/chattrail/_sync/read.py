"""The second step of a sync: read a chat's copies, merge them with ours, and pack the result.

It never writes to the archive, so a large sync runs it in worker processes.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from attrs import evolve, frozen

from chattrail._archive import chat_metadata, chats, contents, copied, prompts
from chattrail._archive.connection import read_only
from chattrail._core.machine import Machine
from chattrail._core.model import Chat, Problem, ProblemKind
from chattrail._sources.registry import open_source
from chattrail._sources.source import (
    READER_VERSION,
    ChatMetadata,
    ReadResult,
    Source,
    Store,
    StoreUnavailable,
)
from chattrail._sync import chat_writer
from chattrail._sync.merge import merge
from chattrail._sync.plan import TRANSIENT_PROBLEMS, ChangedCopy, ReadJob

_MAX_OPEN_STORES = 8


class CopyResult(NamedTuple):
    copy: ChangedCopy
    whole: bool | None
    """Whether it lacks nothing that the archived chat has. None if it could not be reached."""
    problems: tuple[Problem, ...] = ()
    unknown: Mapping[str, int] = {}


@frozen
class JobResult:
    """What has to be written for one chat."""

    chat_id: str
    copies: list[CopyResult]
    packed: chat_writer.PackedChat | None = None
    """None when the archived chat stays as it is."""
    messages_changed: bool = False
    """Copies that were read earlier are now behind the archived chat."""
    deleted_prompts: frozenset[int] = frozenset()
    """The digests of a deleted chat's prompts, to keep them out of the prompt logs."""
    emptied: bool = False
    """Nothing is left to show, as of a prompt log whose every prompt other chats now hold."""


class JobRunner:
    """Runs jobs, and keeps their stores open from one to the next."""

    def __init__(self, db: Connection, machine: Machine) -> None:
        self._db = db
        self._machine = machine
        self._sources: dict[Store, Source] = {}
        self._busy: dict[Store, Problem] = {}

    def run(self, job: ReadJob) -> JobResult:
        number = chats.number_of(self._db, job.chat_id)
        archived = None if number is None else contents.whole(self._db, number)
        metadata = chat_metadata.about(self._db, job.chat_id)
        chat, copies = self._merge_copies(job, archived)
        if chat is not None and job.deleted:
            digests = frozenset(chat_writer.prompt_digests(chat))
            return JobResult(job.chat_id, copies, deleted_prompts=digests)
        if chat is not None and chat.prompts_only:
            chat = self._without_known_prompts(chat, metadata)
        if chat is None or (chat == archived and not job.stale):
            return JobResult(job.chat_id, copies, emptied=chat is None and archived is not None)
        try:
            packed = chat_writer.pack(copied.marked(self._db, chat), metadata)
        except Exception as error:
            return JobResult(job.chat_id, [_failure(c.copy, job.chat_id, error) for c in copies])
        changed = archived is not None and chat.shown != archived.shown
        return JobResult(job.chat_id, copies, packed, changed)

    def close(self) -> None:
        while self._sources:
            self._sources.popitem()[1].close()

    def _merge_copies(
        self, job: ReadJob, chat: Chat | None
    ) -> tuple[Chat | None, list[CopyResult]]:
        results: list[CopyResult] = []
        for copy in job.copies:
            try:
                read = self._read(copy.store, job.chat_id)
                theirs = read.chat and evolve(
                    read.chat, id=job.chat_id, source=copy.store.kind.value, reader=READER_VERSION
                )
                # That a reader failed must not pass for its finding nothing to show.
                unchanged = copy.unchanged and bool(theirs or not read.problems)
                merged, whole = merge(chat, theirs, unchanged=unchanged, in_use=copy.in_use)
            except StoreUnavailable as error:
                results.append(CopyResult(copy, None, (error.problem,)))
                continue
            except Exception as error:
                results.append(_failure(copy, job.chat_id, error))
                continue
            if chat and merged and merged.shown != chat.shown:
                results = [one._replace(whole=False) if one.whole else one for one in results]
            chat = merged
            results.append(CopyResult(copy, whole, read.problems, read.unknown))
        return chat, results

    def _read(self, store: Store, chat_id: str) -> ReadResult:
        if store in self._busy:
            # Waiting out the same lock for each of its chats could take hours.
            raise StoreUnavailable(self._busy[store])
        if store not in self._sources and len(self._sources) == _MAX_OPEN_STORES:
            self.close()
        try:
            if store not in self._sources:
                self._sources[store] = open_source(store, self._machine)
            read = self._sources[store].read(chat_id)
        except StoreUnavailable as error:
            if error.problem.kind is ProblemKind.BUSY:
                self._busy[store] = error.problem
            raise
        for problem in read.problems:
            if read.chat is None and problem.kind in TRANSIENT_PROBLEMS:
                raise StoreUnavailable(problem)
        return read

    def _without_known_prompts(self, log: Chat, metadata: list[ChatMetadata]) -> Chat | None:
        """Return a prompt log without the prompts that other chats hold, if any is left."""
        name = chat_writer.prompt_log_name(log, metadata)
        unknown = tuple(
            message
            for message in log.messages
            if not prompts.held_elsewhere(self._db, message.text, log.id, name)
        )
        return evolve(log, messages=unknown) if unknown else None


@contextmanager
def open_worker(archive: Path, machine: Machine) -> Iterator[Callable[[ReadJob], JobResult]]:
    """Give a worker process its function for running jobs."""
    # It holds no snapshot, which would keep the writer's log growing.
    with closing(read_only(archive)) as db, closing(JobRunner(db, machine)) as runner:
        yield runner.run


def _failure(copy: ChangedCopy, chat_id: str, error: Exception) -> CopyResult:
    """Report a fault of ours as one chat's problem, without its text, which may quote the chat."""
    reason = f"reading it failed with {type(error).__name__}"
    problem = Problem(ProblemKind.BAD_RECORD, str(copy.store.path), reason, chat_id)
    return CopyResult(copy, copy.was_whole, (problem,))
