"""A full disk costs the sync, and the archive is still served."""

import os

import pytest

resource = pytest.importorskip("resource", reason="Windows has no limit on file sizes")


@pytest.mark.parametrize("room", [0, 100_000])
def test_the_archive_is_read_when_it_cannot_be_written(chattrail, cursor, history, room):
    cursor.add_chat("Cart", "why the rounding?")
    history.sync()
    cursor.add_chat("Large", os.urandom(200_000).hex())
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}

    for command in (["list"], ["search", "rounding"], ["export", "--out", "-"]):
        done = chattrail(*command, **full)
        assert "Cart" in done.stdout
        assert "warning: The sync failed" in done.stderr
    assert "free space" in chattrail.error("sync", code=1, **full)
    assert "Large" in chattrail("list").stdout
