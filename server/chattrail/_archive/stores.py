"""The stores that we have met, and how each looked when it was last read in full."""

from pathlib import Path
from sqlite3 import Connection

from chattrail._sources.source import Store, StoreKind


def number_of(db: Connection, store: Store) -> int:
    """Its number, given now if it is new."""
    key = (store.kind.value, str(store.path))
    db.execute("INSERT OR IGNORE INTO stores (kind, path) VALUES (?, ?)", key)
    found = db.execute("SELECT number FROM stores WHERE kind = ? AND path = ?", key)
    return int(found.fetchone()[0])


GONE = "gone"
"""The stamp of a store whose file is no longer there."""


def stamps(db: Connection) -> dict[Store, str | None]:
    found = db.execute("SELECT kind, path, stamp FROM stores")
    return {Store(StoreKind(kind), Path(path)): stamp for kind, path, stamp in found}


def set_stamp(db: Connection, store: int, stamp: str | None) -> None:
    db.execute("UPDATE stores SET stamp = ? WHERE number = ?", (stamp, store))


def clear_stamps(db: Connection) -> None:
    db.execute("UPDATE stores SET stamp = NULL")
