"""Chats that must stay out of the archive although their stores hold them: the table `barred`."""

from collections.abc import Iterable
from enum import StrEnum
from sqlite3 import Connection


class BlockReason(StrEnum):
    FORGOTTEN = "forgotten"
    EXCLUDED = "excluded"
    PARENT_DELETED = "parent deleted"


def read(db: Connection) -> dict[str, BlockReason]:
    return {
        id_: BlockReason(reason) for id_, reason in db.execute("SELECT chat_id, reason FROM barred")
    }


def add(db: Connection, chat_ids: Iterable[str], reason: BlockReason) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO barred VALUES (?, ?)", ((id_, reason.value) for id_ in chat_ids)
    )


def unblock(db: Connection, reason: BlockReason) -> None:
    db.execute("DELETE FROM barred WHERE reason = ?", (reason.value,))
