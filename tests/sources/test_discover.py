"""Finding the stores on each system, and under the paths that a user names."""

import os
import sqlite3
from contextlib import closing

import pytest

from chattrail._core.machine import Machine
from chattrail._sources.discover import discover, stamp

DB = "User/globalStorage/state.vscdb"
POSIX = pytest.mark.skipif(os.name == "nt", reason="describes a POSIX machine")


@pytest.fixture
def make(tmp_path):
    """Create files, and folders where a name ends in a slash."""

    def make(*names):
        for name in names:
            path = tmp_path / name
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            path.touch()

    return make


@pytest.fixture
def found(tmp_path):
    def found(platform="linux", env=None, **where):
        env = {name: value.format(tmp_path) for name, value in (env or {}).items()}
        machine = Machine(tmp_path / "home", env, platform, mounts=tmp_path / "mnt")
        stores = discover(machine, **where).stores
        return [(store.kind, store.path.relative_to(tmp_path).as_posix()) for store in stores]

    return found


def database(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"CREATE TABLE {table} (key, value)")


@pytest.mark.parametrize(
    ("platform", "env", "folder"),
    [
        ("darwin", {}, "home/Library/Application Support/Cursor"),
        ("win32", {"APPDATA": "{}/roaming"}, "roaming/Cursor"),
        ("win32", {}, "home/AppData/Roaming/Cursor"),
        ("linux", {}, "home/.config/Cursor"),
        ("linux", {"XDG_CONFIG_HOME": ""}, "home/.config/Cursor Nightly"),
        ("linux", {"XDG_CONFIG_HOME": "{}/xdg"}, "xdg/Cursor"),
        ("linux", {"VSCODE_APPDATA": "{}/apps"}, "apps/Cursor"),
        ("linux", {}, "home/.cursor-server/data"),
    ],
)
def test_user_data_on_each_system(make, found, platform, env, folder):
    make(f"{folder}/{DB}", f"{folder}/User/profiles/p1/globalStorage/state.vscdb")

    assert found(platform, env) == [("cursor-db", f"{folder}/{DB}")]


def test_every_kind_of_store_best_first(make, found):
    cursor, code = "home/.config/Cursor", "home/.config/Code/User"
    window = f"{cursor}/User/workspaceStorage/w1/state.vscdb"
    expected = [
        ("cursor-db", f"{cursor}/{DB}"),
        ("cursor-workspace-db", window),
        ("cursor-cli", "home/.cursor/chats/"),
        ("cursor-cli", "home/.cursor/acp-sessions/"),
        ("cursor-old-db", f"{cursor}/{DB}.backup"),
        ("cursor-old-db", f"{cursor}/{DB}.corrupted.17"),
        ("cursor-orphans", f"{cursor}/{DB}"),
        ("cursor-transcript", "home/.cursor/projects/w-shop/agent-transcripts/"),
        ("cursor-web-cache", f"{cursor}/WebStorage/"),
        ("copilot", f"{code}/globalStorage/emptyWindowChatSessions/"),
        ("copilot", f"{code}/workspaceStorage/w2/chatSessions/"),
        ("claude-code", "home/.claude/projects/-w-shop/"),
        ("codex", "home/.codex/sessions/"),
        ("codex", "home/.codex/archived_sessions/"),
        ("cursor-prompt-log", window),
        ("cursor-tracking-db", "home/.cursor/ai-tracking/ai-code-tracking.db"),
        ("cursor-rules", "home/.cursor/projects/w-shop/rules/"),
        ("cursor-agent-host", f"{cursor}/User/globalStorage/anysphere.cursor-agent-host/sessions/"),
    ]
    make(*(path for _, path in expected), f"{cursor}/{DB}.corrupted.17-wal")
    make(f"{code}/globalStorage/state.vscdb")
    expected = [(kind, path.rstrip("/")) for kind, path in expected]
    deep_only = ("cursor-old-db", "cursor-orphans", "cursor-web-cache")

    assert found(deep=True) == expected
    assert found() == [store for store in expected if store[0] not in deep_only]


@pytest.mark.parametrize(
    ("variable", "kind", "folder"),
    [
        ("CURSOR_DATA_DIR", "cursor-cli", "chats"),
        ("CURSOR_CONFIG_DIR", "cursor-cli", "chats"),
        ("XDG_CONFIG_HOME", "cursor-cli", "cursor/chats"),
        ("CLAUDE_CONFIG_DIR", "claude-code", "projects/p"),
        ("CODEX_HOME", "codex", "sessions"),
    ],
)
def test_variables_that_move_an_agents_folder(make, found, variable, kind, folder):
    make(f"moved/{folder}/")

    assert found(env={variable: "{}/moved"}) == [(kind, f"moved/{folder}")]


