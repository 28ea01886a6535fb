"""The pages around the transcripts: an export's index, the viewer's front page and its errors."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from chattrail._core import paths
from chattrail._core.text import counted
from chattrail._query.results import ChatList, ChatSummary
from chattrail._render.html import Host, templates, with_marks
from chattrail._search.results import Hit, Match, SearchResult

FRONT_PAGE_ROWS = 50
"""How many chats the front page lists at first, and how many "Show more" adds."""


class ListRow(NamedTuple):
    href: str
    title: str
    time: int | None
    project: str
    messages: int
    labels: Sequence[str] = ()
    snippet: str = ""


def index_page(rows: Sequence[ListRow]) -> str:
    return templates.get_template("index.html").render(rows=rows, host=Host.FILE)


def front_page(
    found: ChatList | SearchResult,
    projects: Mapping[str, int],
    *,
    project: str,
    query: str,
    why_empty: str,
    is_syncing: bool,
) -> str:
    """Render the newest chats or a search's hits, beside the `projects` and their chat counts."""
    if isinstance(found, SearchResult):
        rows = list(map(_hit_row, found.hits))
        guesses = sum(hit.match is Match.WEAK for hit in found.hits)
        notes, has_more = _search_notes(found, query), found.more
    else:
        rows, guesses = list(map(_chat_row, found.chats)), 0
        notes, has_more = [] if rows else [why_empty], found.total > len(rows)
    return templates.get_template("front.html").render(
        rows=rows,
        matches=len(rows) - guesses,
        notes=["Reading your chats…"] if is_syncing and not rows else notes,
        more=len(rows) + FRONT_PAGE_ROWS if has_more else None,
        projects=projects,
        names=folder_names(list(projects)),
        project=project,
        query=query,
        is_syncing=is_syncing,
        host=Host.WEB,
    )


def error_page(reason: str) -> str:
    return templates.get_template("problem.html").render(reason=reason, host=Host.WEB)


def _search_notes(result: SearchResult, query: str) -> list[str]:
    notes = list(result.ignored)
    if result.corrected:
        notes.append(f"Nothing matches “{query}”. These match “{result.corrected}”.")
    elif result.elsewhere:
        here = "Only guesses" if result.hits else "No match"
        notes.append(f"{here} here, but {counted(result.elsewhere, 'chat')} in other projects.")
    elif not result.hits:
        notes.append("No chat matches.")
    return notes


def _chat_row(chat: ChatSummary) -> ListRow:
    project = ", ".join(map(_folder_name, chat.workspaces))
    href, time = f"chat?{urlencode({'id': chat.id})}", chat.updated_at or chat.created_at
    return ListRow(href, chat.title, time, project, chat.message_count, chat.labels)


def _hit_row(hit: Hit) -> ListRow:
    row = _chat_row(hit.chat)
    href = f"{row.href}&{urlencode({'message': hit.message, 'q': hit.words})}"
    title, snippet = with_marks(hit.chat.title, hit.title_marks), with_marks(hit.snippet, hit.marks)
    return row._replace(href=href, title=title, labels=hit.labels, snippet=snippet)


def folder_names(folders: Sequence[str]) -> dict[str, str]:
    """Map each folder to its name, or to its whole path where two share a name."""
    names = {folder: _folder_name(folder) for folder in folders}
    uses = Counter(names.values())
    return {folder: name if uses[name] == 1 else folder for folder, name in names.items()}


def _folder_name(folder: str) -> str:
    location = paths.parse(folder)
    return (location and location.name) or folder
