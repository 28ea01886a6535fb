"""The fixtures of `fixtures/cursor`, and reading stores without an archive in between."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from chattrail._sources.discover import discover
from chattrail._sources.registry import open_source
from tests.support.cursor import HEADER_TABLE, TABLES

FIXTURES = Path(__file__).parents[2] / "fixtures" / "cursor"


def load_fixture(name):
    return json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))["files"]


def write_files(files, user_data):
    for name, content in files.items():
        path = user_data / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if ".vscdb" in name:
            _write_database(path, content)
        else:
            path.write_text(str(_stored(content)), encoding="utf-8")


def read_everything(machine, **where):
    """The best copy of each chat by its id, and every problem that was met."""
    chats, problems = {}, []
    for store in discover(machine, **where).stores:
        with closing(open_source(store, machine)) as source:
            scan = source.scan()
            problems += scan.problems
            for entry in scan.entries:
                reading = source.read(entry.id)
                problems += reading.problems
                if reading.chat:
                    chats.setdefault(entry.id, reading.chat)
    return chats, problems


def _write_database(path, tables):
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript("PRAGMA synchronous = OFF;" + TABLES)
        if "composerHeaders" in tables:
            db.executescript(HEADER_TABLE)
        for row in tables.get("composerHeaders", ()):
            insert = (
                f"INSERT INTO composerHeaders ({', '.join(row)}) VALUES (?{', ?' * (len(row) - 1)})"
            )
            db.execute(insert, [_stored(value) for value in row.values()])
        for table in ("ItemTable", "cursorDiskKV"):
            rows = [(key, _stored(value)) for key, value in tables.get(table, {}).items()]
            db.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)


def _stored(value):
    plain = _expanded(value)
    return json.dumps(plain, separators=(",", ":")) if isinstance(plain, dict | list) else plain


def _expanded(value):
    match value:
        case {"$json": inner}:
            return json.dumps(_expanded(inner))
        case {"$hex": inner}:
            return json.dumps(_expanded(inner)).encode().hex()
        case dict():
            return {key: _expanded(inner) for key, inner in value.items()}
        case list():
            return [_expanded(inner) for inner in value]
    return value
