"""What is measured of Chattrail. Each function leaves the profile's chats as it found them."""

import hashlib
import random
import shutil
import sqlite3
import statistics
import subprocess
import time
from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.benchmarks.blame_speed import speed_case
from tests.benchmarks.corpus import Corpus
from tests.benchmarks.processes import (
    CHATTRAIL,
    Server,
    cpu_seconds,
    memory_samples,
    repeating,
    timed,
)
from tests.benchmarks.profiles import main_project, set_journal_mode
from tests.support.cursor import FakeCursor, read, reply, user
from tests.web.conftest import OFFLINE

QUERIES = (
    "the file is not",
    "return self value",
    "socket timeout error",
    "thread pool executor shutdown",
    "parse_args",
    "TemporaryDirectory cleanup",
    "pytest asyncio",
    "unicode decode error in header",
    '"context manager" exit',
    "file:tarfile extract -symlink",
    "dictionnary",
)
_IDLE_SECONDS = 125
"""Long enough to take in one of the watcher's sweeps."""


def first_sync(cursor):
    _drop_archive(cursor)
    return sync(cursor)


def sync(cursor):
    return timed([*CHATTRAIL, "sync"], cursor.env)


def sync_after_one_chat(cursor):
    with _passing_chat(cursor, "ask", "answer"):
        seconds = sync(cursor)
    sync(cursor)
    return seconds


def archive_share(cursor):
    ours = sum(file.stat().st_size for file in cursor.machine.data_dir.glob("archive.db*"))
    return ours / cursor.db_path.stat().st_size


def export(cursor, detail):
    """Seconds, and how many chats it wrote."""
    out = cursor.home / "exported"
    command = ["export", "-w", main_project(cursor), "--detail", detail, "--out", out]
    seconds = timed([*CHATTRAIL, *command], cursor.env)
    written = len(list(out.glob("*.md"))) - 1
    shutil.rmtree(out)
    return seconds, written


def newest_chats(cursor):
    """Seconds from starting a server with no archive until it lists the project's newest twenty."""
    with Server(cursor.env, main_project(cursor)) as server:
        server.command("sync")
        wanted = _listed(server)
    _drop_archive(cursor)
    started = time.perf_counter()
    with Server(cursor.env, main_project(cursor)) as server:
        while _listed(server) != wanted:
            time.sleep(0.02)
        return time.perf_counter() - started


def during_first_sync(cursor):
    """Peak megabytes of the server with its children, and the p95 of a search's seconds."""
    _drop_archive(cursor)
    waits = []
    with Server(cursor.env, main_project(cursor)) as server, memory_samples(server.pid) as memory:
        while not server.command("list", limit=20)["complete"]:
            waits.append(server.seconds("search", query="socket timeout"))
            time.sleep(0.1)
    return max(memory), _p95(waits)


def search(cursor):
    """The p95 of seconds over every prefix of the queries, for the slower of the two scopes."""
    typed = [query[:end] for query in QUERIES for end in range(1, len(query) + 1)]
    with Server(cursor.env, main_project(cursor)) as server:
        server.command("sync")
        return max(
            _p95([server.seconds("search", query=query, scope=scope) for query in typed])
            for scope in ("project", "all")
        )


def blame(cursor):
    """Seconds for a first blame of a 2,000-line file with 200 edits, and for a hover after it."""
    folder = cursor.home / "projects/blamed"
    shutil.rmtree(folder, ignore_errors=True)
    with _undone(cursor):
        file = speed_case(cursor, folder)
        with Server(cursor.env, folder) as server:
            server.command("sync")
            server.command("list")
            cold = server.seconds("blame", uri=file.as_uri())
            line = server.command("blame", uri=file.as_uri())["ranges"][0]["start"] - 1
            place = {"position": {"line": line, "character": 0}}
            started = time.perf_counter()
            assert server.request(
                "textDocument/hover", {"textDocument": {"uri": file.as_uri()}} | place
            )
            return cold, time.perf_counter() - started


def live_reply(cursor):
    """The longest of five waits until words that stream into a reply's row can be found."""
    waits = []
    with (
        _passing_chat(cursor, "explain", "The cause") as chat,
        Server(cursor.env, main_project(cursor)) as server,
    ):
        server.command("sync")
        for word in ("quokka", "narwhal", "axolotl", "pangolin", "capybara"):
            time.sleep(0.37)
            cursor.rewrite_last(chat, f"The cause is a {word}.")
            started = time.perf_counter()
            while not server.command("search", query=f'"{word}"')["hits"]:
                time.sleep(0.05)
            waits.append(time.perf_counter() - started)
    return max(waits)


