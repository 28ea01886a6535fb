import io

import pytest

from tests.support.cursor import edit, read, reply, shell, task, thinking, user


@pytest.fixture
def exported(history):
    """Sync, and give the text of an export to a stream."""

    def export(*where, **options):
        history.sync()
        stream = io.BytesIO()
        history.export(stream, *where, **options)
        return stream.getvalue().decode()

    return export


@pytest.fixture
def busy_chat(cursor):
    """A chat with one of everything, and a subagent."""
    cursor.add_chat(
        "Fix the cart",
        user("Why is the total wrong?", attach=["/w/shop/src/cart.py"]),
        thinking("Perhaps rounding."),
        read("/w/shop/src/cart.py", "total = 0.1\n", line=3),
        task("Find callers", "s1", "List who calls total."),
        edit("/w/shop/src/cart.py", "total = 0.1\n", "total = 10\n"),
        edit("/w/shop/README.md", "a\n", "b\n", status="rejected"),
        shell("pytest -q", "1 failed", status="error"),
        reply("It used floats:\n\n```1:1:/w/shop/src/cart.py\ntotal = 0.1\n```"),
        id="c1",
        branch="cents",
    )
    cursor.add_chat("Find callers", "List who calls total.", "Only checkout.", id="s1", parent="c1")
    return "c1"
