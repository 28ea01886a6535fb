"""The files of a chat, and where a link to one leads today."""

import os

import pytest

from chattrail._navigation.jumps import locate, seen_text
from chattrail._navigation.results import LineStatus
from tests.blame.shop import BY_HAND, CART, SHIPPING, TOTAL
from tests.support.cursor import delete_file, edit, read, reply, task, tool, user

REMOTE = "vscode-remote://ssh-remote%2Bbox/srv/shop"
SHIFTED = f"{SHIPPING}\n\n{CART}"
"""`CART`, five lines further down."""


def files(shop, id):
    shop.history.sync()
    root = f"{shop.root}{os.sep}"
    return [
        (one.path.removeprefix(root).replace(os.sep, "/"), one.action, one.line, one.exists)
        for one in shop.history.files(id, workspaces=shop.root)
    ]


def jump(shop, id, path, workspace=None, **where):
    with shop.opened(id, workspace) as (catalog, number):
        return locate(catalog, number, str(path), **where)


def last_seen(shop, target):
    seen = target.last_seen
    with shop.opened(seen.id) as (catalog, number):
        return seen_text(catalog, number, seen.path, seen.message).text, seen.whole, seen.line


def test_each_file_is_listed_once_with_the_most_that_the_chat_did(shop):
    shop.chat(
        "c",
        user("See notes.md", attach=[shop.write("", shop.root / "a.txt")]),
        read(shop.file, BY_HAND),
        edit(shop.file, BY_HAND, CART),
        edit(shop.write(SHIPPING, shop.root / "ship.py"), None, SHIPPING),
        delete_file(shop.root / "old.py"),
        reply("I changed `cart.py`."),
    )
    shop.write(SHIFTED)

    assert files(shop, "c") == [
        ("ship.py", "created", 1, True),
        ("src/cart.py", "edited", 16, True),
        ("old.py", "deleted", None, False),
        ("a.txt", "attached", None, True),
        ("notes.md", "mentioned", None, False),
    ]


@pytest.mark.parametrize(
    ("name", "action"), [("read_file_v2", "read"), ("edit_file_v2", "edited"), ("odd", "mentioned")]
)
def test_a_tool_call_that_holds_only_a_path_lists_the_file(shop, name, action):
    shop.chat("c", "Go", tool(name, {"relativeWorkspacePath": "src/cart.py"}))

    assert files(shop, "c") == [("src/cart.py", action, None, True)]


def test_paths_in_prose_lead_to_their_line_or_say_that_they_are_missing(shop):
    shop.write(CART)
    shop.chat("c", "Where?", r"In src/cart.py:12, c:\src\app\a.py and/or gone.py")

    assert files(shop, "c") == [
        ("src/cart.py", "mentioned", 12, True),
        (r"C:\src\app\a.py".replace(os.sep, "/"), "mentioned", None, False),
        ("gone.py", "mentioned", None, False),
    ]


def test_a_bare_name_leads_to_the_one_file_that_the_project_knows_by_it(shop):
    shop.chat_writes("total", CART)
    shop.chat("c", "Is cart.py:12 right?", "Yes.")
    assert files(shop, "c") == [("src/cart.py", "mentioned", 12, True)]

    shop.chat_writes("twin", SHIPPING, shop.root / "lib/cart.py")
    assert files(shop, "c") == [("cart.py", "mentioned", 12, False)]


def test_a_subagents_files_are_listed_with_its_parent(shop):
    shop.chat("parent", "Go", task("Total it", "child"))
    shop.chat("child", "Total it", edit(shop.file, BY_HAND, CART), parent="parent")
    shop.write(SHIFTED)

    assert files(shop, "parent") == [("src/cart.py", "edited", 16, True)]
    assert jump(shop, "parent", shop.file).line == 16


def test_a_file_of_a_moved_folder_opens_in_the_new_place(shop):
    old = shop.root.with_name("old-shop")
    shop.chat("c", "Where?", f"In {old / 'src/cart.py'}", workspace=old)
    shop.history.sync()
    shop.history.link(old, shop.root)

    assert files(shop, "c") == [("src/cart.py", "mentioned", None, True)]


