"""Every chat is in the right project, or in none."""

import json
import os
import sys

import pytest
from attrs import evolve

from chattrail import ChattrailError, Filter, History
from tests.support.archives import titles
from tests.support.cursor import edit, read, reply, user

SSH_AS_HEX = json.dumps({"hostName": "box"}).encode().hex()


def unplaced(cursor, title, *messages, **fields):
    return cursor.add_chat(title, *(messages or ("ask", "answer")), workspace=None, **fields)


def listing(*ids):
    return {"composer.composerData": {"allComposers": [{"composerId": id_} for id_ in ids]}}


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("/w/shop", "/w/shop/"),
        ("/w/my shop+1", "file:///w/my%20shop+1"),
        ("file:///c%3A/Src/Caf%C3%A9", "C:\\src\\café"),
        ("file://wsl.localhost/Debian/srv/api", "vscode-remote://wsl%2Bdebian/srv/api"),
        ("vscode-remote://wsl%2BDebian/srv/api", "\\\\wsl$\\Debian\\srv\\api"),
        ("vscode-remote://tunnel%2Bbox/srv/api", "vscode-remote://tunnel+box/srv/api"),
        (f"vscode-remote://ssh-remote%2B{SSH_AS_HEX}/srv", "vscode-remote://ssh-remote%2Bbox/srv"),
        ("file://nas/Share/shop", "\\\\nas\\share\\shop"),
    ],
)
def test_two_spellings_are_one_folder(cursor, history, stored, asked):
    cursor.add_workspace(stored, listing(unplaced(cursor, "Here")))
    cursor.add_chat("Elsewhere", "ask", "answer", workspace="/w/blog")
    history.sync()
    assert titles(history, asked) == ["Here"]


def test_namesakes_and_hosts_stay_apart(cursor, history):
    folders = [
        "/srv/api",
        "/srv/API",
        "/srv/api-v2",
        "/old/api",
        "vscode-remote://ssh-remote%2Bone/srv/api",
        "vscode-remote://ssh-remote%2Btwo/srv/api",
        "vscode-remote://dev-container%2B2f772f61/srv/api",
    ]
    for folder in folders:
        cursor.add_chat(folder, "ask", "answer", workspace=folder)
    history.sync()
    for folder in folders:
        (chat,) = history.chats(Filter(workspaces=folder)).chats
        assert (chat.title, chat.workspaces) == (folder, (folder,))


def test_files_of_a_remote_chat_are_on_the_remote(cursor, history):
    remote = "vscode-remote://ssh-remote%2Bbox/srv/api"
    chat = cursor.add_chat("Far", user("go"), read("/srv/api/a.py"), read("b.py"), workspace=remote)
    history.sync()
    assert sorted(file.path for file in history.files(chat)) == [f"{remote}/a.py", f"{remote}/b.py"]


@pytest.mark.skipif(sys.platform == "win32", reason="WSL is Linux")
def test_inside_wsl_both_sides_names_are_understood(cursor):
    cursor.add_chat("Linux", "ask", "answer", workspace="vscode-remote://wsl%2BDebian/srv/api")
    cursor.add_chat("Other", "ask", "answer", workspace="vscode-remote://wsl%2BArch/srv/api")
    cursor.add_chat("Windows", "ask", "answer", workspace="file:///c%3A/src/shop")
    mounts = cursor.home / "mnt"
    env = {**cursor.machine.env, "WSL_DISTRO_NAME": "Debian"}
    history = History(_machine=evolve(cursor.machine, env=env, mounts=mounts))
    history.sync()
    assert (titles(history, "/srv/api"), titles(history, mounts / "c/src/shop")) == (
        ["Linux"],
        ["Windows"],
    )


