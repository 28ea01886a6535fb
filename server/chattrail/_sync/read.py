"""Doing one job up to the point of writing: read the copies, merge them, make the record."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from attrs import evolve, frozen

from chattrail._archive import chat_metadata, chats, contents, prompts
from chattrail._archive.connection import read_only
from chattrail._core.machine import Machine
from chattrail._core.model import Chat, Problem, ProblemKind
from chattrail._sources.registry import open_source
from chattrail._sources.source import ChatMetadata, ReadResult, Source, Store, StoreUnavailable
from chattrail._sync import record
from chattrail._sync.jobs import Copy, Job
from chattrail._sync.merge import is_outranked, merge, shown
from chattrail._sync.plan import PASSING
from chattrail._sync.record import Record

_OPEN_STORES = 8


class Verdict(NamedTuple):
    copy: Copy
    whole: bool | None
    """None when the copy could not be reached, which says nothing about it."""
    problems: tuple[Problem, ...] = ()


@frozen
class Outcome:
    chat_id: str
    verdicts: list[Verdict]
    record: Record | None = None
    """None when what we hold stands."""
    advanced: bool = False
    """Its messages changed, so copies seen earlier are behind."""
    withheld: frozenset[int] = frozenset()
    """The digests of a deleted chat's prompts, to keep them out of the prompt logs."""
    emptied: bool = False
    """A prompt log of which other chats now hold every prompt."""


class Preparer:
    """Keeps stores open between jobs, and only reads the archive."""

    def __init__(self, db: Connection, machine: Machine) -> None:
        self._db = db
        self._machine = machine
        self._sources: dict[Store, Source] = {}
        self._busy: dict[Store, Problem] = {}

    def prepare(self, job: Job) -> Outcome:
        number = chats.number_of(self._db, job.chat_id)
        held = None if number is None else contents.whole(self._db, number)
        said = chat_metadata.about(self._db, job.chat_id)
        chat, verdicts = self._merged(job, held)
        if chat is not None and job.deleted:
            return Outcome(job.chat_id, verdicts, withheld=frozenset(record.prompt_digests(chat)))
        if chat is not None and chat.prompts_only:
            chat = self._unseen_prompts(chat, said)
        if chat is None or (chat == held and not job.stale):
            return Outcome(job.chat_id, verdicts, emptied=chat is None and held is not None)
        try:
            made = record.make(chat, said)
        except Exception as error:
            failed = [_failure(verdict.copy, job.chat_id, error) for verdict in verdicts]
            return Outcome(job.chat_id, failed)
        advanced = held is not None and shown(chat) != shown(held)
        return Outcome(job.chat_id, verdicts, made, advanced)

    def close(self) -> None:
        while self._sources:
            self._sources.popitem()[1].close()

    def _merged(self, job: Job, chat: Chat | None) -> tuple[Chat | None, list[Verdict]]:
        verdicts: list[Verdict] = []
        for copy in job.copies:
            if chat is not None and is_outranked(copy.store.kind, chat):
                verdicts.append(Verdict(copy, whole=False))
                continue
            try:
                reading = self._read(copy.store, job.chat_id)
                theirs = reading.chat and evolve(
                    reading.chat, id=job.chat_id, source=copy.store.kind.value
                )
                merged, whole = merge(chat, theirs, unchanged=copy.unchanged)
            except StoreUnavailable as error:
                verdicts.append(Verdict(copy, None, (error.problem,)))
                continue
            except Exception as error:
                verdicts.append(_failure(copy, job.chat_id, error))
                continue
            if chat and merged and shown(merged) != shown(chat):
                verdicts = [v._replace(whole=False) if v.whole else v for v in verdicts]
            chat = merged
            verdicts.append(Verdict(copy, whole, reading.problems))
        return chat, verdicts

    def _read(self, store: Store, chat_id: str) -> ReadResult:
        if store in self._busy:
            # Waiting out the same lock for each of its chats could take hours.
            raise StoreUnavailable(self._busy[store])
        if store not in self._sources and len(self._sources) == _OPEN_STORES:
            self.close()
        try:
            if store not in self._sources:
                self._sources[store] = open_source(store, self._machine)
            reading = self._sources[store].read(chat_id)
        except StoreUnavailable as error:
            if error.problem.kind is ProblemKind.BUSY:
                self._busy[store] = error.problem
            raise
        for problem in reading.problems:
            if reading.chat is None and problem.kind in PASSING:
                raise StoreUnavailable(problem)
        return reading

    def _unseen_prompts(self, log: Chat, said: list[ChatMetadata]) -> Chat | None:
        name = record.log_name(log, said)
        unseen = tuple(
            message
            for message in log.messages
            if not prompts.held_elsewhere(self._db, message.text, log.id, name)
        )
        return evolve(log, messages=unseen) if unseen else None


@contextmanager
def prepare_apart(archive: Path, machine: Machine) -> Iterator[Callable[[Job], Outcome]]:
    """In a worker process. It holds no snapshot, which would keep the writer's log growing."""
    with closing(read_only(archive)) as db, closing(Preparer(db, machine)) as preparer:
        yield preparer.prepare


def _failure(copy: Copy, chat_id: str, error: Exception) -> Verdict:
    """A fault of ours costs one chat. The error's text is left out, as it may quote the chat."""
    reason = f"reading it failed with {type(error).__name__}"
    problem = Problem(ProblemKind.BAD_RECORD, str(copy.store.path), reason, chat_id)
    return Verdict(copy, copy.was_whole, (problem,))
