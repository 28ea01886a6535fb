"""The statistics page."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from chattrail._core import paths
from chattrail._core.paths import Location
from chattrail._query.results import Day, Stats
from chattrail._render.html import Host, templates
from chattrail._render.lists import folder_names

_FEWEST_COLUMNS = 14
_MOST_COLUMNS = 92


class ActivityColumn(NamedTuple):
    label: str
    chats: int
    messages: int


class Activity(NamedTuple):
    """Chats and messages over time, as the columns of a chart."""

    unit: str
    columns: list[ActivityColumn]


class _Period(NamedTuple):
    unit: str
    days: int
    start_of: Callable[[date], date]
    label: str


_PERIODS = (
    _Period("day", 1, lambda day: day, "{0.day} {0:%b %Y}"),
    _Period("week", 7, lambda day: day - timedelta(day.weekday()), "{0.day} {0:%b %Y}"),
    _Period("month", 31, lambda day: day.replace(day=1), "{0:%b %Y}"),
)


def stats_page(stats: Stats, project: Sequence[Location], host: Host) -> str:
    """Render statistics. `project` holds the folders that they are about, or none for all."""
    roots = [root for share in stats.projects if (root := paths.parse(share.name))]
    return templates.get_template("stats.html").render(
        stats=stats,
        activity=activity(stats.days),
        project=project,
        host=host,
        short_path=lambda path: _short_path(path, project, roots),
        folder_names=folder_names([share.name for share in stats.projects]),
    )


def activity(days: Sequence[Day]) -> Activity:
    """Sum the days by day, week or month, whichever first fits a chart. Idle ones are included."""
    if not days:
        return Activity("day", [])
    first, last = (date.fromisoformat(day.date) for day in (days[0], days[-1]))
    span = max((last - first).days + 1, _FEWEST_COLUMNS)
    period = next((p for p in _PERIODS if span <= p.days * _MOST_COLUMNS), _PERIODS[-1])
    chats: Counter[date] = Counter()
    messages: Counter[date] = Counter()
    for day in days:
        start = period.start_of(date.fromisoformat(day.date))
        chats[start] += day.chats
        messages[start] += day.messages
    starts = sorted({period.start_of(last - timedelta(back)) for back in range(span)})
    columns = [
        ActivityColumn(period.label.format(start), chats[start], messages[start])
        for start in starts
    ]
    return Activity(period.unit, columns)


def _short_path(path: str, project: Sequence[Location], roots: Sequence[Location]) -> str:
    file = paths.parse(path)
    for root in project or roots:
        if file and root.contains(file):
            return (
                root.relative(file) if len(project) == 1 else f"{root.name}/{root.relative(file)}"
            )
    return path