def test_multi_root_chat_is_in_each_folder_and_listed_once(cursor, history, tmp_path):
    file = tmp_path / "meta/all.code-workspace"
    touch(file)
    file.write_text('{"folders": [\n// both\n{"path": "../shop"}, {"path": "../blog"},]}')
    touch(tmp_path / "blog/post.md")
    chat = unplaced(cursor, "Both", user("go"), read("post.md"), read("shop/cart.py"))
    cursor.add_workspace(file, listing(chat))
    history.sync()

    shop, blog = tmp_path / "shop", tmp_path / "blog"
    assert titles(history, shop) == titles(history, blog) == titles(history, shop, blog) == ["Both"]
    paths = {file.path for file in history.files(chat)}
    assert paths == {str(blog / "post.md"), str(shop / "cart.py")}


def test_several_storage_ids_of_one_path(cursor, history):
    cursor.add_workspace("/w/shop", listing(unplaced(cursor, "Before the re-clone")), id="a" * 32)
    cursor.add_workspace("/w/shop", listing(unplaced(cursor, "After it")), id="b" * 32)
    history.sync()
    assert titles(history, "/w/shop") == ["After it", "Before the re-clone"]


def test_list_that_cursor_drops_still_places_its_chats(cursor, history):
    cursor.add_workspace("/w/shop", listing(unplaced(cursor, "Old")))
    history.sync()
    cursor.add_workspace("/w/shop", {"composer.composerData": {"hasMigratedComposerData": True}})
    history.sync()
    assert titles(history, "/w/shop") == ["Old"]


def test_subfolders(cursor, history):
    cursor.add_chat("Root", "ask", "answer")
    cursor.add_chat("Root, on api", user("go"), edit("/w/shop/api/a.py", "", "a = 1\n"))
    cursor.add_chat("Api", "ask", "answer", workspace="/w/shop/api")
    cursor.add_chat("Web", "ask", "answer", workspace="/w/shop/web")
    history.sync()

    assert titles(history, "/w/shop") == ["Web", "Api", "Root, on api", "Root"]
    assert titles(history, "/w/shop/api") == ["Api", "Root, on api"]
    assert titles(history, "/w/shop/docs") == ["Root, on api", "Root"]
    assert titles(history, "/w/shop/api/src") == ["Api"]


def test_home_and_other_parents_are_not_their_projects(cursor, history):
    cursor.add_chat("Home", "ask", "answer", workspace=cursor.home)
    cursor.add_chat("Code", "ask", "answer", workspace=cursor.home / "code")
    touch(cursor.home / "code/fresh/.git/HEAD")
    history.sync()

    assert titles(history, cursor.home) == ["Home"]
    assert (
        titles(history, cursor.home / "notes") == titles(history, cursor.home / "code/fresh") == []
    )


def test_strongest_evidence_wins_and_is_given_as_the_reason(cursor, history):
    chat = cursor.add_chat("Shop's", user("go"), edit("/w/blog/post.md", "", "text\n"))
    cursor.add_workspace("/w/blog", listing(chat))
    history.sync()

    assert titles(history, "/w/blog") == []
    assert history.summary(chat).reason == "The chat names /w/shop as its workspace."


def test_chat_of_an_empty_window_goes_by_its_files(cursor, history):
    cursor.add_workspace("/w/shop")
    cursor.add_workspace("/w/blog")
    change = edit("/w/shop/a.py", "", "a = 1\n")
    unplaced(cursor, "Edits", user("go"), read("/w/blog/a.md"), read("/w/blog/b.md"), change)
    unplaced(cursor, "Glances", user("go"), read("/w/blog/a.md"))
    unplaced(cursor, "Studies", user("go"), read("/w/blog/a.md"), read("/w/blog/b.md"))
    unplaced(cursor, "Talks", user("go"), reply("See /w/blog/a.md and /w/blog/b.md."))
    history.sync()

    assert (titles(history, "/w/shop"), titles(history, "/w/blog")) == (["Edits"], ["Studies"])
    assert len(titles(history)) == 4


