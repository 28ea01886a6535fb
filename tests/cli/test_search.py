"""Searching from the command line, and showing a hit's turn."""

import shlex

import pytest

from tests.cli.conftest import visible
from tests.support.cursor import reply, shell, user


@pytest.fixture(autouse=True)
def chats(cursor):
    failure = shell("pytest", "KeyError: 'currency'")
    turns = ["hello", "hi", user("fix the rounding"), failure, reply("Fixed.")]
    turns += [user("thanks"), reply("bye")]
    cursor.add_chat("Totals", *turns, id="totals-1")
    for number in range(3):
        cursor.add_chat(f"Chore {number}", "a bug", "done")


def test_a_script_gets_only_chats_with_every_word_and_is_told_of_the_rest(chattrail):
    done = chattrail("search", "rounding bug")
    assert done.stdout == ""
    assert "--match best" in done.stderr
    hits = chattrail.json("search", "rounding bug", "--match", "best")
    assert [hit["match"] for hit in hits] == ["partial", "weak", "weak", "weak"]


def test_a_terminal_sets_guesses_apart_and_shows_a_command_that_gives_the_place(chattrail):
    good, guesses = visible(chattrail.on_terminal("search", "currency bug")).split("Guesses")
    assert "Totals" in good
    assert "Chore" in guesses
    (command,) = (line for line in good.splitlines() if "chattrail view" in line)
    shown = chattrail(*shlex.split(command)[1:]).stdout
    assert [text in shown for text in ("KeyError", "Fixed.", "hello")] == [True, True, False]


def test_at_gives_whole_turns_in_order(chattrail):
    chat = chattrail.json("view", "totals", "--at", 6, "--at", 0, "--at", 1)
    assert [message["position"] for message in chat["messages"]] == [0, 1, 5, 6]
    assert "messages are 0 to 6" in chattrail("view", "totals", "--at", 7, code=2).stderr
    assert "one ID" in chattrail("export", "--at", 1, code=2).stderr


def test_an_exported_turn_does_not_replace_the_exported_chat(chattrail, project):
    (whole,) = chattrail.json("export", "totals")["files"]
    (turn,) = chattrail.json("export", "totals", "--at", 3)["files"]
    assert turn == whole.replace(".md", "-at-3.md")
    assert ["thanks" in (project / file).read_text("utf-8") for file in (whole, turn)] == [
        True,
        False,
    ]
