"""Reading an archive that may be damaged."""

import sqlite3
from contextlib import suppress
from sqlite3 import Connection


def chat_numbers(db: Connection) -> list[int]:
    """From each table that lists them, as far as it can be read."""
    numbers: set[int] = set()
    for query in (
        "SELECT chat FROM heads",
        "SELECT number FROM chats",
        "SELECT DISTINCT chat FROM pages ORDER BY chat DESC",
    ):
        with suppress(sqlite3.Error):
            for (number,) in db.execute(query):
                numbers.add(number)
    return sorted(number for number in numbers if isinstance(number, int))
