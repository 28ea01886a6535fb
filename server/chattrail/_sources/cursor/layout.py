"""Signs that a database keeps chats in a way we do not know, which must not pass for none."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from chattrail._core.model import Problem, ProblemKind
from chattrail._core.text import well_formed
from chattrail._sources.cursor.headers import HEADER_TABLE, Header, last_activity
from chattrail._sources.cursor.tables import Tables
from chattrail._sources.source import ChatEntry, StoreUnavailable
from chattrail._sources.toolkit.records import epoch_ms

_TABLES = {"ItemTable", "cursorDiskKV", HEADER_TABLE, "remoteAgentHeaders"}
_PREFIXES = re.compile(
    r"agentKv|bcCachedDetails|checkpointId|cloudAgent|codeBlock\w+|inlineDiff.*|ofsContent"
    r"|composer(?:\..*|Data|Draft|VirtualRowHeights|TranscriptHeight.*|RootWriterDiagnostic)"
    r"|messageRequestContext|composerConvHeaders|composerConversationState"
)
_ABOUT_CHATS = re.compile(r"chat|composer|bubble|conversation|message|agent|thread", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z_]{1,40}")
_PREFIXES_TO_TRY = 5000
_UPDATE = "A newer Chattrail may read it; `chattrail info` gives what a bug report needs"
_DEEP = "`chattrail sync --deep` looks for what is left of them"


def layout_problems(
    tables: Tables, entries: Sequence[ChatEntry], unheld: Sequence[Header], *, any_messages: bool
) -> Iterator[Problem]:
    """`unheld` are the headers of chats that the database should hold and does not."""

    def problem(reason: str, name: str = "", hint: str = _UPDATE) -> Problem:
        # Only the leading letters are given: the rest of a name may be an account's id.
        record = word[0] if (word := _WORD.match(name)) else ""
        path = well_formed(str(tables.database.path))
        return Problem(ProblemKind.UNKNOWN_LAYOUT, path, reason, record, hint)

    for name in sorted(tables.names - _TABLES):
        suspect = not name.startswith("sqlite_") and (not any_messages or _ABOUT_CHATS.search(name))
        if suspect and _has_rows(tables, name):
            yield problem("has a table that we do not know", name)
    newest = max((entry.recency for entry in entries), default=-1)
    if any(_time(header) > newest for header in unheld):
        yield problem("lists chats whose messages are lost, or kept in a way we do not know")
    if any_messages:
        return
    for prefix in islice(tables.branches(""), _PREFIXES_TO_TRY):
        if prefix == "bubbleId":
            yield problem("holds messages but no chats that they belong to", prefix, _DEEP)
        elif not _PREFIXES.fullmatch(prefix):
            yield problem("holds no chats, but rows of a kind that we do not know", prefix)


def _time(header: Header) -> int:
    return last_activity(header.fields) or epoch_ms(header.fields.get("createdAt")) or 0


def _has_rows(tables: Tables, name: str) -> bool:
    quoted = name.replace('"', '""')
    try:
        return bool(tables.database.rows(f'SELECT 1 FROM "{quoted}" LIMIT 1'))
    except StoreUnavailable:
        return True
