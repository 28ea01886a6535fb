"""Sharing the jobs of a large sync with worker processes.

`multiprocessing` would import the caller's main module again, which breaks any script that calls
us at its top level. Run as a module, this file is the worker.
"""

import os
import pickle
import sqlite3
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import IO

from chattrail import _children
from chattrail._ingest.jobs import Job
from chattrail._ingest.prepare import Outcome, Preparer
from chattrail._machine import Machine

_JOBS_WORTH_SHARING = 100
_WORKERS = 2
"""More would pass the memory that an editor's helper may take."""
_JOBS_AHEAD = 3
_OUTCOMES_AHEAD = 48
"""Enough to keep the workers busy while the writer waits for the disk."""


def outcomes(
    jobs: Sequence[Job], preparer: Preparer, archive: Path, machine: Machine
) -> Generator[Outcome, None, None]:
    """Roughly in the order given. This process does the jobs itself while no worker is ready."""
    waiting = deque(jobs)
    done: Queue[Outcome | None] = Queue(maxsize=_OUTCOMES_AHEAD)
    count = _WORKERS if len(jobs) > _JOBS_WORTH_SHARING and (os.cpu_count() or 1) > 1 else 0
    workers = [_Worker(waiting, done, archive, machine) for _ in range(count)]
    running = len(workers)
    try:
        while waiting or running:
            is_alone = done.empty() and not any(worker.is_ready for worker in workers)
            if is_alone and (job := _take(waiting)):
                yield preparer.prepare(job)
            elif (outcome := done.get()) is not None:
                yield outcome
            else:
                running -= 1
    finally:
        for worker in workers:
            worker.stop()
        while running:
            running -= done.get() is None


class _Worker:
    """A child process, and the thread that feeds it."""

    def __init__(
        self, waiting: deque[Job], done: Queue[Outcome | None], archive: Path, machine: Machine
    ) -> None:
        self.is_ready = False
        self._waiting = waiting
        self._done = done
        self._sent: deque[Job] = deque()
        self._process = subprocess.Popen(
            _children.command(__name__),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=_children.NO_WINDOW,
        )
        setup = (archive, machine.home, dict(machine.env), machine.platform, machine.mounts)
        Thread(target=self._run, args=(setup,), daemon=True).start()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _run(self, setup: object) -> None:
        process = self._process
        try:
            with suppress(OSError, EOFError, pickle.UnpicklingError), process:
                assert process.stdin is not None
                assert process.stdout is not None
                _send(process.stdin, setup)
                # The most urgent jobs must not wait for this process to start.
                pickle.load(process.stdout)
                self.is_ready = True
                self._feed(process.stdin, process.stdout)
        finally:
            # Whatever killed the worker will surface, properly explained, in the main process.
            self._waiting.extendleft(self._sent)
            self.is_ready = False
            self._done.put(None)

    def _feed(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        while True:
            while len(self._sent) < _JOBS_AHEAD and (job := _take(self._waiting)):
                self._sent.append(job)
                _send(requests, job)
            if not self._sent:
                return
            outcome = pickle.load(replies)
            self._sent.popleft()
            self._done.put(outcome)


def _take(waiting: deque[Job]) -> Job | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _send(pipe: IO[bytes], value: object) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _work(requests: IO[bytes], replies: IO[bytes]) -> None:
    archive, home, env, platform, mounts = pickle.load(requests)
    db = sqlite3.connect(f"{archive.as_uri()}?mode=ro", uri=True, isolation_level=None)
    machine = Machine(home, env, platform, mounts=mounts)
    with closing(db), closing(Preparer(db, machine)) as preparer, suppress(EOFError):
        _send(replies, "ready")
        while True:
            _send(replies, preparer.prepare(pickle.load(requests)))


if __name__ == "__main__":
    _children.settle_in()
    _work(sys.stdin.buffer, sys.stdout.buffer)
