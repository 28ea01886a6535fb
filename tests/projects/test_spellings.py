"""A folder or file is the same in either Unicode form and, on macOS, in any letter case."""

import hashlib
import json
import sys
import unicodedata

import pytest

from tests.support import agents
from tests.support.archives import archive_path, found, holds_trace, titles, write_settings
from tests.support.cursor import edit, user

CODE = "def total(cart):\n    prices = [item.price for item in cart]\n    return sum(prices)\n"


def decomposed(text):
    return unicodedata.normalize("NFD", text)


SPELLINGS = pytest.mark.parametrize(
    ("stored", "given"),
    [
        ("/w/Café", decomposed("/w/Café")),
        (decomposed("/w/Café"), "/w/Café"),
        (decomposed("/Users/ann/Café"), "/Users/Ann/CAFÉ"),
    ],
)


def add_by_name_slug_and_hash(cursor, folder):
    cursor.add_workspace(folder)
    cursor.add_chat("Named", "zanzibar", "answer", workspace=folder)
    cursor.add_transcript("zanzibar by slug", "answer", workspace=folder)
    store = cursor.home / ".cursor/chats" / hashlib.md5(folder.encode()).hexdigest() / "a/store.db"
    prompt = {"role": "user", "content": "<user_query>zanzibar by hash</user_query>"}
    agents.write_cli_chat(store, [prompt])


@SPELLINGS
def test_a_project_has_its_chats_however_it_is_spelled(cursor, history, stored, given):
    add_by_name_slug_and_hash(cursor, stored)
    history.sync()
    assert sorted(titles(history, given)) == ["Named", "zanzibar by hash", "zanzibar by slug"]


@SPELLINGS
def test_an_excluded_folder_leaves_no_trace(cursor, history, stored, given):
    add_by_name_slug_and_hash(cursor, stored)
    cursor.add_transcript("zanzibar below", "answer", workspace=f"{stored}/api")
    cursor.add_chat("Other", "ask", "answer")
    write_settings(cursor, f"exclude = {json.dumps([given])}")
    history.sync()

    assert titles(history) == ["Other"]
    assert not holds_trace(archive_path(cursor).parent, "zanzibar")


@SPELLINGS
def test_a_link_takes_any_spelling(cursor, history, stored, given, tmp_path):
    cursor.add_chat("Moved", "ask", "answer", workspace=stored)
    history.sync()
    history.link(given, tmp_path)
    assert titles(history, tmp_path) == ["Moved"]


def test_filters_and_blame_find_a_file_in_the_other_form(cursor, history, tmp_path):
    file = tmp_path / "Café/menú.py"
    file.parent.mkdir()
    file.write_text(CODE)
    stored = decomposed(str(file))
    chat = cursor.add_chat(
        "Menu", user("write it"), edit(stored, "", CODE), workspace=decomposed(str(file.parent))
    )
    history.sync()

    assert titles(history, file=file) == titles(history, file="menú.py") == ["Menu"]
    assert found(history, "file:MENÚ") == ["Menu"]
    assert {one.id for one in history.blame(file, workspaces=[file.parent]).ranges} == {chat}


@pytest.mark.skipif(sys.platform == "darwin", reason="Every local path ignores case there")
def test_case_tells_linux_folders_apart(cursor, history):
    cursor.add_chat("Upper", "ask", "answer", workspace="/home/ann/Shop")
    history.sync()
    assert titles(history, "/home/ann/shop") == []
