"""Pages that list chats: an export's index, and the web viewer's front page."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from chattrail._core import paths
from chattrail._query.results import ChatSummary
from chattrail._render.host import Host
from chattrail._render.html import templates
from chattrail._render.marking import with_marks
from chattrail._search.results import Hit


class Row(NamedTuple):
    href: str
    title: str
    time: int | None
    project: str
    messages: int
    labels: Sequence[str] = ()
    snippet: str = ""


class Front(NamedTuple):
    """What the front page shows."""

    rows: Sequence[Row]
    notes: Sequence[str]
    """Sentences about the list: a corrected word, or why it is empty."""
    projects: dict[str, int]
    """How many chats each folder has."""
    project: str
    query: str
    more: int | None
    """The limit that would show more rows, if there are any."""
    is_syncing: bool


def index_page(rows: Sequence[Row]) -> str:
    return templates.get_template("index.html").render(rows=rows, host=Host.FILE)


def front_page(front: Front) -> str:
    names = folder_names(list(front.projects))
    return templates.get_template("front.html").render(front._asdict(), names=names, host=Host.WEB)


def chat_row(chat: ChatSummary) -> Row:
    project = ", ".join(map(folder_name, chat.workspaces))
    href, time = f"chat?{urlencode({'id': chat.id})}", chat.updated_at or chat.created_at
    return Row(href, chat.title, time, project, chat.message_count, chat.labels)


def hit_row(hit: Hit, query: str) -> Row:
    row = chat_row(hit.chat)
    return row._replace(
        href=f"{row.href}&{urlencode({'message': hit.message, 'q': query})}",
        title=with_marks(hit.chat.title, hit.title_marks),
        labels=hit.labels,
        snippet=with_marks(hit.snippet, hit.marks),
    )


def folder_names(folders: Sequence[str]) -> dict[str, str]:
    """Each folder's own name, or its whole path where two share a name."""
    names = {folder: folder_name(folder) for folder in folders}
    uses = Counter(names.values())
    return {folder: name if uses[name] == 1 else folder for folder, name in names.items()}


def folder_name(folder: str) -> str:
    location = paths.parse(folder)
    return (location and location.name) or folder
