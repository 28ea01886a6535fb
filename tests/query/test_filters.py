"""Filters choose the same chats in the API, the command line, the editor and MCP."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from chattrail import Filter
from chattrail._core.times import DAY, HOUR
from tests.lsp.client import Editor
from tests.support.archives import titles
from tests.support.cursor import START, edit, read, user
from tests.support.repository import Repository

CODE = "def total(items):\n    return round(sum(item.price for item in items), 2)\n"
ABOUT_NEW = ["Read", "Wrote"]


@pytest.fixture
def shop(cursor, tmp_path):
    """Two chats knew src/new.py as old.py. A later one knows another file of the old name."""
    repository = Repository(tmp_path.resolve() / "shop")
    root = repository.root
    old = repository.write("src/old.py", CODE)
    cursor.add_chat("Wrote", user("sum"), edit(old, "", CODE), workspace=root, at=START)
    cursor.add_chat("Read", user("look"), read(old), workspace=root, at=START + HOUR)
    repository.commit(at=START + 2 * HOUR)
    repository.git("mv", "src/old.py", "src/new.py")
    repository.commit(at=START + 3 * HOUR)
    repository.write("src/old.py", "unrelated = True\n")
    cursor.add_chat("Later", user("look"), read(old), workspace=root, at=START + 4 * HOUR)
    return root


def test_the_api_follows_a_rename(history, shop):
    history.sync()
    for file in (shop / "src/new.py", Path("src/new.py"), "new.py"):
        assert titles(history, shop, file=file) == ABOUT_NEW
        assert len(history.search(f'file:"{file}"', Filter(workspaces=shop)).hits) == 2
    assert titles(history, file="src/new.py") == ABOUT_NEW
    assert titles(history, shop, file="lib/new.py") == []


def test_the_command_line_follows_a_rename(cursor, shop):
    def run(*arguments):
        command = [sys.executable, "-m", "chattrail", *arguments, "--json"]
        done = subprocess.run(command, env=cursor.env, cwd=shop, capture_output=True, check=True)
        return [chat["title"] for chat in json.loads(done.stdout)]

    assert run("list", "--file", "new.py") == ABOUT_NEW
    assert run("search", "file:new.py") == ABOUT_NEW


async def test_the_editor_follows_a_rename(cursor, history, shop):
    editor = await Editor.launch(cursor)
    try:
        await editor.begin(shop, storage=cursor.home / "Code/User/globalStorage/ours")
        about = await editor.ask("rows", scope="project", file=(shop / "src/new.py").as_uri())
        typed = await editor.ask("rows", scope="project", query="file:new.py")
    finally:
        await editor.close()
    for answer in (about, typed):
        assert [history.summary(row.id).title for row in answer.rows] == ABOUT_NEW


async def test_mcp_follows_a_rename(cursor, history, shop):
    history.sync()
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "chattrail", "mcp"], env=cursor.env, cwd=shop
    )
    async with Client(server) as client:
        about = await client.call_tool("chats_about_file", {"path": "src/new.py"})
        typed = await client.call_tool("search_chats", {"query": "file:new.py"})
    for answer, key in ((about, "chats"), (typed, "hits")):
        assert [chat["title"] for chat in json.loads(answer.content[0].text)[key]] == ABOUT_NEW


def test_a_windows_file_is_found_in_any_case(cursor, history):
    windows = "file:///c%3A/src/shop"
    cursor.add_chat("Absolute", user("a"), read(r"C:\src\shop\Web\Cart.cs"), workspace=windows)
    cursor.add_chat("Relative", user("a"), read("Web/Cart.cs"), workspace=windows)
    cursor.add_chat("Linux", user("a"), read("/w/shop/Web/Cart.cs"))
    history.sync()
    for file in ("cart.cs", "web/cart.cs", r"WEB\cart.CS", r"c:\SRC\shop\web\cart.cs"):
        assert sorted(titles(history, file=file)) == ["Absolute", "Relative"]
    assert len(titles(history, file="Web/Cart.cs")) == 3


def test_part_of_a_path_is_found_in_any_case_and_alphabet(cursor, history):
    cursor.add_chat("German", user("a"), read("/w/shop/Übersicht.py"))
    cursor.add_chat("Route", user("a"), read("/w/shop/app/[id]/Корзина.tsx"))
    history.sync()

    def search(query):
        return [hit.chat.title for hit in history.search(query).hits]

    assert search("file:übersicht") == search("file:ÜBERSICHT.PY") == ["German"]
    assert search("file:[ID]/корзина") == ["Route"]
    assert search("file:?bersicht") == search("file:[a-z]") == []


def test_times_may_be_dates_and_datetimes(cursor, history):
    for days, title in enumerate(("First", "Second", "Third")):
        cursor.add_chat(title, user("a"), at=START + days * DAY)
    history.sync()
    second = datetime.fromtimestamp((START + DAY) / 1000, UTC)
    local = second.astimezone().replace(tzinfo=None)

    for moment in (second, local):
        assert titles(history, since=moment) == ["Third", "Second"]
        assert titles(history, until=moment - timedelta(seconds=1)) == ["First"]
    assert titles(history, since=local.date(), until=local.date()) == ["Second"]
