"""One open `state.vscdb`, with the folders around it that its chats refer to."""

from functools import cached_property

from chattrail._core.machine import Machine
from chattrail._core.model import Clue, Evidence
from chattrail._sources.cursor.attachments import PastedImages
from chattrail._sources.cursor.tables import Tables
from chattrail._sources.cursor.workspaces import Workspaces
from chattrail._sources.locations import is_window_storage
from chattrail._sources.source import Store, StoreKind
from chattrail._sources.toolkit.database import Database

_MAY_BE_CUT_SHORT = (StoreKind.OLD_DB, StoreKind.ORPHANS)


class Profile:
    """It remembers what it has looked up, so it serves for one sync at most."""

    def __init__(self, store: Store, machine: Machine) -> None:
        self.kind = store.kind
        self.tables = Tables(Database(store.path, machine, salvage=self.kind in _MAY_BE_CUT_SHORT))
        folder = store.path.parent
        self.window = folder.name if is_window_storage(folder) else None
        """The id of the window that the database belongs to. The global one belongs to none."""
        storage = folder.parent if self.window else folder.parent / "workspaceStorage"
        self.workspaces = Workspaces(storage, machine)
        self.images = PastedImages(storage)

    @cached_property
    def window_clues(self) -> tuple[Clue, ...]:
        folders = self.workspaces.of_window(self.window) if self.window else ()
        return tuple(Clue(Evidence.WINDOW, folder) for folder in folders)

    @property
    def is_old_copy(self) -> bool:
        return self.kind is StoreKind.OLD_DB

    def close(self) -> None:
        self.tables.database.close()
