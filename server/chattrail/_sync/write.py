"""The second half of a sync: read the chats that changed, and write them."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from sqlite3 import Connection

from chattrail._archive import (
    blocklist,
    chat_metadata,
    chats,
    folders,
    meta,
    problems,
    prompts,
    source_copies,
    stores,
)
from chattrail._archive.blocklist import BlockReason
from chattrail._archive.connection import Archive, transaction
from chattrail._archive.source_copies import SourceCopy
from chattrail._core import paths, pool
from chattrail._projects import checkouts
from chattrail._projects.project import Project
from chattrail._sources.source import Store, StoreKind
from chattrail._sync import record, recovery, retention, states
from chattrail._sync.changes import changed_stores, outdated_inputs
from chattrail._sync.jobs import Job
from chattrail._sync.plan import PASSING, Survey
from chattrail._sync.read import Outcome, Preparer, prepare_apart
from chattrail._sync.request import SyncRequest

log = logging.getLogger(__name__)

_FIRST_BATCH = 20
_BATCH_GROWTH_SECONDS = 0.1
_LONGEST_BATCH_SECONDS = 1.2


def update(
    db: Connection, archive: Archive, request: SyncRequest, present: Sequence[Store]
) -> tuple[int, int]:
    """Return how many chats were added, and how many updated. Hold the archive's lock."""
    machine, settings = request.config.machine, request.config.settings
    recovery.finish(db, archive, request.config)
    _rebase(db, request)
    survey = _survey(db, request, present)
    project = Project(request.first, folders.read(db), settings, machine)
    jobs = survey.jobs(project)
    writer = _Writer(db, project, survey, request, total=len(jobs))

    # A prompt log shows only what no other chat holds, so the logs go last, one at a time.
    logs = {job.chat_id: job for job in jobs if _is_log(job)}
    ordinary = [job for job in jobs if job.chat_id not in logs]
    with closing(Preparer(db, machine)) as preparer:
        in_worker = partial(prepare_apart, archive.path, machine.portable())
        outcomes = pool.results(ordinary, preparer.prepare, in_worker, caller_is_busy=True)
        with closing(outcomes):
            for batch in _batches(outcomes):
                writer.write(batch)
        for job in ({id_: Job(id_) for id_ in prompts.overtaken_logs(db)} | logs).values():
            writer.write([preparer.prepare(job)])

    with transaction(db):
        _inspect_folders(db)
    retention.apply(db, request)
    with transaction(db):
        for number, stamp in survey.stamps.items():
            stores.set_stamp(db, number, stamp)
    updated = (writer.updated | survey.restated) - writer.added
    log.info("Added %d chats and updated %d", len(writer.added), len(updated))
    return len(writer.added), len(updated)


def _survey(db: Connection, request: SyncRequest, present: Sequence[Store]) -> Survey:
    deleted = chat_metadata.deleted(db)
    # Stamps are taken again: another process may have synced while we waited for the lock.
    survey = Survey(db, changed_stores(db, present), request.config.machine)
    if deleted <= chat_metadata.deleted(db):
        return survey
    # Cursor has a deleted chat again, so what was kept out on its account may come in.
    with transaction(db):
        _readmit(db, BlockReason.PARENT_DELETED)
    return Survey(db, changed_stores(db, present), request.config.machine)


def _readmit(db: Connection, bar: BlockReason) -> None:
    blocklist.unblock(db, bar)
    source_copies.mark_unarchived_stale(db)
    stores.clear_stamps(db)


def _inspect_folders(db: Connection) -> None:
    """Note where each folder leads and whose clone it is, against the day that it is gone."""
    known = folders.read(db)
    found = {one: checkouts.inspect(paths.resolve(one.location)) for one in known}
    news = (now._replace(location=was.location) for was, now in found.items() if now)
    folders.update(db, set(news) - set(known))


class _Writer:
    def __init__(
        self, db: Connection, project: Project, survey: Survey, request: SyncRequest, total: int
    ) -> None:
        self._db = db
        self._project = project
        self._survey = survey
        self._request = request
        self._done, self._total = 0, total
        self.added: set[str] = set()
        self.updated: set[str] = set()
        self._report()

    def write(self, batch: Iterable[Outcome]) -> None:
        """A chat, its derived rows and its fingerprints land together or not at all."""
        with transaction(self._db):
            for outcome in batch:
                self._write_chat(outcome)
                self._write_verdicts(outcome)
                if states.refresh(self._db, outcome.chat_id, self._request.config.machine.now()):
                    self.updated.add(outcome.chat_id)
                self._done = min(self._done + 1, self._total)
        self._report()

    def _write_chat(self, outcome: Outcome) -> None:
        db, made = self._db, outcome.record
        if outcome.emptied:
            record.erase(db, outcome.chat_id)
        elif made is None:
            prompts.write(db, outcome.chat_id, outcome.withheld, log=None)
            chats.unmark_stale(db, outcome.chat_id)
        elif self._is_excluded(made.row):
            blocklist.add(db, [outcome.chat_id], BlockReason.EXCLUDED)
            chat_metadata.erase(db, outcome.chat_id)
            record.write_prompts(db, made)
        else:
            (self.added if record.write(db, made) else self.updated).add(outcome.chat_id)
            if outcome.advanced:
                source_copies.outdate(db, outcome.chat_id)

    def _write_verdicts(self, outcome: Outcome) -> None:
        for copy, whole, met in outcome.verdicts:
            problems.replace(self._db, copy.store_number, outcome.chat_id, met)
            if whole is not None:
                sighting = SourceCopy(copy.fingerprint, whole)
                source_copies.write(self._db, outcome.chat_id, copy.store_number, sighting)
            if any(problem.kind in PASSING for problem in met):
                self._survey.stamps[copy.store_number] = None

    def _is_excluded(self, row: chats.ChatRow) -> bool:
        """One that we hold already is left to `withhold`, which knows whether it can be spared."""
        return (
            bool(self._request.config.settings.exclude)
            and self._project.excludes(self._project.assign(row.clues))
            and chats.number_of(self._db, row.id) is None
        )

    def _report(self) -> None:
        if self._request.progress and self._total:
            self._request.progress(self._done, self._total)


def _rebase(db: Connection, request: SyncRequest) -> None:
    """Mark for reading again whatever a new reader, or new exclusions, would see differently."""
    outdated = outdated_inputs(db, request.config.settings)
    if not outdated and not request.full:
        return
    with transaction(db):
        stores.clear_stamps(db)
        if request.full or "reader" in outdated:
            source_copies.mark_all_stale(db)
        if "exclusions" in outdated:
            _readmit(db, BlockReason.EXCLUDED)
        for key, value in outdated.items():
            meta.put(db, key, value)


def _is_log(job: Job) -> bool:
    return bool(job.copies) and job.copies[0].store.kind is StoreKind.PROMPT_LOG


def _batches(outcomes: Iterator[Outcome]) -> Iterator[Iterator[Outcome]]:
    """Commits are too costly for each chat to have one, but a first screenful should not wait."""
    for number, first in enumerate(outcomes):
        rest = chain([first], outcomes)
        if number == 0:
            yield _for_a_while(islice(rest, _FIRST_BATCH), _LONGEST_BATCH_SECONDS)
        else:
            yield _for_a_while(rest, min(number * _BATCH_GROWTH_SECONDS, _LONGEST_BATCH_SECONDS))


def _for_a_while(outcomes: Iterator[Outcome], seconds: float) -> Iterator[Outcome]:
    deadline = time.monotonic() + seconds
    for outcome in outcomes:
        yield outcome
        if time.monotonic() >= deadline:
            return
