"""The private requests, as far as the tests in a real editor cannot reach them."""

import sqlite3
import tomllib
from contextlib import closing

import pytest

from tests.lsp.shop import SHIPPING, TOTAL
from tests.support.cursor import edit, read, user

shared = pytest.mark.asyncio(loop_scope="module")

REMOTE = "vscode-remote://ssh-remote%2Bbox/srv/api"


@shared
async def test_a_row_marks_the_match_and_names_another_project(extension):
    (here,) = (await extension.ask("rows", scope="project", query="marzi")).rows
    assert "«marzipan»" in here.detail
    assert "shop" not in here.description

    none = await extension.ask("rows", scope="project", query="RSS")
    assert (none.rows, none.notice) == ([], "none here, 1 in other projects")
    (there,) = (await extension.ask("rows", scope="all", query="RSS")).rows
    assert there.description.startswith("blog · ")


@shared
async def test_a_list_says_when_it_is_cut_or_corrected(extension):
    assert (await extension.ask("rows", scope="all", limit=2)).notice == "the newest 2 of 3"
    corrected = await extension.ask("rows", scope="project", query="marzipna")
    assert corrected.notice == "showing results for “marzipan”"


@shared
async def test_chats_about_a_file_can_be_searched(extension, shop):
    legacy = shop.cart.with_name("legacy.py").as_uri()
    (row,) = (await extension.ask("rows", scope="project", file=legacy)).rows
    assert row.id == shop.totals
    assert (await extension.ask("rows", scope="project", file=legacy, query="weight")).rows == []


@shared
async def test_why_lists_the_chats_of_a_selection_newest_first(extension, shop):
    async def why(start, end):
        asked = {"uri": shop.cart.as_uri(), "text": shop.cart.read_text()}
        return await extension.ask("why", start=start, end=end, **asked)

    assert [row.id for row in (await why(1, 10)).rows] == [shop.shipping, shop.totals]
    assert [row.id for row in (await why(4, 4)).rows] == [shop.totals]
    assert (await why(1, 1)).notice == "No chat is known to have written line 1."


@shared
async def test_a_binary_file_gets_the_reason(extension, shop):
    found = await extension.ask("annotations", uri=shop.cart.as_uri(), text="\0\0")
    assert (found.blocks, found.notice) == ([], "The file is binary.")


@shared
async def test_an_edit_has_a_document_for_each_side(extension, shop):
    versions = await extension.ask("versions", id=shop.shipping, message=1, edit=0)
    assert await extension.content(versions.before) == TOTAL
    assert await extension.content(versions.after) == TOTAL + SHIPPING


async def test_a_remote_project_is_served_from_the_clients_text(cursor, start):
    chat = cursor.add_chat(
        "Round totals",
        user("round the totals"),
        read("/srv/api/old.py", "print('old')\n"),
        edit("/srv/api/cart.py", "", TOTAL),
        workspace=REMOTE,
    )
    cursor.add_chat("Same path, other host", "hello", workspace=REMOTE.replace("box", "other"))
    editor = await start(REMOTE)
    cart, today = f"{REMOTE}/cart.py", "# A new first line.\n" + TOTAL

    assert await editor.titles() == ["Round totals"]
    assert [hit["id"] for hit in (await editor.run("search", query="totals"))["hits"]] == [chat]

    link = {"id": chat, "path": "/srv/api/cart.py", "message": 2}
    blind = await editor.ask("jump", **link)
    assert (blind.uri, blind.needsText) == (cart, True)
    assert (await editor.ask("jump", **link, text=today)).line == 2
    gone = await editor.ask("jump", id=chat, path="/srv/api/old.py", gone=True)
    assert await editor.content(gone.uri) == "print('old')\n"

    (blamed,) = (await editor.run("blame", uri=cart, text=today))["ranges"]
    assert (blamed["start"], blamed["end"]) == (2, 4)
    assert (await editor.lenses(cart))[0].command.title == "1 chat changed this file"
    editor.open(cart, today)
    assert "round the totals" in await editor.hover(cart, 3)


async def test_each_empty_list_has_its_own_reason(cursor, start, tmp_path):
    editor = await start(tmp_path / "shop")

    async def emptiness():
        await editor.run("sync")
        return (await editor.ask("rows", scope="project")).empty

    assert await emptiness() == "noData"
    cursor.put("unrelated", "{}", table="ItemTable")
    assert await emptiness() == "noChats"
    cursor.db_path.write_bytes(b"not a database" * 100)
    assert await emptiness() == "unreadable"
    cursor.db_path.unlink()
    with closing(sqlite3.connect(cursor.db_path)) as db:
        db.execute("CREATE TABLE chatsOfTheFuture AS SELECT 1 AS id")
    assert await emptiness() == "unknownLayout"
    cursor.db_path.unlink()
    cursor.add_chat("Elsewhere", "hello", workspace="/w/blog")
    assert await emptiness() == "noChatsHere"

    cursor.add_chat("Here", "hello", workspace=str(tmp_path / "shop"))
    assert await emptiness() is None
    await editor.ask("exclude", folder=(tmp_path / "shop").as_uri())
    assert await emptiness() == "excluded"
    assert await editor.titles(scope="all") == ["Elsewhere"]


async def test_the_folder_of_the_editor_it_runs_in_is_read(cursor, start, tmp_path):
    cursor.user_dir = tmp_path / "portable" / "Cursor" / "User"
    cursor.db_path = cursor.user_dir / "globalStorage" / "state.vscdb"
    cursor.add_chat("From a portable Cursor", "hello")
    editor = await start(storage=cursor.db_path.with_name("chattrail.chattrail"))
    assert await editor.titles() == ["From a portable Cursor"]


@shared
async def test_the_settings_file_is_made_when_first_opened_and_sets_nothing(extension, shop):
    path = shop.cursor.machine.settings_path
    assert await extension.ask("settingsFile") == path.as_uri()
    assert tomllib.loads(path.read_text()) == {}
    assert "other_agents" in path.read_text()


async def test_rows_tell_projects_of_one_name_apart(cursor, start, tmp_path):
    for folder in ("/w/ana/api", "/w/bo/api", "/w/old/shop", "/w/blog"):
        cursor.add_chat("Routes", f"a quokka in {folder}", "ok", workspace=folder)
    editor = await start(tmp_path / "shop", storage=cursor.home / "Code/User/globalStorage/ours")

    for query in ("", "quokka"):
        rows = (await editor.ask("rows", scope="all", query=query)).rows
        names = {row.description.partition(" · ")[0] for row in rows}
        assert names == {"ana/api", "bo/api", "old/shop", "blog"}
