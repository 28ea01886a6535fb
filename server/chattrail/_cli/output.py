"""Results for a program to read: JSON, or lines of tab-separated fields."""

import json
import re
import sys
import time
from collections.abc import Iterable, Sequence

from chattrail._core.text import printable

# JSON may hold these as they are, but a terminal would obey them or UTF-8 could not encode them.
_UNSAFE = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def is_terminal() -> bool:
    return sys.stdout.isatty()


def print_json(data: object) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=2)
    sys.stdout.write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n")


def print_line(text: str) -> None:
    sys.stdout.write(printable(text) + "\n")


def print_rows(rows: Iterable[Iterable[object]]) -> None:
    for row in rows:
        print_line("\t".join(map(field, row)))


def field(value: object) -> str:
    """On one line, and safe to show."""
    return "" if value is None else re.sub("[\t\n]", " ", printable(str(value)))


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """Eight characters of a UUID are enough to name a chat, unless two of these share them."""
    short = {id_: id_[:8] if re.match("[0-9a-f]{8}-", id_) else id_ for id_ in ids}
    return short if len(set(short.values())) == len(short) else {id_: id_ for id_ in ids}


def local_time(ms: int | None, form: str = "%Y-%m-%dT%H:%M:%S%z") -> str:
    return "" if ms is None else time.strftime(form, time.localtime(ms // 1000))
