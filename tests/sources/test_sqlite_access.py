"""Reading a SQLite file never blocks Cursor, and sees all that Cursor has committed."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from attrs import evolve

from chattrail._sources.source import StoreUnavailable
from chattrail._sources.toolkit import database as database_module
from chattrail._sources.toolkit.database import Database
from tests.support.cursor import read
from tests.support.stores import read_everything

WRITER = """
import sqlite3, sys, threading
db = sqlite3.connect(sys.argv[1], timeout=0.25, isolation_level=None)
db.execute("PRAGMA synchronous = OFF")
done = threading.Event()
threading.Thread(target=lambda: (sys.stdin.read(), done.set()), daemon=True).start()
writes = 0
while not done.wait(0.02):
    db.execute("INSERT INTO ItemTable VALUES ('ui.state', ?)", (writes,))
    writes += 1
    if writes == 1:
        print("writing", flush=True)
print(writes)
"""
COUNT = "SELECT count(*) FROM cursorDiskKV"
MODES = pytest.mark.parametrize("mode", ["WAL", "DELETE"])


def journal(cursor, mode):
    db = sqlite3.connect(cursor.db_path, isolation_level=None)
    db.execute(f"PRAGMA journal_mode = {mode}")
    return closing(db)


def age(path):
    os.utime(path, (time.time() - 3600,) * 2)


def seen_from_wsl(cursor):
    machine = evolve(cursor.machine, env={"WSL_DISTRO_NAME": "Debian"}, mounts=cursor.home)
    return closing(Database(cursor.db_path, machine))


@MODES
def test_no_write_fails_during_a_first_sync(cursor, history, mode):
    with cursor.transaction():
        long = cursor.add_chat("Long", *(read("a.py", f"{n}\n" * 5000) for n in range(600)))
        for number in range(100):
            cursor.add_chat(f"Chat {number}", "hello", "Hello.")
    with journal(cursor, mode):
        pass
    command = [sys.executable, "-c", WRITER, cursor.db_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        result = history.sync()
        writes = int(writer.communicate()[0] or 0)

    assert (writer.returncode, result.added, result.problems) == (0, 101, 0)
    assert writes > 1
    assert history.summary(long).length == 600


def test_no_lock_is_held_between_the_pages_of_a_long_read(cursor, monkeypatch):
    monkeypatch.setattr(database_module, "_STATEMENT_S", -1)
    cursor.add_chat("Chat", "one", "two", "three")
    sql = "SELECT key FROM cursorDiskKV WHERE key > ? ORDER BY key"
    keys = []

    with closing(Database(cursor.db_path, cursor.machine)) as database:
        for (key,) in database.paged(sql, ""):
            with closing(sqlite3.connect(cursor.db_path, timeout=0)) as db:
                db.executescript("BEGIN EXCLUSIVE; COMMIT")
            keys.append(key)

    assert len(keys) == len(set(keys)) == 4


@MODES
def test_closed_database_is_left_exactly_as_it_was(cursor, history, mode):
    cursor.add_chat("Chat", "hello")
    with journal(cursor, mode):
        pass
    age(cursor.db_path)
    before = cursor.db_path.read_bytes()

    assert history.sync(deep=True).added == 1
    assert cursor.db_path.read_bytes() == before
    assert os.listdir(cursor.db_path.parent) == ["state.vscdb"]


def test_chat_that_is_only_in_the_wal_is_seen_and_left_there(cursor, history):
    cursor.add_chat("Old", "hello")
    with journal(cursor, "WAL") as held_open:
        held_open.execute(COUNT).fetchall()
        age(cursor.db_path)
        written = cursor.db_path.stat().st_mtime_ns
        history.sync()
        cursor.add_chat("New", "hello")

        assert history.sync().added == 1
        assert cursor.db_path.stat().st_mtime_ns == written


@MODES
def test_cursor_may_start_while_we_read(cursor, mode):
    cursor.put("a", "1")
    with journal(cursor, mode):
        pass
    age(cursor.db_path)
    with closing(Database(cursor.db_path, cursor.machine)) as database:
        assert database.rows(COUNT) == [(1,)]
        with journal(cursor, mode) as db:
            db.execute("INSERT INTO cursorDiskKV VALUES ('b', '2')")
            assert database.rows(COUNT) == [(2,)]


@pytest.mark.skipif(os.name == "nt", reason="describes a POSIX machine")
def test_windows_database_is_read_from_wsl_without_locks(cursor):
    cursor.put("a", "1")
    with seen_from_wsl(cursor) as database, journal(cursor, "DELETE") as db:
        db.execute("BEGIN EXCLUSIVE")
        assert database.rows(COUNT) == [(1,)]
        db.execute("INSERT INTO cursorDiskKV VALUES ('b', ?)", (bytes(10_000),))
        db.execute("COMMIT")
        assert database.rows(COUNT) == [(2,)]


def test_torn_read_from_wsl_is_tried_again_and_is_never_damage(cursor, monkeypatch):
    cursor.put("a", "1")
    whole = cursor.db_path.read_bytes()
    cursor.db_path.with_name("state.vscdb-wal").touch()
    cursor.db_path.write_bytes(whole[:4096] + bytes(len(whole) - 4096))

    with seen_from_wsl(cursor) as database:
        monkeypatch.setattr(time, "sleep", lambda _: None)
        with pytest.raises(StoreUnavailable) as failure:
            database.rows(COUNT)
        monkeypatch.setattr(time, "sleep", lambda _: cursor.db_path.write_bytes(whole))
        assert database.rows(COUNT) == [(1,)]

    assert failure.value.problem.kind == "busy"


def test_failures_are_told_apart_and_come_with_a_hint(cursor, monkeypatch):
    def failure():
        with pytest.raises(StoreUnavailable) as raised:
            Database(cursor.db_path, cursor.machine).rows(COUNT)
        assert raised.value.problem.hint
        return raised.value.problem.kind, raised.value.problem.reason

    monkeypatch.setattr(database_module, "_BUSY_TIMEOUT_S", 0)
    assert failure() == ("busy", "is gone")
    cursor.put("a", "1")
    with journal(cursor, "DELETE") as db:
        db.execute("BEGIN EXCLUSIVE")
        assert failure() == ("busy", "is locked by another program")
    cursor.db_path.write_bytes(b"plain text, and long enough" * 10)
    assert failure() == ("corrupt", "is not a SQLite database")


def test_path_may_hold_what_a_uri_would_take_for_syntax(cursor, tmp_path):
    cursor.add_chat("Chat", "hello", id="c1")
    odd = cursor.db_path.rename(tmp_path / "a b#c%41&é.vscdb")

    assert list(read_everything(cursor.machine, only=[odd])[0]) == ["c1"]
