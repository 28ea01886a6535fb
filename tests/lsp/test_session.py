"""What happens while the server runs: syncs, folders, settings, notices and offers."""

import shutil

from lsprotocol import types

from tests.lsp.client import until, workspace_folder
from tests.lsp.shop import TOTAL
from tests.support.cursor import edit, user


async def test_the_first_sync_shows_progress_and_later_chats_are_noticed(cursor, start, tmp_path):
    chat = cursor.add_chat("First", "hello", "A stream", workspace=str(tmp_path))
    editor = await start(tmp_path)
    (reports,) = editor.progress_reports.values()
    await until(lambda: reports and reports[-1].kind == "end")
    assert (reports[0].kind, reports[-2].message) == ("begin", "1 of 1")

    cursor.rewrite_last(chat, "A streaming reply about marzipan")
    await editor.until("search", lambda found: found["hits"], query="marzipan")
    cursor.add_chat("Second", "hello", workspace=str(tmp_path))
    await editor.until_titles(["Second", "First"])
    assert len(editor.progress_reports) == 1


async def test_the_project_follows_the_clients_folders(cursor, start, tmp_path):
    shop, blog = tmp_path / "shop", tmp_path / "blog"
    for folder in (shop, blog, tmp_path / "other"):
        cursor.add_chat(folder.name, "hello", workspace=str(folder))
    editor = await start()

    def change(added=(), removed=()):
        event = types.WorkspaceFoldersChangeEvent(
            added=list(map(workspace_folder, added)), removed=list(map(workspace_folder, removed))
        )
        editor.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))

    assert await editor.titles() == ["other", "blog", "shop"]
    change(added=[shop, blog])
    assert await editor.titles() == ["blog", "shop"]
    change(removed=[blog])
    assert await editor.titles() == ["shop"]
    change(added=["vscode-vfs://github/some/repository"], removed=[shop])
    assert await editor.titles() == []

    change(added=[shop], removed=["vscode-vfs://github/some/repository"])
    (file,) = (await editor.run("export", out="notes/chats"))["files"]
    assert file.startswith(str(shop / "notes" / "chats"))


async def test_bad_settings_are_explained_and_the_good_ones_apply(shop, start, cursor):
    cursor.env = shop.cursor.env
    editor = await start(shop.folder, options={"hovr": True, "hover": "no", "codeLens": "off"})
    assert editor.told("ignores a setting") == [
        "Chattrail ignores a setting. hovr: no such setting (try hover, codeLens)",
        "Chattrail ignores a setting. hover: expected true or false",
    ]
    assert await editor.lenses(shop.cart.as_uri()) == []
    assert await editor.hover(shop.cart.as_uri(), 4) is not None


async def test_trouble_is_told_once_and_the_rest_is_served(cursor, start):
    cursor.add_chat("Healthy", "hello")
    storage = cursor.user_dir / "workspaceStorage" / cursor.add_workspace("/w/blog")
    (storage / "state.vscdb").write_bytes(b"not a database" * 100)
    editor = await start()
    await editor.run("sync")
    await until(lambda: editor.told("local copy"))
    assert len(editor.told(storage.name)) == 1
    assert await editor.titles() == ["Healthy"]

    settings = cursor.machine.settings_path
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("exclude = [")
    await until(lambda: editor.told("not valid TOML"))
    settings.write_text("")
    cursor.add_chat("After the repair", "hello")
    await editor.run("sync")
    assert await editor.titles() == ["After the repair", "Healthy"]


async def test_a_damaged_archive_is_told_of(cursor, history, start):
    cursor.add_chat("Kept", "hello")
    history.sync()
    archive = history.info().archive
    with open(archive, "r+b") as file:
        file.write(b"garbage" * 1000)
    editor = await start()
    await until(lambda: editor.told("damaged"))
    assert await editor.titles() == ["Kept"]


async def test_notices_come_once_and_offers_until_answered(cursor, start, tmp_path):
    old, new = tmp_path / "old-shop", tmp_path / "shop"
    new.mkdir()
    (new / "cart.py").write_text(TOTAL)
    cursor.add_chat(
        "Before the move", user("hi"), edit(old / "cart.py", "", TOTAL), workspace=str(old)
    )
    (cursor.home / ".codex" / "sessions").mkdir(parents=True)

    first = await start(new, answer="Link")
    await first.until_titles(["Before the move"])
    await until(lambda: len(first.questions) == 2 and first.told("local copy"))
    assert sorted(question.actions[0].title for question in first.questions) == ["Add Them", "Link"]
    assert "other_agents" not in cursor.machine.settings_path.read_text()

    cursor.machine.settings_path.unlink()
    second = await start(new, answer="No")
    await until(lambda: second.questions)
    await second.run("sync")
    assert [question.actions[0].title for question in second.questions] == ["Add Them"]
    third = await start(new)
    await third.run("sync")
    assert (third.questions, third.messages) == ([], [])


async def test_each_wrong_setting_is_named(cursor, start):
    cursor.add_chat("Healthy", "hello")
    settings = cursor.machine.settings_path
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("colour = 1\nflavour = 2\n")
    editor = await start()
    await until(lambda: editor.told("(colour)") and editor.told("(flavour)"))


async def test_other_agents_are_read_after_a_yes(cursor, start, samples):
    folder = cursor.home / ".claude" / "projects" / "-w-shop"
    folder.mkdir(parents=True)
    shutil.copy(next(samples.rglob("claude-code.jsonl")), folder)
    editor = await start(answer="Add Them")
    await editor.until("list", lambda listed: listed["chats"])
    assert "Claude Code" in editor.questions[0].message
    assert (await editor.run("list"))["chats"][0]["agent"] == "claude-code"


async def test_specstory_folder_is_offered_once_and_read_only_after_a_yes(start, tmp_path):
    refused, accepted = tmp_path / "refused", tmp_path / "accepted"
    for project in (refused, accepted):
        (project / ".specstory/history").mkdir(parents=True)
        (project / ".specstory/history/chat.md").write_text(
            f"<!-- Generated by SpecStory -->\n\n# In {project.name}\n\n_**User**_\n\n{project}\n"
        )

    first = await start(refused, answer="No")
    await until(lambda: first.questions)
    second = await start(accepted, answer="Import")
    await until(lambda: second.told("Imported 1 new chat"))
    third = await start(refused, answer="Import")
    await third.run("sync")

    await second.until_titles(["In accepted"])
    assert (await third.run("list"))["chats"] == third.questions == []
