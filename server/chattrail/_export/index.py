"""The page that lists a folder's chats."""

from urllib.parse import quote

from chattrail._core.markdown import literal
from chattrail._core.text import one_line
from chattrail._export.manifest import Manifest
from chattrail._export.options import Format
from chattrail._render.wording import iso_time


def index(format: Format, chats: Manifest) -> bytes | None:
    """None for the formats that are read by programs, and for an empty folder."""
    if format not in (Format.MD, Format.HTML) or not chats:
        return None
    newest_first = sorted(
        chats.items(), key=lambda item: (item[1].time or 0, item[0]), reverse=True
    )
    write = _markdown if format is Format.MD else _html
    return write(dict(newest_first)).encode()


def _markdown(chats: Manifest) -> str:
    lines = ["# Chats", "", "| Date | Chat | Project | Messages |", "| --- | --- | --- | ---: |"]
    for name, chat in chats.items():
        date = iso_time(chat.time)[:10] if chat.time else ""
        title, project = (literal(one_line(text)) for text in (chat.title, chat.project))
        lines.append(f"| {date} | [{title}]({quote(name)}) | {project} | {chat.messages} |")
    return "\n".join(lines) + "\n"


def _html(chats: Manifest) -> str:
    from chattrail._render.lists import Row, index_page  # Slow to import, as in `formats.py`.

    return index_page(
        [
            Row(quote(name), chat.title, chat.time, chat.project, chat.messages)
            for name, chat in chats.items()
        ]
    )
