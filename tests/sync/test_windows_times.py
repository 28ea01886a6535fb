"""On Windows a database that is held open may change without a new size or time."""

import os
import sqlite3
from contextlib import closing

import pytest

from chattrail._sources.toolkit import files
from tests.support.archives import titles


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_change_with_the_old_sizes_and_times_is_found(cursor, history, monkeypatch, mode):
    monkeypatch.setattr(files, "_TIMES_MAY_LAG", True)
    chat = cursor.add_chat("Before", "ask", "answer")

    def freeze_times():
        paths = sorted(cursor.db_path.parent.iterdir())
        for path in paths:
            os.utime(path, (1_700_000_000, 1_700_000_000))
        return [path.stat().st_size for path in paths]

    with closing(sqlite3.connect(cursor.db_path, isolation_level=None)) as held:
        held.execute(f"PRAGMA journal_mode = {mode}")
        held.execute("SELECT * FROM ItemTable")
        cursor.put("grows the log", "x" * 200_000, table="ItemTable")
        held.execute("PRAGMA wal_checkpoint(RESTART)")
        cursor.rename(chat, "Second")
        sizes = freeze_times()
        history.sync()
        cursor.rename(chat, "Latest")
        assert freeze_times() == sizes
        history.sync()
    assert titles(history) == ["Latest"]
