"""Importing Chattrail's own JSON export, and another machine's backup."""

import json
import platform

import pytest

from chattrail import ChattrailError, Filter, History
from tests.support.bubbles import edit, reply, shell, task, thinking, user
from tests.support.cursor import FakeCursor

BEFORE = "def total(items):\n    return 0\n"
AFTER = "def total(items):\n    return sum(item.price * item.quantity for item in items)\n"


@pytest.fixture
def teammate(tmp_path):
    theirs = FakeCursor(tmp_path / "their-home")
    theirs.add_chat(
        "Sum the cart",
        user("Why is the total zero? DB_PASSWORD=Xk29fjs88q"),
        thinking("It is a stub."),
        shell("pytest", "1 failed"),
        task("Look for callers", "helper"),
        edit("/w/shop/src/cart.py", BEFORE, AFTER),
        reply("It sums the prices now."),
        id="cart",
    )
    theirs.add_chat(
        "Callers", "Look for callers", "Only the quokka page.", id="helper", parent="cart"
    )
    history = History(_machine=theirs.machine)
    history.sync()
    return history


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "mine/src").mkdir(parents=True)
    (tmp_path / "mine/src/cart.py").write_text(AFTER)
    return tmp_path / "mine"


@pytest.fixture
def export(teammate, tmp_path):
    teammate.export(tmp_path / "chats.json", detail="full")
    return tmp_path / "chats.json"


def test_export_works_in_search_jumps_and_blame_on_another_checkout(history, export, checkout):
    assert history.import_(export, workspace=checkout).added == 2

    (hit,) = history.search("quokka", Filter(workspaces=checkout)).hits
    (file,) = history.files("cart", workspaces=checkout)
    (blamed,) = history.blame(checkout / "src/cart.py", workspaces=checkout).ranges
    assert (hit.chat.id, hit.chat.labels) == ("cart", ["JSON export"])
    assert file.path == str(checkout / "src/cart.py")
    assert (blamed.id, blamed.start, blamed.end) == ("cart", 2, 2)


def test_export_comes_back_whole(history, teammate, export):
    history.import_(export)

    def comparable(chat):
        messages = [message | {"id": None} for message in chat["messages"]]
        subagents = list(map(comparable, chat["subagents"]))
        ours = dict.fromkeys(("source", "state", "origin"))
        return chat | ours | {"messages": messages, "subagents": subagents}

    (theirs,), (mine,) = (one.conversations(detail="full") for one in (teammate, history))
    assert comparable(mine) == comparable(theirs)
    again = history.import_(export)
    assert (again.added, again.updated) == (0, 0)


def test_masked_export_of_a_chat_that_we_hold_changes_nothing(teammate, export):
    before = teammate.messages("cart")

    result = teammate.import_(export)

    assert (result.added, result.updated) == (0, 0)
    assert teammate.messages("cart") == before


def test_export_that_is_cut_short_is_named(history, export):
    export.write_bytes(export.read_bytes()[:200])

    with pytest.raises(ChattrailError, match=r"chats\.json: not valid JSON"):
        history.import_(export)


def test_fields_of_the_wrong_type_cost_only_themselves(history, tmp_path):
    messages = [{"role": "user", "content": "hello", "edits": [{"path": 3}], "tool": 7}, 9]
    chats = [{"id": "odd", "title": [], "messages": messages}, {"id": 5}, None]
    (tmp_path / "odd.json").write_text(json.dumps({"conversations": chats}))

    assert history.import_(tmp_path / "odd.json").added == 1
    assert [message.text for message in history.messages("odd")] == ["hello"]


def test_chats_of_another_machines_backup_are_labelled_with_it(
    history, teammate, tmp_path, monkeypatch
):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(platform, "node", lambda: "laptop")
        teammate.backup(tmp_path / "backup")

    history.import_(tmp_path / "backup")

    chat = history.summary("cart")
    assert (chat.origin, chat.labels) == ("laptop", ["laptop"])


def test_fuller_export_adds_its_detail(history, teammate, export, tmp_path):
    teammate.export(tmp_path / "brief.json", detail="chat")
    history.import_(tmp_path / "brief.json")

    history.import_(export)
    history.import_(tmp_path / "brief.json")

    roles = [[(m.role, m.dropped) for m in one.messages("cart")] for one in (history, teammate)]
    assert roles[0] == roles[1]


def test_masked_messages_give_way_to_cursors_copy(cursor, history, tmp_path):
    said = "Set DB_PASSWORD=Xk29fjs88q", "DB_PASSWORD=Xk29fjs88q is set."
    theirs = FakeCursor(tmp_path / "their-home")
    theirs.add_chat("Password", *said, id="password")
    other = History(_machine=theirs.machine)
    other.sync()
    other.export(tmp_path / "masked.json")
    history.import_(tmp_path / "masked.json")
    cursor.add_chat("Password", *said, id="password")

    history.sync()

    assert tuple(message.text for message in history.messages("password")) == said
