"""The demo shows each thing that it is there to show."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from chattrail import Filter, History
from chattrail._core.machine import Machine
from tests.packaging.checkout import ROOT
from tests.support.cursor import FakeCursor

SCRIPT = [sys.executable, ROOT / "scripts" / "demo.py"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return json.loads(subprocess.check_output([*SCRIPT, tmp_path_factory.mktemp("demo")]))


@pytest.fixture(scope="module")
def project(demo):
    return Path(demo["project"])


@pytest.fixture(scope="module")
def history(demo):
    history = History(_machine=Machine(Path(demo["env"]["HOME"]), demo["env"]))
    history.sync()
    return history


def chat_titled(history, start):
    (chat,) = (chat for chat in history.chats().chats if chat.title.startswith(start))
    return chat.id


def test_holds_recent_chats_of_two_projects(history, project):
    own = history.chats(Filter(workspaces=project)).chats
    hours = [(Machine.current().now() - chat.updated_at) / 3_600_000 for chat in own]

    assert (len(own), history.chats().total) == (8, 10)
    assert [chat.title for chat in own if chat.archived] == ["Postgres or SQLite for ride history?"]
    assert 0 < min(hours) < 1
    assert max(hours) < 14 * 24
    assert not history.info().problems


def test_search_that_its_readme_suggests_finds_a_chat(history, project):
    (query,) = re.findall("type `(.+)`", (project / "README.md").read_text())

    assert history.search(query).hits[0].chat.id == chat_titled(history, "Riders get signed out")


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("rounding bug", "Fix fares"),
        ("why did we pick sqlite for storage", "Postgres or SQLite"),
        ("TypeError: a bytes-like object is required, not 'str'", "Replace the nightly"),
    ],
)
def test_loose_searches_that_its_readme_suggests_find_their_chat(history, project, query, title):
    assert f"`{query}`" in (project / "README.md").read_text()
    # In the project, as the editor searches.
    found = history.search(query, Filter(workspaces=project), match="best")
    assert found.hits[0].chat.id == chat_titled(history, title)


def test_a_question_in_other_words_than_the_chat_s_finds_it(history, project):
    where = Filter(workspaces=project)
    found = history.search("why did we choose the database", where, match="best")
    assert found.hits[0].chat.id == chat_titled(history, "Postgres or SQLite")


def test_one_chat_is_unfinished_with_a_question_a_plan_and_open_todos(history):
    (recap,) = (recap for recap in history.recap(limit=None) if recap.chat.unfinished)
    kinds = [message.kind for message in history.messages(recap.chat.id) if message.kind]

    assert recap.chat.id == chat_titled(history, "Cap a day")
    assert (kinds, len(recap.todos)) == (["question", "answer", "plan"], 2)


def test_has_a_fork_whose_copied_turn_is_found_once(history):
    feed = chat_titled(history, "Add an RSS feed")

    assert history.summary(chat_titled(history, "Show a reading time")).forked_from == feed
    assert [hit.chat.id for hit in history.search("RSS").hits] == [feed]


def test_the_deleted_file_can_be_restored(history, tmp_path):
    history.restore(chat_titled(history, "Replace the nightly"), out=tmp_path)

    assert "def export_rides" in (tmp_path / "spoke/csv_export.py").read_text()


def test_the_second_project_has_a_saved_chat_to_import(project, tmp_path):
    elsewhere = History(_machine=FakeCursor(tmp_path).machine)

    assert elsewhere.import_(project.with_name("field-notes")).added == 1


def test_chats_wrote_todays_code_under_its_old_name_too(history, project):
    lines = (project / "spoke/fares.py").read_text().splitlines()
    authors = {
        lines[number - 1]: blamed.id
        for blamed in history.blame(project / "spoke/fares.py").ranges
        for number in range(blamed.start, blamed.end + 1)
    }

    assert authors["UNLOCK_CENTS = 100"] == chat_titled(history, "Fix fares")
    assert authors["DAY_PASS_CENTS = 1200"] == chat_titled(history, "Cap a day")
    assert "The town council sets these prices every January." not in authors


def test_files_lead_to_a_renamed_and_a_deleted_file(history):
    files = history.files(chat_titled(history, "Fix fares"))

    assert {Path(file.path).name: file.exists for file in files} == {
        "fares.py": True,
        "csv_export.py": False,
        "test_fares.py": True,
    }


def test_has_a_rejected_edit_an_image_and_a_subagent(history):
    messages = [m for chat in history.chats().chats for m in history.messages(chat.id)]
    (image,) = (image for message in messages for image in message.images)

    assert [edit.status for m in messages for edit in m.edits].count("rejected") == 1
    assert Path(image.path).read_bytes().startswith(b"\x89PNG")
    assert history.search("mutex").hits[0].chat.id == chat_titled(history, "Riders get signed out")


def test_never_builds_over_a_folder_in_use(tmp_path):
    (tmp_path / "mine.txt").touch()

    done = subprocess.run([*SCRIPT, tmp_path], capture_output=True, text=True)

    assert done.returncode == 2
    assert "not an empty folder" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