def test_a_file_of_a_worktree_opens_in_the_current_checkout(shop):
    shop.commit()
    worktree = shop.cursor.home / ".cursor/worktrees/shop/k3x"
    shop.repository.git("worktree", "add", "-q", str(worktree))
    shop.chat("c", "Go", edit(worktree / "src/cart.py", BY_HAND, CART), workspace=worktree)
    shop.write(SHIFTED)

    assert files(shop, "c") == [("src/cart.py", "edited", 16, True)]


def test_an_edit_is_found_in_a_renamed_and_reformatted_file(shop):
    shop.chat_writes("total", CART)
    shop.commit()
    shop.repository.git("mv", "src/cart.py", "basket.py")
    shop.commit()
    basket = shop.write(SHIFTED.replace("(cart, ", "(\n    cart, "), shop.root / "basket.py")

    target = jump(shop, "total", shop.file, message=1)

    assert (target.path, target.line, target.exists) == (str(basket), 17, True)
    assert jump(shop, "total", basket).line == 17


def test_a_name_in_a_reply_leads_to_what_the_chat_wrote_there(shop):
    shop.chat("c", "Go", edit(shop.file, BY_HAND, CART), reply("I changed `cart.py`."))
    shop.write(SHIFTED)

    target = jump(shop, "c", "cart.py", message=2)

    assert (target.path, target.line) == (str(shop.file), 16)


def test_an_edit_that_was_rewritten_leads_to_where_it_stood(shop):
    shop.write(CART)
    shop.chat_writes("c", CART.replace("    if subtotal", "    audit(cart.owner)\n    if subtotal"))
    shop.write(SHIFTED)

    target = jump(shop, "c", shop.file, message=1)

    assert (target.line, target.line_status) == (18, LineStatus.NEARBY)


@pytest.mark.parametrize(
    "messages",
    [
        lambda file: [user("Why?", attach=[(file, 16, CART.splitlines()[15])])],
        lambda file: ["Why?", f"```16:17:{file}\n" + "\n".join(CART.splitlines()[15:]) + "\n```"],
        lambda file: ["Why?", read(file, CART), reply("See src/cart.py:16")],
        lambda file: ["Why?", read(file, TOTAL, line=11), reply("See src/cart.py:16")],
        lambda file: ["Why?", edit(file, BY_HAND, CART, form="chunks"), reply("src/cart.py:16")],
        lambda file: [reply("Reading src/cart.py:16"), read(file, CART), reply("src/cart.py:16")],
    ],
    ids=["selection", "citation", "whole read", "partial read", "edit", "twice"],
)
def test_a_line_number_follows_the_text_that_the_chat_saw_there(shop, messages):
    chat = messages(shop.file)
    shop.chat("c", *chat)
    shop.write(SHIFTED)

    assert jump(shop, "c", "src/cart.py", message=len(chat) - 1, line=16).line == 21


def test_the_old_line_number_serves_when_the_text_is_gone(shop):
    shop.chat("c", "Why src/cart.py:2?", read(shop.file, SHIPPING))

    target = jump(shop, "c", "src/cart.py", message=0, line=2)

    assert (target.line, target.line_status) == (2, LineStatus.GONE)
    assert last_seen(shop, target) == (SHIPPING, True, 2)


def test_code_that_the_chat_itself_removed_later_is_given_as_it_was(shop):
    shop.chat("c", "Go", edit(shop.file, BY_HAND, CART), edit(shop.file, CART, BY_HAND))

    assert last_seen(shop, jump(shop, "c", shop.file, message=1)) == (CART, True, 11)


