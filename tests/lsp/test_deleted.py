"""Deleted and erased chats in the editor."""

import pytest

from tests.lsp.client import until
from tests.support.archives import states
from tests.support.cursor import edit


@pytest.mark.parametrize(("answer", "left"), [("Keep Them", 5), ("Erase Them", 0)])
async def test_the_editor_asks_about_a_clean_up(cursor, history, start, answer, left):
    chats = [cursor.add_chat(f"Old {number}", "a quokka", "ok") for number in range(5)]
    history.sync()
    for chat in chats:
        cursor.delete(chat)
    history.sync()
    editor = await start(answer=answer)

    await until(lambda: not history.unanswered_deletions())
    assert "You deleted 5 chats" in str(editor.questions)
    assert len(await editor.titles()) == len(states(history)) == left


async def test_a_deleted_chat_can_be_found_and_opened_until_it_is_erased(cursor, history, start):
    chat = cursor.add_chat("Gone", "a quokka", "ok")
    history.sync()
    cursor.delete(chat)
    editor = await start(storage=cursor.home / "Code/User/globalStorage/ours")

    assert (await editor.ask("rows", scope="all", query="quokka")).rows == []
    (row,) = (await editor.ask("rows", scope="all", query="quokka is:deleted")).rows
    assert "deleted" in row.description
    assert "This chat was deleted" in await editor.ask("transcript", uri=row.uri)
    assert await editor.ask("erased", uris=[row.uri]) == []

    history.forget(chat)
    assert await editor.ask("erased", uris=[row.uri]) == [row.uri]


async def test_a_deleted_chat_still_gives_back_its_files(cursor, history, start, tmp_path):
    code = "total = sum(prices)\n"
    created = edit(tmp_path / "shop/cart.py", None, code)
    chat = cursor.add_chat("Gone", "sum them", created, workspace=str(tmp_path / "shop"))
    history.sync()
    cursor.delete(chat)
    editor = await start(storage=cursor.home / "Code/User/globalStorage/ours")

    jump = await editor.ask("jump", id=chat, path="cart.py")
    assert await editor.content(jump.uri) == code
    (row,) = await editor.ask("restoreRows", id=chat, mode="undo")
    assert (row["name"], row["complete"]) == ("cart.py", True)
