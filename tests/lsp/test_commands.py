import json
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from tests.lsp.shop import TOTAL

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_list_gives_this_project_newest_first_and_widens(editor):
    assert await editor.titles() == ["Shipping / zones?", "Round the cart total"]
    assert await editor.titles(scope="all", limit=2) == ["Add a feed", "Shipping / zones?"]
    assert await editor.titles(offset=1, limit=None) == ["Round the cart total"]


async def test_a_command_needs_no_argument_when_every_field_is_optional(editor):
    for arguments in (None, [], [None], [[]]):
        params = types.ExecuteCommandParams(command="chattrail.list", arguments=arguments)
        assert (await editor.workspace_execute_command_async(params))["total"] == 2


async def test_search_names_the_message_and_counts_other_projects(editor, shop):
    (hit,) = (await editor.run("search", query="marzipan"))["hits"]
    assert (hit["id"], hit["message"]) == (shop.totals, 6)
    assert "marzipan" in hit["snippet"]
    assert "marzipan" in await editor.content(hit["uri"])

    elsewhere = await editor.run("search", query="RSS")
    assert (elsewhere["hits"], elsewhere["elsewhere"]) == ([], 1)
    assert (await editor.run("search", query="RSS", scope="all"))["hits"][0]["id"] == shop.blog


async def test_half_an_emoji_from_the_client_is_no_error(editor, shop):
    assert (await editor.run("search", query="\ud83d"))["hits"] == []
    found = await editor.run("blame", uri=shop.cart.as_uri(), text=TOTAL + "# \ud83d")
    assert [r["id"] for r in found["ranges"]] == [shop.totals]


async def test_a_chat_comes_in_pages(editor, shop):
    page = await editor.run("getChat", id=shop.totals[:8], offset=1, limit=2)
    assert (page["title"], page["length"]) == ("Round the cart total", 7)
    assert [(m["position"], m["role"], m["content"]) for m in page["messages"]] == [
        (1, "thinking", "Floats again."),
        (2, "assistant", "I will round once, after the discount."),
    ]
    assert (await editor.run("getChat", id=shop.totals, offset=7))["messages"] == []


async def test_files_are_where_they_are_today(editor, shop):
    files = (await editor.run("files", id=shop.totals))["files"]
    assert [(Path(f["path"]).name, f["action"], f["exists"]) for f in files] == [
        ("cart.py", "created", True),
        ("legacy.py", "deleted", False),
        ("gone.py", "mentioned", False),
    ]
    assert (files[0]["path"], files[0]["line"]) == (str(shop.cart), 3)


async def test_blame_reads_the_disk_or_the_text_given(editor, shop):
    async def blamed(**text):
        ranges = (await editor.run("blame", uri=shop.cart.as_uri(), **text))["ranges"]
        return [(r["start"], r["end"], r["id"]) for r in ranges]

    assert await blamed() == [(3, 5, shop.totals), (8, 10, shop.shipping)]
    assert await blamed(text=TOTAL) == [(1, 3, shop.totals)]


async def test_export_takes_the_project_or_the_ids_given(editor, shop, tmp_path):
    assert len((await editor.run("export", out=str(tmp_path / "all")))["files"]) == 2

    one = tmp_path / "one chat.json"
    done = await editor.run("export", ids=[shop.blog], format="json", out=one.as_uri())
    assert done["files"] == [str(one)]
    assert [chat["id"] for chat in json.loads(one.read_text())["conversations"]] == [shop.blog]


async def test_a_failed_export_is_an_error_that_names_the_place(editor, tmp_path):
    (tmp_path / "taken").write_text("")
    with pytest.raises(JsonRpcException, match="taken"):
        await editor.run("export", out=str(tmp_path / "taken" / "inside"))


async def test_each_client_gets_its_own_hint_about_a_file_in_the_way(editor, extension, tmp_path):
    (mine := tmp_path / "mine.md").write_text("My notes\n")
    for client, hint in (editor, '"force": true'), (extension, "Choose another name"):
        with pytest.raises(JsonRpcException, match=hint) as raised:
            await client.run("export", out=str(mine))
        assert "--force" not in str(raised.value)


async def test_status_and_sync_report_counts(editor):
    assert await editor.run("sync") == {"added": 0, "updated": 0, "problems": 0}
    status = await editor.run("status")
    assert (status["chats"], status["project_chats"], status["problems"]) == (3, 2, [])


@pytest.mark.parametrize(
    ("command", "argument", "explanation"),
    [
        ("search", {}, "query: required"),
        ("search", {"query": 5}, "query: expected a string"),
        ("list", {"scope": "world"}, "scope: expected one of project, all"),
        ("list", {"limit": -1}, "limit must be between 0 and"),
        ("list", {"limit": "3"}, "limit: expected a whole number"),
        ("list", {"offset": 2**70}, "offset must be between 0 and"),
        ("export", {"out": "x", "id": "c1"}, "no such field: id"),
        ("export", {"out": "x", "ids": "c1"}, "ids: expected a list of strings"),
        ("export", {"out": "x", "redact": "no"}, "redact: expected true or false"),
        ("export", {"out": "-"}, "out must name a file or folder"),
        ("export", {"out": "vscode-remote://ssh-remote+box/srv"}, "on the server's machine"),
        ("getChat", {"id": "nobody"}, "No chat has the id"),
        ("blame", {"uri": "untitled:1"}, "not a file's URI"),
        ("dance", {}, "There is no command"),
    ],
)
async def test_a_wrong_call_is_explained(editor, command, argument, explanation):
    with pytest.raises(JsonRpcInvalidParams, match=explanation):
        await editor.run(command, **argument)
