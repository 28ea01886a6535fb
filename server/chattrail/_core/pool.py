"""Sharing many jobs with worker processes.

`multiprocessing` would import the caller's main module again, which breaks any script that calls
us at its top level. Run as a module, this file is the worker.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import import_module
from queue import Queue
from threading import Thread
from typing import IO, Generic, TypeVar

from chattrail._core import processes

Job = TypeVar("Job")
Result = TypeVar("Result")

_HAS_TWO_CORES = (os.cpu_count() or 1) > 1
_JOBS_WORTH_SHARING = 100
_JOBS_AHEAD = 3
_RESULTS_AHEAD = 64
"""Enough to keep the workers busy while the caller waits for the disk."""

_started_early: "list[subprocess.Popen[bytes]]" = []


def results(
    jobs: Sequence[Job],
    do: Callable[[Job], Result],
    in_worker: Callable[[], AbstractContextManager[Callable[[Job], Result]]],
    *,
    caller_is_busy: bool,
) -> Generator[Result, None, None]:
    """Do the jobs on two cores, roughly in order. More would take too much of the user's memory.

    `in_worker` is pickled, and gives a worker its own `do`. A caller that is busy with the results
    does jobs only until two workers are ready; any other does half of them beside one worker.
    Neither a job nor a result may be None.
    """
    waiting = deque(jobs)
    done: Queue[Result | None] = Queue(maxsize=_RESULTS_AHEAD)
    is_shared = len(jobs) > _JOBS_WORTH_SHARING and _HAS_TWO_CORES
    count = (2 if caller_is_busy else 1) if is_shared else 0
    workers = [_Worker(waiting, done, in_worker) for _ in range(count)]
    running = len(workers)

    def is_alone() -> bool:
        return not any(worker.is_ready for worker in workers) and done.empty()

    try:
        # A worker is ready from before it takes a job until its end is in `done`.
        while waiting or not is_alone():
            has_time = not running or (is_alone() if caller_is_busy else done.empty())
            if has_time and (job := _take(waiting)) is not None:
                yield do(job)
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


@contextmanager
def head_start(*modules: str) -> Iterator[None]:
    """Have a worker import these now, while a command is still finding out its jobs."""
    if _HAS_TWO_CORES:
        _started_early.append(_start(*modules))
    try:
        yield
    finally:
        while _started_early:
            with _started_early.pop() as unused:
                unused.kill()


class _Worker(Generic[Job, Result]):
    """A child process, and the thread that feeds it. None in `done` says that it has ended."""

    def __init__(self, waiting: deque[Job], done: Queue[Result | None], setup: object) -> None:
        self.is_ready = False
        self._waiting = waiting
        self._done = done
        self._sent: deque[Job] = deque()
        pickled = pickle.dumps(setup)
        self._process = _started_early.pop() if _started_early else _start()
        Thread(target=self._run, args=(pickled,), daemon=True).start()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _run(self, setup: bytes) -> None:
        process = self._process
        try:
            with suppress(OSError, EOFError, pickle.UnpicklingError), process:
                assert process.stdin is not None
                assert process.stdout is not None
                process.stdin.write(setup)
                process.stdin.flush()
                # The most urgent jobs must not wait for this process to start.
                pickle.load(process.stdout)
                self.is_ready = True
                self._feed(process.stdin, process.stdout)
                process.kill()
        finally:
            # Whatever ended the worker will surface, properly explained, in the main process.
            self._waiting.extendleft(self._sent)
            self._done.put(None)
            self.is_ready = False

    def _feed(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        while True:
            while len(self._sent) < _JOBS_AHEAD and (job := _take(self._waiting)) is not None:
                self._sent.append(job)
                _send(requests, job)
            if not self._sent:
                return
            result = pickle.load(replies)
            self._sent.popleft()
            self._done.put(result)


def _start(*modules: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [*processes.command(__name__), *modules],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=processes.NO_WINDOW,
    )


def _take(waiting: deque[Job]) -> Job | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _send(pipe: IO[bytes], value: object) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _work(requests: IO[bytes], replies: IO[bytes]) -> None:
    with pickle.load(requests)() as do, suppress(EOFError):
        _send(replies, "ready")
        while True:
            _send(replies, do(pickle.load(requests)))


if __name__ == "__main__":
    processes.init_child()
    for module in sys.argv[1:]:
        import_module(module)
    _work(sys.stdin.buffer, sys.stdout.buffer)
