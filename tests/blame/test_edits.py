"""A file's history of edits, the file before and after an edit, and the prompt behind one."""

import pytest

from chattrail._blame.explain import explain
from chattrail._core.errors import UsageError
from chattrail._core.paths import md5
from chattrail._navigation.versions import edit_versions
from tests.blame.shop import BY_HAND, CART, TOTAL
from tests.support.agents import write_cli_chat
from tests.support.cursor import START, edit, read, reply, shell, thinking, tool, user


def versions(shop, message):
    with shop.opened("c") as (catalog, number):
        found = edit_versions(catalog, number, message, 0)
    return found.before, found.after, found.whole


def test_a_files_history_lists_every_edit_newest_first(shop):
    shop.chat_writes("total", CART)
    shop.chat_writes("refused", CART.replace("EUR", "USD"), status="rejected")
    shop.history.sync()

    assert [
        (one.id, one.message, one.status, one.lines_added, one.lines_removed, one.timestamp)
        for one in shop.history.file_history(shop.file)
    ] == [
        ("refused", 1, "rejected", 1, 1, START + 61_000),
        ("total", 1, "applied", 9, 0, START + 1000),
    ]


@pytest.mark.parametrize(("before", "after"), [(BY_HAND, CART), ("", CART)], ids=["edit", "create"])
def test_both_versions_of_an_edit_that_holds_them(shop, before, after):
    shop.chat("c", "Go", edit(shop.file, before, after))

    assert versions(shop, 1) == (before, after, True)


@pytest.mark.parametrize("form", ["chunks", "replace", "write"])
def test_versions_are_rebuilt_from_an_earlier_read(shop, form):
    last = CART.replace("EUR", "USD")
    first = edit(shop.file, BY_HAND, CART, form="patch")
    shop.chat("c", "Go", read(shop.file, BY_HAND), first, edit(shop.file, CART, last, form=form))

    assert versions(shop, 3) == (CART, last, True)


def test_versions_are_rebuilt_through_a_replacement_within_a_line(shop):
    replace = tool("StrReplace", {"path": str(shop.file), "old_string": "EUR", "new_string": "USD"})
    shop.chat("c", "Go", read(shop.file, CART), replace)

    assert versions(shop, 2) == (CART, CART.replace("EUR", "USD"), True)


def test_versions_are_rebuilt_from_a_later_read(shop):
    shop.chat("c", "Go", edit(shop.file, BY_HAND, CART, form="chunks"), read(shop.file, CART))

    assert versions(shop, 1) == (BY_HAND, CART, True)


def test_without_the_whole_file_the_passages_are_given(shop):
    shop.chat("c", "Go", edit(shop.file, BY_HAND, CART, form="replace"))
    context = "".join(BY_HAND.splitlines(keepends=True)[-3:])

    assert versions(shop, 1) == (context, f"{context}\n\n{TOTAL}", False)


@pytest.mark.parametrize("message", [-1, 0, 9])
def test_a_message_without_that_edit_is_refused(shop, message):
    shop.chat_writes("c", CART)

    with pytest.raises(UsageError, match="has no edit 0"):
        versions(shop, message)


def test_an_edit_is_explained_by_the_prompt_and_replies_of_its_own_turn(shop):
    shop.chat(
        "c",
        *("Hello", "Hi."),
        user("Add a total", model="sonnet"),
        reply("Let me look."),
        *[shell("ls")] * 70,
        reply("I will sum the items."),
        thinking("Hmm"),
        edit(shop.file, BY_HAND, CART),
        reply("Now the tests."),
        *[shell("pytest")] * 70,
        reply("Small orders have no total."),
        user("Thanks"),
        reply("Welcome."),
    )

    with shop.opened("c") as (catalog, number):
        found = explain(catalog, number, 76)
        with pytest.raises(UsageError, match="no message 900"):
            explain(catalog, number, 900)

    assert (found.prompt, found.prompt_message) == ("Add a total", 2)
    assert found.explanation == "I will sum the items.\n\nSmall orders have no total."
    assert (found.model, found.timestamp) == ("sonnet", START + 76_000)


def test_an_edit_in_a_cli_store_is_credited_with_what_it_added(shop):
    call = {"toolCallId": "t1", "toolName": "StrReplace"}
    arguments = {"path": str(shop.file), "old_string": BY_HAND, "new_string": CART}
    messages = [
        {"role": "user", "content": "Add a total"},
        {"role": "assistant", "content": [{"type": "tool-call", **call, "args": arguments}]},
        {"role": "tool", "content": [{"type": "tool-result", **call, "result": "Done."}]},
    ]
    chats = shop.cursor.home / ".cursor/chats"
    write_cli_chat(chats / md5(str(shop.root)) / "cli/store.db", messages)
    shop.write(CART)

    (found,) = shop.blame().ranges
    assert (found.start, found.end, found.id, found.confidence) == (11, 17, "cli", "exact")
