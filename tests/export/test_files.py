import json
import os
import re
import subprocess
import sys
import unicodedata
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chattrail import ChattrailError
from chattrail._export.folder import file_names
from chattrail.types import OverwriteError
from tests.support.cursor import START, edit, user

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX limits, modes or symlinks")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new" / "exports"


@pytest.fixture
def export(history, out):
    def run(target=out, **options):
        history.sync()
        return history.export(target, **options)

    return run


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".chattrail.json")


def stamps(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def touched(before, folder):
    return sorted(name for name, stamp in stamps(folder).items() if before.get(name) != stamp)


def test_chats_with_one_title_keep_their_own_files_as_more_arrive(cursor, export, out):
    ids = [f"00000000-0000-4000-8000-00000000000{n}" for n in range(3)]
    for id in ids[:2]:
        cursor.add_chat("Fix login", f"last words of {id}", id=id, at=START)
    first = {path.name: path.read_bytes() for path in export().files}

    cursor.add_chat("Fix login", "a newcomer", id=ids[2], at=START + 1)
    second = {path.name: path.read_bytes() for path in export().files}

    assert (len(first), len(second)) == (2, 3)
    assert first.items() < second.items()


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Fix the rider's login", "fix-the-riders-login"),
        ("修复登录 Ошибка हिन्दी", "修复登录-ошибка-हिन्दी"),
        ("Cafe\u0301", "café"),
        ('../CON: a\\b "c"?. ', "con-a-b-c"),
        ("🎉", "chat"),
        ("several words " * 9, "several-words-" * 3 + "several-words"),
    ],
)
def test_a_file_name_reads_like_the_title(cursor, export, title, slug):
    cursor.add_chat(title, "hi", id="c4ca4238-a0b9-4382-8dcc-509a6f75849b")

    assert [path.name for path in export().files] == [f"2026-10-01-{slug}-c4ca4238.md"]


@given(title=st.text() | st.text("한𠮷ǅİ ", min_size=80), id=st.text(min_size=1))
def test_a_file_name_is_legal_everywhere(title, id):
    chat = type("Chat", (), {"title": title, "id": id, "created_at": None})

    for name in file_names(chat, "jsonl"):
        assert re.fullmatch(r'[^\x00-\x20<>:"/\\|?*.]+-[0-9a-z]+\.jsonl', name)
        assert len(name.encode()) <= 255
        assert len(unicodedata.normalize("NFD", name)) <= 255


@pytest.mark.parametrize("format", ["md", "html", "json"])
def test_exporting_again_touches_only_what_changed(cursor, export, out, format):
    cursor.add_chat("Cart", "one", id="c1")
    cursor.add_chat("Login", "two", id="c2")
    export(format=format)
    before = stamps(out)

    assert export(format=format).written == 0
    assert touched(before, out) == []

    cursor.append("c1", "more")
    assert export(format=format).written == 1
    index = [] if format == "json" else [f"index.{format}"]
    assert touched(before, out) == [".chattrail.json", f"2026-10-01-cart-c1.{format}", *index]


@pytest.mark.parametrize("format", ["md", "html"])
def test_the_index_links_to_every_chat_exported_so_far(cursor, export, out, format):
    cursor.add_chat("Café | [x]", "one", id="c1")
    cursor.add_chat("Login", "two", id="c2")
    export(format=format, ids=["c1"])

    index = export(format=format, ids=["c2"]).index.read_text("utf-8")

    links = re.findall(rf'[("](2026-[^")]+\.{format})', index)
    assert list(map(unquote, links)) == [
        f"2026-10-01-login-c2.{format}",
        f"2026-10-01-café-x-c1.{format}",
    ]


def test_a_renamed_chat_leaves_no_duplicate(cursor, export, out):
    cursor.add_chat("Old name", "hi", id="c1")
    export()

    cursor.rename("c1", "New name")
    export()

    assert names(out) == ["2026-10-01-new-name-c1.md", "index.md"]
    assert "Old name" not in (out / "index.md").read_text("utf-8")


