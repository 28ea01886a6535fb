"""A composer's `conversationState`: the agent's own copy, for a chat that has no bubbles."""

import base64
import binascii
from contextlib import suppress
from functools import partial

from chattrail._core.model import ProblemKind
from chattrail._sources.cursor.agent.state import State, read_state
from chattrail._sources.cursor.tables import Tables
from chattrail._sources.toolkit.records import BadRecord, Record, text


def agent_state(chat_id: str, composer: Record, tables: Tables) -> State:
    record = f"composerData:{chat_id}"
    try:
        root = _root(chat_id, composer, tables)
    except ValueError:
        tables.report(BadRecord(ProblemKind.BAD_RECORD, "its state cannot be decoded"), record)
        return State()
    state = read_state(root, partial(_blob, tables)) if root else State()
    for bad in state.damage:
        tables.report(bad, record)
    return state


def _root(chat_id: str, composer: Record, tables: Tables) -> bytes | None:
    encoded = text(composer, "conversationState")
    if encoded in ("", "~"):
        encoded = _text(tables, f"composerConversationState:{chat_id}")
    if encoded not in ("", "~"):
        return base64.b64decode(encoded[1:]) if encoded[0] == "~" else bytes.fromhex(encoded)
    blob_id = _text(tables, f"agentKv:checkpoint:{chat_id}")
    return _blob(tables, blob_id) if blob_id else None


def _text(tables: Tables, key: str) -> str:
    raw = tables.value(key)
    return raw.decode().strip('"') if isinstance(raw, bytes) else ""


def _blob(tables: Tables, blob_id: str) -> bytes | None:
    raw = tables.value(f"agentKv:blob:{blob_id}")
    if not isinstance(raw, bytes):
        return None
    # Older builds wrote hex. Neither JSON nor protobuf is ever all hex digits.
    with suppress(ValueError):
        raw = binascii.unhexlify(raw)
    return b"" if raw == b"\0" else raw
