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