@pytest.mark.parametrize("renamed", [False, True])
def test_an_edited_file_stays_until_forced(cursor, export, out, renamed):
    cursor.add_chat("Cart", "hi", id="c1")
    (file,) = export().files
    file.write_text("my notes")
    cursor.append("c1", "more")
    if renamed:
        cursor.rename("c1", "Basket")

    result = export()

    assert (result.files, result.skipped) == ((), (file,))
    assert names(out) == [file.name, "index.md"]
    assert file.read_text() == "my notes"

    (forced,) = export(force=True).files
    assert names(out) == [forced.name, "index.md"]
    assert "more" in forced.read_text("utf-8")


def test_files_that_we_did_not_write_are_left_alone(cursor, export, out):
    cursor.add_chat("Cart", "hi", id="c1")
    cursor.add_chat("Login", "hi", id="c2")
    out.mkdir(parents=True)
    foreign = (out / "2026-10-01-cart-c1.md", out / "index.md")
    for path in foreign:
        path.write_text("mine")

    result = export()

    assert result.skipped == foreign
    assert [path.name for path in result.files] == ["2026-10-01-login-c2.md"]
    assert [path.read_text() for path in foreign] == ["mine", "mine"]


def test_line_ends_that_git_changed_are_no_edit(cursor, export):
    cursor.add_chat("Cart", "hi", id="c1")
    (file,) = export().files
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    cursor.append("c1", "more")

    assert export().skipped == ()
    assert "more" in file.read_text("utf-8")


@pytest.mark.parametrize("damage", ["<<<<<<< HEAD", "[]", '{"files": {"index.md": 3}}'])
def test_a_damaged_manifest_is_rebuilt_from_the_files_that_match(cursor, export, out, damage):
    cursor.add_chat("Cart", "hi", id="c1")
    export()
    manifest = out / ".chattrail.json"
    sound = manifest.read_bytes()
    manifest.write_text(damage)

    assert export().skipped == ()
    assert manifest.read_bytes() == sound


def test_a_manifest_cannot_claim_a_file_outside_its_folder(cursor, export, out):
    cursor.add_chat("Cart", "hi", id="c1")
    (file,) = export().files
    outside = file.rename(out.parent / "notes.md")
    manifest = out / ".chattrail.json"
    manifest.write_text(manifest.read_text().replace(file.name, "../notes.md"))

    export(force=True)

    assert outside.exists()


@posix_only
def test_a_link_in_the_folder_is_not_written_through(cursor, export, out, tmp_path):
    cursor.add_chat("Cart", "hi", id="c1")
    out.mkdir(parents=True)
    (target := tmp_path / "precious").write_text("mine")
    (out / "index.md").symlink_to(target)

    assert export().skipped == (out / "index.md",)
    export(force=True)
    assert target.read_text() == "mine"


def test_one_file_takes_all_chats_and_is_guarded_too(cursor, export, out):
    cursor.add_chat("Cart", "hi", id="c1")
    file = out / "all.json"
    export(file, format="json")
    before = stamps(out)
    assert export(file, format="json").written == 0
    assert stamps(out) == before

    cursor.add_chat("Login", "hi", id="c2")
    export(file, format="json")
    assert [chat["id"] for chat in json.loads(file.read_bytes())["conversations"]] == ["c2", "c1"]

    file.write_text("mine")
    with pytest.raises(OverwriteError, match=r"all\.json is not our export, or was edited since$"):
        export(file, format="json")
    assert [(path, path.read_text()) for path in out.iterdir()] == [(file, "mine")]
    assert export(file, format="json", force=True).written == 1


def test_a_files_name_chooses_the_format(cursor, export, out):
    cursor.add_chat("Cart", "hi", id="c1")

    export(out / "all.JSON")

    assert json.loads((out / "all.JSON").read_bytes())["conversations"][0]["title"] == "Cart"


def test_a_file_is_ours_whether_a_folder_or_a_single_export_wrote_it(cursor, export):
    cursor.add_chat("Cart", "hi", id="c1")
    (file,) = export().files

    cursor.append("c1", "more")
    assert export(file).written == 1
    cursor.append("c1", "still more")
    assert export().skipped == ()
    assert "still more" in file.read_text("utf-8")


def test_links_work_from_a_folder_inside_the_project(cursor, export, tmp_path):
    project = tmp_path / "shop"
    changed = edit(project / "src/my cart.py", "a\n", "b\n")
    cursor.add_chat("Cart", user("hi"), changed, workspace=str(project))

    (inside,) = export(project / "docs/chats").files
    (outside,) = export().files

    assert "[`src/my cart.py`](../../src/my%20cart.py)" in inside.read_text("utf-8")
    assert "[`src/my cart.py`](src/my%20cart.py)" in outside.read_text("utf-8")