def test_a_line_whose_text_the_chat_never_saw_is_a_guess_once_the_file_was_written(shop):
    shop.chat("c", "Where?", "In src/cart.py:4")
    assert jump(shop, "c", "src/cart.py", message=1, line=4).line_status is LineStatus.GUESS

    os.utime(shop.file, (0, 0))
    assert jump(shop, "c", "src/cart.py", message=1, line=4).line_status is LineStatus.EXACT


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("form", ["contents", "chunks"])
def test_a_rename_that_git_has_not_seen_is_followed_by_content(shop, has_git, form):
    shop.chat_writes("c", CART, form=form)
    if has_git:
        shop.commit()
    shop.file.unlink()
    shop.write(SHIPPING, shop.root / "src/ship.py")
    assert jump(shop, "c", shop.file, message=1).exists is False

    basket = shop.write(SHIFTED, shop.root / "lib/basket.py")
    target = jump(shop, "c", shop.file, message=1)

    assert (target.path, target.line, target.is_renamed) == (str(basket), 16, True)
    assert files(shop, "c") == [("lib/basket.py", "edited", 16, True)]
    assert jump(shop, "c", basket, message=1).line == 16


def test_a_lookalike_that_the_chat_also_knew_is_no_rename(shop):
    twin = shop.write(CART, shop.root / "twin.py")
    shop.chat("c", "Go", read(twin, CART), edit(shop.file, BY_HAND, CART))
    shop.file.unlink()

    assert jump(shop, "c", shop.file, message=2).exists is False


def test_a_named_file_is_found_anywhere_in_the_project_or_offered_as_a_choice(shop):
    names = ["config/settings.py", "a/index.ts", "b/index.ts", "src/order items.py"]
    settings, first, second, _ = (shop.write(CART, shop.root / name) for name in names)
    shop.write("", shop.root / "node_modules/settings.py")
    shop.chat("c", "Where?", "See `settings.py`, `index.ts:2` and `src/order items.py`.")

    assert jump(shop, "c", "settings.py", message=1).path == str(settings)
    assert ("src/order items.py", "mentioned", None, True) in files(shop, "c")
    choices = jump(shop, "c", "index.ts", message=1, line=2).choices
    assert list(map(str, choices)) == [str(first), str(second)]
    target = jump(shop, "c", "index.ts", message=1, line=2, chosen=choices[1])
    assert (target.path, target.line, target.choices) == (str(second), 2, ())


@pytest.mark.parametrize("form", ["contents", "chunks", "replace"])
def test_a_file_that_is_gone_is_given_as_the_chat_last_saw_it(shop, form):
    changed = edit(shop.file, BY_HAND, CART, form=form)
    shop.chat("c", "Go", read(shop.file, BY_HAND), changed, delete_file(shop.file))
    shop.file.unlink()

    target = jump(shop, "c", shop.file, message=2)

    assert (target.exists, last_seen(shop, target)) == (False, (CART, True, 11))


def test_of_a_gone_file_that_was_never_seen_whole_the_part_that_was_is_given(shop):
    shop.chat("c", "Go", read("gone.py", TOTAL, line=11), reply("And never.py"))

    assert last_seen(shop, jump(shop, "c", "gone.py", message=1)) == (TOTAL, False, 1)
    assert jump(shop, "c", "never.py", message=2).last_seen is None


def test_a_remote_file_is_located_in_two_steps(shop):
    shop.chat("c", "Go", edit("/srv/shop/cart.py", BY_HAND, CART), workspace=REMOTE)

    first = jump(shop, "c", "/srv/shop/cart.py", REMOTE, message=1)
    second = jump(shop, "c", "/srv/shop/cart.py", REMOTE, message=1, text=SHIFTED)

    assert (first.uri, first.exists, first.line) == (f"{REMOTE}/cart.py", None, 11)
    assert (second.exists, second.line) == (True, 16)


def test_a_relative_path_of_a_chat_without_a_folder_leads_nowhere(shop):
    shop.chat("c", "What is lib/nothing.py?", "Unknown.", workspace=None)

    target = jump(shop, "c", "lib/nothing.py", message=0)

    assert (target.path, target.uri, target.exists) == ("lib/nothing.py", None, False)
