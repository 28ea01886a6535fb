"""Blame of a branch or an uncommitted change."""

import pytest

from chattrail._core.errors import ChattrailError, UsageError
from tests.blame.shop import CART, SHIPPING


def shares(shop, rev=None):
    shop.history.sync()
    found = shop.history.blame_diff(shop.root, rev)
    return found.lines, [(share.id, share.lines, share.files) for share in found.chats]


@pytest.fixture
def topic(shop):
    """A branch with one chat's work committed, and another's in an untracked file."""
    shop.chat_writes("old", "DISCOUNT_CODES = ()\n", shop.root / "old.py")
    shop.commit()
    shop.repository.git("checkout", "-q", "-b", "topic")
    shop.chat_writes("total", CART)
    shop.write(f"{CART}ROUNDING = 2\n")
    shop.commit()
    shop.chat_writes("ship", SHIPPING, shop.root / "ship.py")
    return shop


def test_without_a_revision_the_uncommitted_change_is_blamed(topic):
    assert shares(topic) == (3, [("ship", 3, ("ship.py",))])


def test_a_branch_is_blamed_from_where_it_parted(topic):
    topic.repository.git("checkout", "-q", "main")
    topic.repository.git("rm", "-q", "old.py")
    topic.repository.git("commit", "-q", "-m", "Move on")
    topic.repository.git("checkout", "-q", "topic")

    assert shares(topic, "main") == (
        10,
        [("total", 6, ("src/cart.py",)), ("ship", 3, ("ship.py",))],
    )


def test_a_range_is_blamed_without_being_checked_out(topic):
    topic.repository.git("checkout", "-q", "main")

    assert shares(topic, "main..topic") == (7, [("total", 6, ("src/cart.py",))])


def test_a_rename_and_a_binary_file_add_no_lines(topic):
    topic.commit()
    topic.repository.git("mv", "ship.py", "post.py")
    (topic.root / "logo.png").write_bytes(b"\x89PNG\0\0\1")

    assert shares(topic) == (0, [])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_line_added_by_hand_is_the_whole_change_in_any_encoding(shop, encoding, newline):
    shop.chat_writes("total", CART)
    shop.file.write_text(CART, encoding, newline=newline)
    shop.commit()
    shop.file.write_text(f"{CART}ROUNDING = 2\n", encoding, newline=newline)

    assert shares(shop) == (1, [])
    assert shop.outline() == ["11-17 total"]


def test_a_repository_without_commits(shop):
    shop.repository.git("status")
    shop.chat_writes("total", CART)

    assert shares(shop) == (12, [("total", 6, ("src/cart.py",))])


@pytest.mark.parametrize("rev", ["nowhere", "--output=stolen", "main..nowhere"])
def test_an_unknown_revision_is_refused_by_name(topic, rev):
    with pytest.raises(UsageError, match=r"(nowhere|stolen)' is not a branch or commit"):
        shares(topic, rev)


def test_a_folder_without_a_repository_or_a_machine_without_git(shop, monkeypatch):
    shop.chat_writes("total", CART)
    with pytest.raises(UsageError, match="not in a git repository"):
        shares(shop)

    shop.commit()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ChattrailError, match="Git is needed"):
        shares(shop)
