"""A message's id is unique in its chat, and stays while its position or its text changes."""

import gzip
import shutil

import pytest

from tests.support import released
from tests.support.archives import another_archive, archive_path, synced_afresh
from tests.support.cursor import reply, shell, thinking, user


def ids(history, chat, **range_):
    return [message.id for message in history.messages(chat, **range_)]


def synced_ids(history, chat, **options):
    """Sync, and return the chat's ids by text."""
    history.sync(**options)
    messages = history.messages(chat)
    assert len({message.id for message in messages} - {""}) == len(messages)
    return {message.text: message.id for message in messages}


@pytest.mark.parametrize("keyed", [True, False])
def test_repeated_messages_have_ids_of_their_own(cursor, history, keyed):
    turns = [user("go on"), shell("ls"), shell("ls"), reply("done")] * 2
    cursor.add_chat("Any", *turns, id="c1") if keyed else cursor.add_transcript(*turns, id="c1")
    history.sync()
    assert len(set(ids(history, "c1"))) == len(turns)


def test_id_survives_a_rewind_and_an_edited_prompt(cursor, history):
    chat = cursor.add_chat("Any", "one", "two", "use tabs", "done")
    before = synced_ids(history, chat)
    cursor.rewind(chat, keep=3)
    cursor.rewrite_last(chat, "use spaces")
    cursor.append(chat, thinking("hm"), reply("spaces it is"))

    assert synced_ids(history, chat).items() > before.items()
    assert ids(history, chat)[:5] == ids(synced_afresh(cursor), chat)


def test_id_survives_a_filled_gap(cursor, history):
    chat = cursor.add_chat("Any", "go on", "two", "go on", "four")
    shutil.copy(cursor.db_path, f"{cursor.db_path}.backup")
    whole = ids(synced_afresh(cursor), chat)
    cursor.remove(cursor.bubble_keys(chat)[0])
    history.sync()
    assert ids(history, chat) == whole[1:]

    history.sync(deep=True)
    assert ids(history, chat) == whole


def test_id_survives_while_a_reply_grows(cursor, history):
    chat = cursor.add_chat("Any", "ask", "The")
    before = synced_ids(history, chat)
    cursor.rewrite_last(chat, "The cause is here.")
    assert synced_ids(history, chat)["The cause is here."] == before["The"]


def test_messages_without_a_key_keep_their_ids(cursor, history):
    cursor.add_transcript("ask", "The", id="c1")
    first = synced_ids(history, "c1")
    cursor.add_transcript("ask", "The cause", "fix it", "By rounding", id="c1")
    grown = synced_ids(history, "c1")
    assert grown["The cause"] == first["The"]
    assert ids(history, "c1") == ids(synced_afresh(cursor), "c1")

    cursor.add_transcript("ask", "The cause", "fix it", "With cents", "thanks", id="c1")
    answered_again = synced_ids(history, "c1")
    assert answered_again.items() > grown.items()
    assert synced_ids(history, "c1", full=True) == answered_again


def test_ids_survive_a_backup(cursor, history, tmp_path):
    chat = cursor.add_chat("Any", "one", "two", "three", "four")
    history.sync()
    cursor.rewind(chat, keep=2)
    history.sync()
    history.backup(tmp_path / "chats.backup")
    other = another_archive(cursor, "other")
    other.import_(tmp_path / "chats.backup")
    assert ids(other, chat) == ids(history, chat)


@pytest.mark.parametrize("chat", ["rich", "rewound"])
def test_chat_archived_by_the_first_release_has_the_same_ids(cursor, chat):
    expected = ids(released.history_with_one_of_everything(cursor), chat)
    old = another_archive(cursor, "old")
    (cursor.home / "old").mkdir()
    unpacked = gzip.decompress(released.archive_file(1).read_bytes())
    (cursor.home / "old" / archive_path(cursor).name).write_bytes(unpacked)

    assert ids(old, chat) == expected
    assert ids(old, chat, offset=1, limit=2) == expected[1:3]
