"""Sharing many jobs with worker processes. Run as a module, this file is a worker."""

import logging
import os
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, suppress
from queue import Queue
from threading import Thread
from typing import Generic, TypeVar

from chattrail._core import processes

log = logging.getLogger(__name__)

Job = TypeVar("Job")
Result = TypeVar("Result")

_WORKERS = 2 if (os.cpu_count() or 1) > 1 else 0
"""More would take too much of the user's memory."""
_JOBS_WORTH_SHARING = 100
_JOBS_AHEAD = 3
_RESULTS_AHEAD = 64
"""Enough to keep the workers busy while the caller waits for the disk."""


def run_jobs(
    jobs: Sequence[Job],
    run: Callable[[Job], Result],
    open_worker: Callable[[], AbstractContextManager[Callable[[Job], Result]]],
) -> Generator[Result, None, None]:
    """Yield the result of each job, roughly in order. Neither a job nor a result may be None.

    `open_worker` is pickled, and gives a worker process its own `run`. The caller's `run` is used
    while no worker is ready: for a short list of jobs, at the start, and if the workers fail.
    """
    waiting = deque(jobs)
    done: Queue[Result | None] = Queue(maxsize=_RESULTS_AHEAD)
    running = _WORKERS if len(jobs) > _JOBS_WORTH_SHARING else 0
    workers = [_Worker(waiting, done, open_worker) for _ in range(running)]

    def is_alone() -> bool:
        # A worker is ready from before it takes a job until its end is in `done`.
        return not any(worker.is_ready for worker in workers) and done.empty()

    try:
        while waiting or not is_alone():
            if (not running or is_alone()) and (job := _take(waiting)) is not None:
                yield run(job)
            elif not running:
                break
            elif (result := done.get()) is not None:
                yield result
            else:
                running -= 1
    finally:
        for worker in workers:
            worker.stop()
        while running:
            running -= done.get() is None


class _Worker(Generic[Job, Result]):
    """A child process, and the thread that feeds it. It puts None in `done` when it has ended."""

    def __init__(self, waiting: deque[Job], done: Queue[Result | None], opener: object) -> None:
        self.is_ready = False
        self._is_stopped = False
        self._waiting = waiting
        self._done = done
        self._sent: deque[Job] = deque()
        self._child = processes.Child(__name__)
        Thread(target=self._run, args=(opener,), daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True
        self._child.kill()

    def _run(self, opener: object) -> None:
        try:
            self._child.send(opener)
            # The most urgent jobs must not wait for this process to start.
            self._receive()
            self.is_ready = True
            self._feed()
        except (OSError, EOFError) as error:
            if not self._is_stopped:
                log.warning("A worker process failed, so others do its jobs: %s", error)
        finally:
            self._child.kill()
            self._child.close()
            # Its unfinished jobs go back to the others.
            self._waiting.extendleft(self._sent)
            self._done.put(None)
            self.is_ready = False

    def _feed(self) -> None:
        while True:
            while len(self._sent) < _JOBS_AHEAD and (job := _take(self._waiting)) is not None:
                self._sent.append(job)
                self._child.send(job)
            if not self._sent:
                return
            result = self._receive()
            self._sent.popleft()
            self._done.put(result)

    def _receive(self) -> Result:
        reply: Result | ChildProcessError = self._child.receive()
        if isinstance(reply, ChildProcessError):
            raise reply
        return reply


def _take(waiting: deque[Job]) -> Job | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _work(parent: processes.Channel) -> None:
    """Run the parent's jobs until it closes the channel."""
    try:
        with parent.receive()() as run:
            parent.send("ready")
            while True:
                parent.send(run(parent.receive()))
    except (EOFError, BrokenPipeError):
        # The usual shutdown would flush the closed pipe, and complain on the user's terminal.
        os._exit(0)
    except Exception as error:
        # The error's own text is left out, as it may quote a chat.
        where = "".join(traceback.format_tb(error.__traceback__))
        with suppress(OSError):
            parent.send(ChildProcessError(f"{type(error).__name__}\n{where}"))


if __name__ == "__main__":
    _work(processes.init_child())
