"""A long-lived `History`, which reads only the changed chats again, lists what a new one does."""

from chattrail import Filter, History
from tests.support.cursor import reply, user


def test_lists_follow_every_kind_of_change(cursor, history):
    def listed():
        history.sync()
        chats = history.chats(Filter(deleted=True)).chats
        assert chats == History(_machine=cursor.machine).chats(Filter(deleted=True)).chats
        return [chat.title for chat in chats]

    old, newer = cursor.add_chat("Old", "one"), cursor.add_chat("Newer", "two")
    cursor.add_chat("Helper", "three", parent="late")
    assert listed() == ["Helper", "Newer", "Old"]

    cursor.append(old, user("more"), reply("done"), at=cursor.machine.now())
    cursor.lose(newer)
    assert listed() == ["Old", "Helper", "Newer"]

    cursor.add_chat("Parent", "four", id="late")
    assert sorted(listed()) == ["Newer", "Old", "Parent"]

    history.forget(old)
    assert sorted(listed()) == ["Newer", "Parent"]

    # The new chat takes the number of one that was forgotten since the last list.
    history.forget("late")
    cursor.add_chat("Last", "five")
    assert sorted(listed()) == ["Last", "Newer"]