@pytest.mark.parametrize(("id", "reason"), [("nope", "No chat has the id"), ("c", "ambiguous")])
def test_a_bad_id_writes_nothing(cursor, export, out, id, reason):
    cursor.add_chat("Cart", "hi", id="c1")
    cursor.add_chat("Login", "hi", id="c2")

    with pytest.raises(ChattrailError, match=reason):
        export(ids=["c1", id])
    assert not out.exists()


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("taken", "taken: it is a file, not a folder"),
        ("taken/below", "Cannot write to .*below"),
        ("n" * 300, "Cannot write to "),
        ("all.json", r"Cannot write the md format to all\.json\. Use a \.md name"),
    ],
)
def test_a_target_that_cannot_be_written_is_named(cursor, export, tmp_path, target, reason):
    cursor.add_chat("Cart", "hi")
    (tmp_path / "taken").write_text("mine")

    with pytest.raises(ChattrailError, match=reason):
        export(tmp_path / target, format="md")


@posix_only
@pytest.mark.parametrize("target", ["", "all.md"])
def test_running_out_of_room_leaves_the_last_export_whole(cursor, history, export, out, target):
    cursor.add_chat("Cart", "hi", id="c1")
    export(out / target)
    before = {path: path.read_bytes() for path in out.iterdir()}
    cursor.append("c1", "word " * 200_000)
    history.sync()
    script = (
        "import resource, sys, chattrail\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))\n"
        "try: chattrail.History().export(sys.argv[1])\n"
        "except chattrail.ChattrailError as error: print(error)"
    )

    command = [sys.executable, "-c", script, out / target]
    printed = subprocess.check_output(command, env=cursor.env, text=True)

    assert re.fullmatch(r"Cannot write to .*\.md: File too large\n", printed)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_stream_is_explained(cursor, export):
    cursor.add_chat("Cart", "hi")

    with open("/dev/full", "wb", 0) as full, pytest.raises(ChattrailError, match="No space left"):
        export(full)


def test_auto_export_follows_one_project_once_the_user_turns_it_on(cursor, history, tmp_path):
    (project := tmp_path / "shop").mkdir()
    out = project / "chats"
    setting = f"[auto_export]\n'{project}' = 'chats'\n"
    (project / "settings.toml").write_text(setting, encoding="utf-8")
    cursor.add_chat("Cart", "hi", id="c1", workspace=str(project))
    cursor.add_chat("Login", "hi", id="c2", workspace=str(project))
    cursor.add_chat("Feed", "hi", id="c3", workspace="/w/blog")
    history.sync()
    assert not out.exists()

    cursor.machine.settings_path.parent.mkdir(parents=True, exist_ok=True)
    cursor.machine.settings_path.write_text(setting, encoding="utf-8")
    history.sync()
    assert names(out) == ["2026-10-01-cart-c1.md", "2026-10-01-login-c2.md", "index.md"]

    before = stamps(out)
    cursor.append("c1", "DB_PASSWORD=hunter2")
    history.sync()
    assert touched(before, out) == [".chattrail.json", "2026-10-01-cart-c1.md", "index.md"]
    assert "DB_PASSWORD=[REDACTED]" in (out / "2026-10-01-cart-c1.md").read_text("utf-8")

    (out / "2026-10-01-login-c2.md").unlink()
    history.sync()
    assert (out / "2026-10-01-login-c2.md").exists()


def test_a_large_export_equals_one_in_small_parts(cursor, history, tmp_path):
    with cursor.transaction():
        said = ("postgres://app:Zq8vT2mKp4Lx@db/shop", "- an answer\n" * 200) * 10
        ids = [cursor.add_chat(f"Chat {number}", *said) for number in range(150)]
    history.sync()
    whole = history.export(tmp_path / "whole", ids=ids)
    halves = [history.export(tmp_path / "parts", ids=some) for some in (ids[:75], ids[75:])]

    assert whole.masked == sum(half.masked for half in halves) == 1500
    assert [(file.name, file.read_bytes()) for file in whole.files] == [
        (file.name, file.read_bytes()) for half in halves for file in half.files
    ]
