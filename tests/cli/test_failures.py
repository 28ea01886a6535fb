"""Each bad input ends with one clear line and the right exit code."""

import os
import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def synced(cursor, history, chattrail):
    cursor.add_chat("Cart", "total the cart", id="abc1")
    cursor.add_chat("Feed", "fix the feed", id="abc2")
    chattrail("sync")


def test_bad_input(chattrail, synced, project):
    (project / "file").write_text("text")
    calls = {
        "lsit": (2, "No such command"),
        "search cart --jsno": (2, "--jsno"),
        "search": (2, "QUERY"),
        "list --since 03/04/2026": (2, "03/04/2026 is ambiguous"),
        "list --since today --until 2020": (2, "later than"),
        "list --limit -1": (2, "0 or more"),
        "export --format pdf": (2, "'pdf' is not one of"),
        "export abc1 --search cart": (2, "not both"),
        "blame": (2, "Name a FILE"),
        "blame file:0": (2, "count from 1"),
        "blame nowhere.py": (1, "nowhere.py is not a file"),
        "view zzz": (1, "No chat has the id 'zzz'"),
        "files abc": (1, "ambiguous"),
        "export --out file/inside": (1, "file"),
        "list --log-file file/log": (1, "Cannot write the log"),
        "import file": (1, "file"),
    }
    for call, (code, words) in calls.items():
        assert words in chattrail.error(*call.split(), code=code)


@pytest.mark.skipif(os.name == "nt", reason="arguments are never bytes on Windows")
def test_an_argument_that_is_not_text(chattrail, synced):
    assert "not valid UTF-8" in chattrail.error("list", "--file", "caf\udce9.py", code=2)


@pytest.mark.parametrize("options", [(), ("--no-sync",)])
def test_no_data_says_where_we_looked(chattrail, cursor, options):
    told = chattrail("list", *options, code=1).stderr
    assert str(cursor.user_dir.parent) in told
    assert "--cursor-dir" in told


def test_info_works_without_any_data(chattrail):
    assert chattrail.json("info")["diagnosis"]["condition"] == "no_data"


def test_an_unknown_layout_is_no_empty_success(chattrail, cursor):
    cursor.db_path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(cursor.db_path)) as db:
        db.executescript("CREATE TABLE chatsOfTomorrow AS SELECT 1 AS id")
    assert "layout that we do not know" in chattrail("list", code=1).stderr


def test_a_corrupt_store_is_a_warning_and_the_rest_is_served(chattrail, cursor):
    cursor.add_transcript("still here", "yes")
    cursor.db_path.parent.mkdir(parents=True, exist_ok=True)
    cursor.db_path.write_bytes(b"not a database" * 500)
    done = chattrail("list")
    assert "still here" in done.stdout
    assert f"warning: {cursor.db_path}" in done.stderr


@pytest.mark.parametrize("call", ["list", "export --out -"])
def test_a_closed_pipe(chattrail, synced, call):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        line = chattrail.error(*call.split(), code=1, stdout=closed)
    assert "closed" in line or os.name == "nt"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("call", ["list --json", "merge"])
def test_a_full_disk(chattrail, synced, call):
    with open("/dev/full", "wb") as full:
        assert "No space left" in chattrail.error(*call.split(), code=1, stdout=full)


def test_the_command_line_adds_the_flag_that_mends_an_error(chattrail, cursor, history, project):
    gone = cursor.add_chat("Gone", "hello", id="gone")
    history.sync()
    cursor.delete(gone)
    (project / "mine.md").write_text("My notes\n")
    (project / "all.age").write_bytes(b"age-encryption.org/v1\n")

    for args, code, flag in [
        (("view", "gone"), 1, "--deleted"),
        (("export", "--out", "mine.md"), 1, "--force"),
        (("backup", "mine.md"), 1, "--force"),
        (("import", "all.age"), 2, "--identity"),
    ]:
        assert chattrail(*args, code=code).stderr.splitlines()[-1].count(flag) == 1
    assert (project / "mine.md").read_text() == "My notes\n"
