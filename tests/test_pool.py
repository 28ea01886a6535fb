"""Every job is done once, whatever becomes of the workers."""

import os
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import psutil
import pytest

from chattrail._core import pool

pytestmark = pytest.mark.skipif(os.cpu_count() == 1, reason="one core gets no workers")


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))


def slowly(job):
    time.sleep(0.1)
    return job, os.getpid()


def quickly(fatal, job):
    if job >= fatal:
        os._exit(1)
    return job, os.getpid()


def in_worker(fatal):
    return nullcontext(partial(quickly, fatal))


@pytest.mark.parametrize("busy", [True, False])
@pytest.mark.parametrize("fatal", [1000, 590], ids=["healthy", "dying"])
def test_each_job_gives_one_result(busy, fatal):
    done = list(pool.results(range(600), slowly, partial(in_worker, fatal), caller_is_busy=busy))
    assert sorted(job for job, _ in done) == list(range(600))
    assert {process for _, process in done} > {os.getpid()}


def test_stopping_early_leaves_no_worker():
    before = set(psutil.Process().children())
    results = pool.results(range(600), slowly, partial(in_worker, 1000), caller_is_busy=True)
    next(results)
    assert len(set(psutil.Process().children()) - before) == 2
    results.close()
    assert set(psutil.Process().children()) <= before


def test_a_worker_with_a_head_start_takes_the_jobs_or_ends_unused():
    before = set(psutil.Process().children())
    with pool.head_start(__name__):
        (early,) = set(psutil.Process().children()) - before
        done = pool.results(range(600), slowly, partial(in_worker, 1000), caller_is_busy=False)
        assert {process for _, process in done} == {os.getpid(), early.pid}
    with pool.head_start(__name__):
        pass
    assert set(psutil.Process().children()) <= before