def idle_share(cursor):
    """The share of a core that the server and its child use while only UI state is written."""
    with _cursor_writing(cursor, every=0.5), Server(cursor.env, main_project(cursor)) as server:
        server.command("sync")
        time.sleep(3)
        before = cpu_seconds(server.pid)
        time.sleep(_IDLE_SECONDS)
        return (cpu_seconds(server.pid) - before) / _IDLE_SECONDS


def failed_writes(cursor, mode):
    """How many of Cursor's commits failed during a first sync, and how many it tried."""
    set_journal_mode(cursor, mode)
    try:
        with _cursor_writing(cursor, every=0.02) as outcomes:
            first_sync(cursor)
    finally:
        set_journal_mode(cursor, "WAL")
    return outcomes.count(False), len(outcomes)


def leaves_database_alone(cursor):
    before = _digest(cursor.db_path)
    first_sync(cursor)
    return _digest(cursor.db_path) == before


def giant_chat(home):
    """Seconds and peak megabytes to archive one chat of 5,000 messages and 100 MB."""
    shutil.rmtree(home, ignore_errors=True)
    cursor, corpus = FakeCursor(home), Corpus(random.Random(1))
    turn = lambda: (  # noqa: E731
        user(corpus.prose(300)),
        *(read(f"/w/shop/f{number}.py", corpus.code(32_000)) for number in range(3)),
        reply(corpus.prose(900)),
    )
    chat = cursor.add_chat(
        "Giant", *(message for _ in range(1000) for message in turn()), id="giant"
    )
    started = time.perf_counter()
    with Server(cursor.env, home) as server, memory_samples(server.pid) as memory:
        server.command("sync")
        assert server.command("getChat", id=chat, offset=4999)["messages"]
    return time.perf_counter() - started, max(memory)


def wanted_message(home):
    """Seconds until a browser shows a message deep in the giant chat: the worst of three."""
    command = [*CHATTRAIL, "serve"]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(command, env=FakeCursor(home).env, stdout=subprocess.PIPE) as server,
    ):
        try:
            address = server.stdout.readline().decode().strip()
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=OFFLINE
            )
            page = browser.new_page()
            page.goto(address)
            waits = []
            for position in (3210, 4995, 1500):
                started = time.perf_counter()
                page.goto(f"{address}chat?id=giant&message={position}", wait_until="commit")
                expect(page.locator(f'[data-message="{position}"]')).to_be_in_viewport()
                waits.append(time.perf_counter() - started)
            return max(waits)
        finally:
            server.terminate()


@contextmanager
def _cursor_writing(cursor, every):
    """Commits UI state as Cursor does, with its busy timeout. Yields whether each commit worked."""
    outcomes = []

    def commit():
        try:
            db.execute("INSERT INTO ItemTable VALUES ('workbench.state', ?)", (len(outcomes),))
            outcomes.append(True)
        except sqlite3.OperationalError:
            outcomes.append(False)

    db = sqlite3.connect(cursor.db_path, 0.25, isolation_level=None, check_same_thread=False)
    with closing(db), repeating(commit, every):
        yield outcomes


@contextmanager
def _passing_chat(cursor, *messages):
    with _undone(cursor):
        now = time.time_ns() // 1_000_000
        yield cursor.add_chat(
            "New", *messages, id=f"new-{now}", workspace=main_project(cursor), at=now
        )


@contextmanager
def _undone(cursor):
    """Takes the rows that the block adds out of the profile again."""
    tables = ("cursorDiskKV", "composerHeaders")
    with cursor.transaction() as db:
        ends = {name: db.execute(f"SELECT max(rowid) FROM {name}").fetchone() for name in tables}
    try:
        yield
    finally:
        with cursor.transaction() as db:
            for name, end in ends.items():
                db.execute(f"DELETE FROM {name} WHERE rowid > ?", end)


def _listed(server):
    chats = server.command("list", limit=40)["chats"]
    return [chat["id"] for chat in chats if chat["state"] == "live"][:20]


def _drop_archive(cursor):
    shutil.rmtree(cursor.machine.data_dir, ignore_errors=True)


def _p95(values):
    return (
        statistics.quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0]
    )


def _digest(path):
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()
