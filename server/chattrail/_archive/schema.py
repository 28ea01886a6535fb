"""The archive's tables, as numbered migrations. Append one; never edit a released one.

To change a derived table, or what goes into it, append `rebuild_derived`.
"""

import re
import sqlite3
from collections.abc import Callable

_TABLE_NAME = re.compile(r"CREATE (?:VIRTUAL )?TABLE (\w+)")
_FIRST_TABLES = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO meta VALUES ('identity', lower(hex(randomblob(8)))), ('revision', 0);

CREATE TABLE chats (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    source TEXT NOT NULL,
    agent TEXT NOT NULL,
    created_at INTEGER,
    updated_at INTEGER,
    message_count INTEGER NOT NULL,
    length INTEGER NOT NULL,
    model TEXT,
    mode TEXT,
    status TEXT,
    branch TEXT,
    archived INTEGER NOT NULL,
    parent_id TEXT,
    prompts_only INTEGER NOT NULL,
    clues TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'live',
    deleted_at INTEGER,
    stale INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL
);
CREATE TABLE heads (chat INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE pages (
    chat INTEGER NOT NULL,
    start INTEGER NOT NULL,
    data BLOB NOT NULL,
    bulk BLOB NOT NULL,
    PRIMARY KEY (chat, start)
);
CREATE TABLE files (
    chat INTEGER NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    action TEXT NOT NULL,
    PRIMARY KEY (chat, path)
) WITHOUT ROWID;
CREATE INDEX files_by_name ON files (name);
CREATE TABLE prompts (
    chat_id TEXT NOT NULL,
    digest INTEGER NOT NULL,
    log TEXT,
    PRIMARY KEY (chat_id, digest)
) WITHOUT ROWID;
CREATE INDEX prompts_by_digest ON prompts (digest);

CREATE TABLE stores (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    path TEXT NOT NULL,
    stamp TEXT,
    UNIQUE (kind, path)
);
CREATE TABLE sightings (
    chat_id TEXT NOT NULL,
    store INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    whole INTEGER NOT NULL,
    stale INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (chat_id, store)
) WITHOUT ROWID;
CREATE INDEX sightings_by_store ON sightings (store);
CREATE TABLE notes (
    chat_id TEXT NOT NULL,
    store INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (chat_id, store)
) WITHOUT ROWID;
CREATE INDEX notes_by_store ON notes (store);
CREATE TABLE problems (
    store INTEGER NOT NULL,
    chat_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    path TEXT NOT NULL,
    reason TEXT NOT NULL,
    record TEXT NOT NULL,
    hint TEXT NOT NULL
);
CREATE INDEX problems_by_origin ON problems (store, chat_id);

CREATE TABLE barred (chat_id TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE folders (location TEXT PRIMARY KEY, actual TEXT, worktree TEXT, remote TEXT);
CREATE TABLE commits (
    hash TEXT PRIMARY KEY,
    branch TEXT NOT NULL,
    timestamp INTEGER,
    lines_added INTEGER NOT NULL,
    ai_lines_added INTEGER NOT NULL
) WITHOUT ROWID
"""


def _create_tables(db: sqlite3.Connection) -> None:
    for statement in _FIRST_TABLES.split(";"):
        db.execute(statement)
    rebuild_derived(db)


def rebuild_derived(db: sqlite3.Connection) -> None:
    """Make the search, blame and statistics tables anew. The next sync fills them."""
    from chattrail._archive import edit_index, search_index, stats_index

    statements = (*search_index.SCHEMA, *edit_index.SCHEMA, *stats_index.SCHEMA)
    for table in _TABLE_NAME.findall("\n".join(statements)):
        db.execute(f"DROP TABLE IF EXISTS {table}")
    for statement in statements:
        db.execute(statement)
    db.execute("UPDATE chats SET stale = 1")


_MIGRATIONS: tuple[Callable[[sqlite3.Connection], None], ...] = (_create_tables,)
VERSION = len(_MIGRATIONS)


def version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Each step commits together with its number, so a kill leaves a whole version."""
    for done in range(version(db), VERSION):
        db.execute("BEGIN IMMEDIATE")
        with db:
            _MIGRATIONS[done](db)
            db.execute(f"PRAGMA user_version = {done + 1}")
