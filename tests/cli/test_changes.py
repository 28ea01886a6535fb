"""The commands that write."""

import json
import re
import subprocess
import sys

import pytest

from tests.cli.conftest import Chattrail
from tests.support.agents import install_other_agents
from tests.support.cursor import FakeCursor, read, user


@pytest.fixture(autouse=True)
def chats(cursor):
    cursor.add_chat("Cart", "total the cart", "ok", id="c1")
    cursor.add_chat("Feed", "fix the feed", "ok", id="c2", workspace="/w/blog")


def test_sync_counts_and_tells_of_the_copy_once(chattrail, cursor):
    first, second = chattrail("sync", "--json"), chattrail("sync")
    assert json.loads(first.stdout) == {"added": 2, "updated": 0, "problems": 0}
    assert f"local copy of your chats in {cursor.machine.data_dir}" in first.stderr
    assert (second.stdout, second.stderr) == ("Nothing new.\n", "")
    cursor.add_chat("Late", "hello")
    assert len(chattrail.json("list", "--no-sync")) == 2


def test_an_idle_sync_imports_nothing_slow(chattrail, history):
    history.sync()
    command = [sys.executable, "-X", "importtime", "-m", "chattrail", "sync"]
    done = subprocess.run(command, env=chattrail.env, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "click" in imported
    assert not imported & {
        "cattrs",
        "rich",
        "pygls",
        "jinja2",
        "markdown_it",
        "filelock",
        "asyncio",
    }


def test_a_list_imports_nothing_that_runs_git(chattrail, history):
    history.sync()
    command = [sys.executable, "-X", "importtime", "-m", "chattrail", "list", "-w", "/w/shop"]
    done = subprocess.run(command, env=chattrail.env, capture_output=True, text=True, check=True)
    assert "chattrail._query.catalog" in done.stderr
    assert "chattrail._core.git" not in done.stderr


def test_the_log_has_times_and_warnings_but_no_chat_text(chattrail, cursor, project):
    cursor.put("composerData:broken", "{not json")
    done = chattrail("search", "cart", "--json", "--verbose", "--log-file", "run.log")
    log = (project / "run.log").read_text(encoding="utf-8")
    assert json.loads(done.stdout)[0]["id"] == "c1"
    assert all(re.match(r"\[[-0-9]{10}T[:0-9]{8}Z\] [A-Z]+ ", line) for line in log.splitlines())
    assert log.splitlines()[0] in done.stderr
    assert re.search("WARNING .*composerData:broken", log)
    assert len(re.findall("composerData:broken", done.stderr)) == 1
    assert "total" not in log + done.stderr


def test_other_agents_are_offered_once(chattrail, cursor):
    install_other_agents(cursor)
    assert "other_agents = true" in chattrail("list").stderr
    assert chattrail("list").stderr == ""


def test_a_moved_folder_gets_a_hint_that_works(chattrail, cursor, project):
    old, names = project.with_name("old-shop"), ("cart.py", "till.py", "stock.py")
    for name in names:
        (project / name).write_text("pass\n")
    cursor.add_chat("Moved", user("look"), *(read(old / name) for name in names), workspace=old)
    hinted = chattrail("list", "-w", ".")
    assert re.search(r"chattrail link .*old-shop\S* .*shop", hinted.stderr)
    assert "This project has no chats" in hinted.stderr
    assert "1 chat" in chattrail("link", old, ".").stdout
    linked = chattrail("list", "-w", ".")
    assert ("Moved" in linked.stdout, linked.stderr) == (True, "")


def test_export_keeps_an_edited_file_unless_forced(chattrail, project):
    (file,) = chattrail.json("export", "--search", "feed")["files"]
    file = project / file
    assert file.parent == project / "exports"
    file.write_text("my notes")
    assert "--force" in chattrail.error("export", code=1)
    assert file.read_text() == "my notes"
    assert chattrail("export", "--force").stdout.startswith("Exported 2 chats to exports/")
    assert file.read_text(encoding="utf-8").startswith("# Feed\n")


def test_export_takes_its_format_from_the_file_name(chattrail, project):
    chattrail("export", "-w", "/w/blog", "--out", "all.jsonl")
    lines = (project / "all.jsonl").read_text().splitlines()
    assert [json.loads(line)["content"] for line in lines] == ["fix the feed", "ok"]


def test_merge_warns_of_a_bad_line_and_spares_its_input(chattrail, project):
    line = json.dumps({"timestamp": "2026-10-01T09:00:30Z", "actor": "user", "content": "between"})
    (project / "bot.jsonl").write_text(f"{line}\n{{oops\n")
    done = chattrail("merge", "bot.jsonl", "--out", "out/all.jsonl")
    merged = (project / "out/all.jsonl").read_text().splitlines()
    contents = [json.loads(line)["content"] for line in merged]
    assert contents == ["total the cart", "ok", "between", "fix the feed", "ok"]
    assert re.search(r"warning: .*bot.jsonl.*\b2\b", done.stderr)
    assert "one of the logs" in chattrail.error("merge", "bot.jsonl", "-o", "./bot.jsonl", code=2)
    alone = chattrail("merge", "bot.jsonl", "--cursor-dir", project / "out")
    assert json.loads(alone.stdout)["content"] == "between"


def test_forget_needs_a_yes(chattrail, history):
    assert "--yes" in chattrail.error("forget", "c1", code=2)
    assert chattrail("forget", "c1", "--yes").stdout == "Forgot 1 chat.\n"
    assert [chat.id for chat in history.chats().chats] == ["c2"]


def test_forget_asks_on_a_terminal(chattrail, history):
    assert "c1  Cart" in chattrail.on_terminal("forget", "c1", typed="n\n")
    assert history.chats().total == 2
    chattrail.on_terminal("forget", "c1", typed="y\n")
    assert history.chats().total == 1


def test_an_encrypted_backup_moves_to_another_machine(chattrail, project, tmp_path):
    identity = pytest.importorskip("pyrage").x25519.Identity.generate()
    (project / "key.txt").write_text(f"{identity}\n")
    assert "2 chats" in chattrail("backup", "all.age", "--encrypt-to", identity.to_public()).stdout
    other = Chattrail(FakeCursor(tmp_path / "other"), project)
    counts = other.json("import", "all.age", "--identity", "key.txt", "--map", "/w/blog", ".")
    assert counts == {"added": 2, "updated": 0, "problems": 0}
    assert [chat["id"] for chat in other.json("list", "-w", ".")] == ["c2"]


def test_import_names_every_file_that_it_skipped(chattrail, project):
    for number in range(7):
        (project / f"notes{number}.md").write_text("# Shopping list", encoding="utf-8")
    chattrail("export", "c1", "-o", "chat.json")

    done = chattrail("import", ".")

    assert len(re.findall(r"notes\d\.md: skipped", done.stderr)) == 7
    assert "chattrail info" not in done.stdout + done.stderr
