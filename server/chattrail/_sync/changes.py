"""What has changed since the last sync, as far as it shows without opening a store."""

import os
from collections.abc import Sequence
from sqlite3 import Connection

from chattrail._archive import meta, stores
from chattrail._core.settings import Settings
from chattrail._sources.discover import stamp
from chattrail._sources.source import READER_VERSION, Store


def changed_stores(db: Connection, present: Sequence[Store]) -> dict[Store, str]:
    """Return the stores whose stamp differs from that of the last sync, with the new stamp."""
    known = stores.stamps(db)
    stamps = {store: stamp(store) for store in present}
    # A store that we were not asked to read may be another window's, so only a lost file counts.
    stamps |= {store: stores.GONE for store in known if store not in stamps and _is_gone(store)}
    return {store: now for store, now in stamps.items() if now != known.get(store)}


def outdated_inputs(db: Connection, settings: Settings) -> dict[str, str]:
    """Return the reader version and the exclusions, by `meta` key, where they have changed.

    A reader version from a later release stays: that release would otherwise read all again.
    """
    outdated = {}
    if int(meta.get(db, "reader") or 0) < READER_VERSION:
        outdated["reader"] = str(READER_VERSION)
    exclusions = (settings.exclude, sorted(settings.links.items())) if settings.exclude else ()
    if meta.get(db, "exclusions") != repr(exclusions):
        outdated["exclusions"] = repr(exclusions)
    return outdated


def _is_gone(store: Store) -> bool:
    try:
        os.stat(store.path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