@pytest.mark.parametrize("given", ["copy", "copy/User", "copy/User/globalStorage", f"copy/{DB}"])
def test_named_path_is_read_alone(make, found, tmp_path, given):
    make(f"copy/{DB}", f"home/.config/Cursor/{DB}", "home/.cursor/chats/")

    stores = found(only=[tmp_path / given, tmp_path / given])

    assert stores[0] == ("cursor-db", f"copy/{DB}")
    assert {path for _, path in stores} == {f"copy/{DB}"}


def test_named_files_and_folders_are_known_by_their_shape(make, found, tmp_path):
    database(tmp_path / "a.db", "blobs")
    database(tmp_path / "b.db", "ai_code_hashes")
    make("window/state.vscdb", "window/workspace.json", "dot/projects/p/agent-transcripts/")

    stores = found(only=[tmp_path / name for name in ("a.db", "b.db", "window", "dot", "nothing")])

    assert dict(stores) == {
        "cursor-cli": "a.db",
        "cursor-tracking-db": "b.db",
        "cursor-workspace-db": "window/state.vscdb",
        "cursor-prompt-log": "window/state.vscdb",
        "cursor-transcript": "dot/projects/p/agent-transcripts",
    }


@pytest.mark.parametrize("portable", [False, True])
@pytest.mark.parametrize(
    ("table", "kind"), [("cursorDiskKV", "cursor-db"), ("ItemTable", "copilot")]
)
def test_editors_own_folder_is_cursors_only_if_it_looks_so(
    make, found, tmp_path, table, kind, portable
):
    database(tmp_path / "app/user-data" / DB, table)
    make("app/user-data/User/globalStorage/emptyWindowChatSessions/")
    own = tmp_path / "app/user-data/User/globalStorage/chattrail.chattrail"

    stores = found(env={"VSCODE_PORTABLE": "{}/app"}) if portable else found(also=[own])

    assert [kind for kind, _ in stores] == [kind]


@POSIX
def test_folder_behind_two_paths_is_one_store(make, found, tmp_path):
    make(f"home/.config/Cursor/{DB}")
    (tmp_path / "link").symlink_to(tmp_path / "home/.config")

    assert len(found(also=[tmp_path / "link/Cursor/User"])) == 1


@POSIX
@pytest.mark.parametrize(
    "env",
    [
        {"USERPROFILE": "C:\\Users\\dev"},
        {"USERPROFILE": "{}/mnt/c/Users/dev"},
        {"PATH": "/usr/bin:{}/mnt/c/Users/dev/AppData/Local/Microsoft/WindowsApps/"},
        {"USER": "other"},
    ],
)
def test_from_wsl_only_the_current_windows_user_is_read(make, found, tmp_path, env):
    for name in ("dev", "other"):
        make(
            f"mnt/c/Users/{name}/AppData/Roaming/Cursor/{DB}", f"mnt/c/Users/{name}/.cursor/chats/"
        )
    env = env | {"WSL_DISTRO_NAME": "Debian"}
    if "USER" in env:
        make("mnt/c/Windows/System32/cmd.exe")
        answer = tmp_path / "answer"
        answer.write_bytes("C:\\Users\\dev\r\n".encode("utf-16-le"))
        (tmp_path / "mnt/c/Windows/System32/cmd.exe").write_text(f"#!/bin/sh\ncat '{answer}'")
        (tmp_path / "mnt/c/Windows/System32/cmd.exe").chmod(0o755)

    assert found(env=env) == [
        ("cursor-db", f"mnt/c/Users/dev/AppData/Roaming/Cursor/{DB}"),
        ("cursor-cli", "mnt/c/Users/dev/.cursor/chats"),
    ]


@POSIX
def test_windows_user_is_never_guessed(make, found):
    make(f"mnt/c/Users/dev/AppData/Roaming/Cursor/{DB}")

    assert found(env={"WSL_DISTRO_NAME": "Debian", "USER": "dev"}) == []


def test_without_data_we_can_say_where_we_looked(cursor):
    nothing = discover(cursor.machine)

    assert (nothing.stores, nothing.problems) == ((), ())
    assert {cursor.user_dir.parent, cursor.home / ".cursor"} <= set(nothing.looked)


@POSIX
def test_folder_that_cannot_be_listed_is_a_problem(cursor):
    cursor.user_dir.mkdir(parents=True)
    cursor.db_path.parent.symlink_to(cursor.db_path.parent)

    (problem,) = discover(cursor.machine).problems

    assert (problem.kind, problem.path) == ("forbidden", str(cursor.db_path.parent))


def test_stamp_of_a_window_follows_its_folder(cursor):
    cursor.add_workspace("/w/shop", id="w1")
    store = discover(cursor.machine).stores[0]
    before = stamp(store)

    assert stamp(store) == before
    store.path.with_name("workspace.json").write_text('{"folder": "file:///w/another"}')
    assert stamp(store) != before
