"""Whether a chat is live, missing or deleted follows from what its stores last showed."""

from sqlite3 import Connection

from chattrail._archive import chat_metadata, chats, source_copies
from chattrail._core.model import ChatState
from chattrail._sources.source import StoreKind


def refresh(db: Connection, chat_id: str, now: int) -> bool:
    """Whether its state changed."""
    holders = [kind for kind in source_copies.whole_in(db, chat_id) if not kind.holds_lost_chats]
    # Cursor leaves a deleted chat's transcript behind, so only its database can gainsay the mark.
    if StoreKind.GLOBAL_DB not in holders and chat_metadata.is_deleted(db, chat_id):
        state = ChatState.DELETED
    else:
        state = ChatState.LIVE if holders else ChatState.MISSING
    return chats.set_state(db, chat_id, state, now)
