"""What the front page lists: the newest chats, or those that match a search."""

from chattrail._core.text import counted
from chattrail._history import History
from chattrail._render.lists import Front, Row, chat_row, front_page, hit_row
from chattrail.types import Filter

_STEP = 50


def front(history: History, where: Filter, query: str, limit: int | None, is_syncing: bool) -> str:
    limit = limit or _STEP
    if query.strip():
        rows, notes, has_more = _found(history, where, query, limit)
    else:
        listed = history.chats(where, limit=limit)
        rows, notes, has_more = list(map(chat_row, listed.chats)), [], listed.total > limit
    if is_syncing and not rows:
        notes = ["Reading your chats…"]
    elif not rows and not notes:
        notes = [history.info(workspaces=where.workspaces).diagnosis.message]
    project = next(iter(where.workspaces), "")
    more = limit + _STEP if has_more else None
    return front_page(Front(rows, notes, history._projects(), project, query, more, is_syncing))


def _found(
    history: History, where: Filter, query: str, limit: int
) -> tuple[list[Row], list[str], bool]:
    result = history.search(query, where, limit=limit)
    notes = list(result.ignored)
    if result.corrected:
        notes.append(f"Nothing matches “{query}”. These match “{result.corrected}”.")
    elif result.elsewhere:
        notes.append(f"No match here, but {counted(result.elsewhere, 'chat')} in other projects.")
    elif not result.hits:
        notes.append("No chat matches.")
    return [hit_row(hit, result.corrected or query) for hit in result.hits], notes, result.more