def test_folder_first_asked_about_is_matched_against_stored_clues(cursor, history):
    cursor.add_transcript("By slug", "answer", workspace="/w/my_shop.v2")
    chat = unplaced(cursor, "By file", user("go"), edit("/w/my_shop.v2/src/a.py", "", "a = 1\n"))
    history.sync()

    assert history.summary(chat).workspaces == ()
    assert sorted(titles(history, "/w/my_shop.v2")) == ["By file", "By slug"]
    assert history.summary(chat, workspaces="/w/my_shop.v2").workspaces == ("/w/my_shop.v2",)


def test_slug_of_two_folders_needs_a_file_to_decide(cursor, history):
    cursor.add_workspace("/w/my-shop")
    cursor.add_workspace("/w/my/shop")
    cursor.add_transcript("Undecided", "answer", workspace="/w/my-shop")
    cursor.add_transcript(user("Decided"), read("/w/my/shop/a.py"), workspace="/w/my-shop")
    history.sync()
    assert (titles(history, "/w/my-shop"), titles(history, "/w/my/shop")) == ([], ["Decided"])


def test_chat_of_an_unknown_folder_is_not_given_to_one_that_it_read(cursor, history):
    cursor.add_workspace("/w/shop")
    looks = user("go"), read("/w/shop/a.py"), read("/w/shop/b.py")
    cursor.add_transcript(*looks, workspace="/w/never-opened")
    history.sync()
    assert (titles(history, "/w/shop"), titles(history, "/w/never-opened")) == ([], ["go"])


def test_relative_file_counts_only_when_it_singles_out_a_project(cursor, history, tmp_path):
    for path in ("shop/src/cart.py", "shop/README.md", "blog/README.md"):
        touch(tmp_path / path)
    cursor.add_workspace(tmp_path / "shop")
    cursor.add_workspace(tmp_path / "blog")
    unplaced(cursor, "Cart", user("go", relevantFiles=["README.md", "src/cart.py"]))
    unplaced(cursor, "Readme", user("go", relevantFiles=["README.md"]))
    history.sync()
    assert (titles(history, tmp_path / "shop"), titles(history, tmp_path / "blog")) == (
        ["Cart"],
        [],
    )


def test_bare_folder_name_counts_only_when_unique(cursor, history):
    for folder in ("/w/shop", "/w/api", "/old/api"):
        cursor.add_workspace(folder)
    for name in ("shop", "api"):
        layouts = {"projectLayouts": [json.dumps({"rootPath": name})]}
        cursor.put(f"messageRequestContext:{unplaced(cursor, name)}:WARM_SUBMIT", layouts)
    history.sync()
    assert titles(history, "/w/shop", "/w/api", "/old/api") == ["shop"]


def test_folder_whose_slug_is_its_parents(cursor, history):
    cursor.add_workspace("/w/项目")
    cursor.add_transcript(user("Own file"), read("/w/项目/a.py"), workspace="/w/项目")
    cursor.add_transcript(user("Other file"), read("/w/blog/a.py"), workspace="/w/项目")
    history.sync()
    assert [chat.workspaces for chat in history.chats().chats] == [("/w/项目",)] * 2


def test_majority_of_many_files_is_not_alphabetical(cursor, history):
    cursor.add_workspace("/w/blog")
    cursor.add_workspace("/w/shop")
    paths = [f"/w/{'shop' if number % 5 else 'blog'}/{number}.py" for number in range(125)]
    chat = unplaced(cursor, "Survey", user("go"), *map(read, paths))
    history.sync()
    assert history.summary(chat).workspaces == ("/w/shop",)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_that_are_not_text_cost_only_themselves(cursor, history, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    odd.mkdir()
    (tmp_path / "shop").symlink_to(odd)
    cursor.add_chat("Fine", "ask", "answer", workspace=tmp_path / "shop")
    touch(cursor.home / ".cursor/projects" / odd.name / "agent-transcripts/c1.jsonl")

    assert [warning.reason for warning in history.sync().warnings] == [
        "its name is not valid UTF-8"
    ]
    assert titles(history, tmp_path / "shop") == ["Fine"]
    for call in (lambda: history.link("/w/a", odd), lambda: titles(history, file=odd.name)):
        with pytest.raises(ChattrailError, match="not valid UTF-8"):
            call()
