"""What Cursor's agent wraps around the words of a prompt or a reply."""

import re
from datetime import datetime, timedelta, timezone

from chattrail._core.model import FileAction, FileRef, Image
from chattrail._sources.toolkit.dialogue import Dialogue
from chattrail._sources.toolkit.records import epoch_ms

_CONTEXT = re.compile(
    r"\s*<(user_info|rules|system_reminder|system_notification|attached_files|image_files"
    r"|open_and_recently_viewed_files|git_status|agent_transcripts|agent_skills|timestamp)>"
)
_TIME = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s?([AP]M)?"
    r" \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ATTACHED = re.compile(
    r'<(?:code_selection|file_contents) path="([^"\n]+)"(?: lines="([1-9]\d{0,8}))?'
)
_IMAGE = re.compile(r"^\d+\. (.*[/\\])(.+)$", re.MULTILINE)
_HIDDEN_REASONING = re.compile(r"^\[REDACTED\]$\n?", re.MULTILINE)


def add_prompt(dialogue: Dialogue, text: str, key: str = "") -> None:
    """Add what the user typed, if anything: some user messages hold nothing but context."""
    context, opened, rest = text.partition("<user_query>")
    if opened:
        typed = rest.rpartition("</user_query>")[0] or rest
    else:
        typed = _after_context(text)
        context = text.removesuffix(typed)
    files = tuple(
        FileRef(path, FileAction.ATTACHED, int(line) if line else None)
        for path, line in _ATTACHED.findall(context)
    )
    listed = context.partition("<image_files>")[2].partition("</image_files>")[0]
    images = tuple(Image(name, folder + name) for folder, name in _IMAGE.findall(listed))
    dialogue.prompt(typed, key=key, timestamp=_time(context), files=files, images=images)


def visible_reply(text: str) -> str:
    return _HIDDEN_REASONING.sub("", text)


def _after_context(text: str) -> str:
    at = 0
    while opening := _CONTEXT.match(text, at):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0 or opening[1] == "user_info":
            return ""
        at = end + len(closing)
    return text[at:]


def _time(context: str) -> int | None:
    """Read `Monday, Oct 5, 2026, 3:07 PM (UTC-4)`, which is English in every locale."""
    found = _TIME.search(context)
    if not found:
        return None
    month, day, year, hour, minute, half, zone_hours, zone_minutes = found.groups("")
    sign = -1 if zone_hours.startswith("-") else 1
    offset = timedelta(hours=int(zone_hours or 0), minutes=sign * int(zone_minutes or 0))
    hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    try:
        date = int(year), _MONTHS.index(month) + 1, int(day)
        time = datetime(*date, hours, int(minute), tzinfo=timezone(offset))
    except ValueError:
        return None
    return epoch_ms(time.timestamp() * 1000)
