import pytest

from tests.support.stores import load_fixture, write_files


@pytest.fixture
def install(cursor, history):
    """Put a fixture where Cursor would, and sync. Gives the listed chats by id."""

    def install(name, **options):
        write_files(load_fixture(name), cursor.user_dir.parent)
        assert history.sync(**options).warnings == ()
        return {chat.id: chat for chat in history.chats().chats}

    return install


@pytest.fixture
def read_back(cursor, history):
    """The messages that a reader makes of the given bubbles, which follow one prompt."""

    def read_back(*bubbles, **composer):
        chat = cursor.add_chat("Chat", "go", *bubbles, **composer)
        history.sync()
        return history.messages(chat)[1:]

    return read_back
