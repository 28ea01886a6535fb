"""Find the stores of this user, or those under the paths that the user names."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from attrs import frozen

from chattrail._core.machine import Machine
from chattrail._core.model import Problem, ProblemKind
from chattrail._core.text import well_formed
from chattrail._sources import locations
from chattrail._sources.source import Store, StoreKind, StoreUnavailable
from chattrail._sources.toolkit.database import Database
from chattrail._sources.toolkit.records import files_stamp

_DATABASE = "state.vscdb"
_SIDE_FILES = ("-wal", "-shm", "-journal")


@frozen
class Discovery:
    stores: tuple[Store, ...]
    """Best kind first."""
    looked: tuple[Path, ...]
    """Where Cursor's data was sought, to tell a user who has none."""
    problems: tuple[Problem, ...]
    """Folders that may not be listed. The stores under them are unknown, not gone."""


def discover(
    machine: Machine, *, only: Sequence[Path] = (), also: Sequence[Path] = (), deep: bool = False
) -> Discovery:
    """`only` replaces the usual places. `also` adds the `User` folder of the editor we run in."""
    search = _Search(machine, deep)
    if only:
        for path in only:
            search.given(Path(os.path.abspath(os.path.expanduser(path))))
    else:
        search.usual_places(also)
    rank = list(StoreKind)
    stores = sorted(search.stores, key=lambda store: rank.index(store.kind))
    return Discovery(
        tuple(dict.fromkeys(stores)),
        tuple(dict.fromkeys(search.looked)),
        tuple(dict.fromkeys(search.problems)),
    )


def stamp(store: Store) -> str:
    """A token that changes whenever a scan of the store could give something else."""
    own = files_stamp(store.path)
    if store.kind in (StoreKind.WORKSPACE_DB, StoreKind.PROMPT_LOG):
        return f"{own} {files_stamp(store.path.with_name('workspace.json'))}"
    return own


class _Search:
    """Collects what is found. A folder that two paths lead to is searched once."""

    def __init__(self, machine: Machine, deep: bool) -> None:
        self.stores: list[Store] = []
        self.looked: list[Path] = []
        self.problems: list[Problem] = []
        self._machine = machine
        self._deep = deep
        self._searched: set[tuple[str, str]] = set()

    def usual_places(self, also: Sequence[Path]) -> None:
        machine = self._machine
        cursors, others = locations.cursor_user_data(machine), locations.vs_code_user_data(machine)
        editors = (_user_data_above(Path(os.path.abspath(path))) for path in also)
        for folder in (*locations.portable_user_data(machine), *filter(None, editors)):
            (cursors if self._is_cursor(folder) else others).append(folder)
        homes = locations.cursor_homes(machine)
        self.looked += cursors + homes
        for folder in cursors:
            self._cursor_user_data(folder)
        for folder in homes:
            self._cursor_home(folder)
        for folder in others:
            self._vs_code_user(folder / "User")
        for folder in locations.claude_code_homes(machine):
            projects = self._subfolders(folder / "projects")
            self.stores += [Store(StoreKind.CLAUDE_CODE, project) for project in projects]
        for folder in locations.codex_homes(machine):
            self._add(StoreKind.CODEX, folder / "sessions")
            self._add(StoreKind.CODEX, folder / "archived_sessions")

    def given(self, path: Path) -> None:
        self.looked.append(path)
        if os.path.isfile(path):
            self._database_file(path)
            return
        self._cursor_user_data(path)
        self._cursor_user(path)
        self._cursor_home(path)
        if _DATABASE in self._names(path):
            self._database_file(path / _DATABASE)

    def _cursor_user_data(self, folder: Path) -> None:
        self._cursor_user(folder / "User")
        if self._deep and self._is_new("user data", folder):
            self._add(StoreKind.WEB_CACHE, folder / "WebStorage")

    def _cursor_user(self, user: Path) -> None:
        if not self._is_new("user", user):
            return
        storage = user / "globalStorage"
        self._storage(storage, StoreKind.GLOBAL_DB, *self._orphans())
        self._add(StoreKind.AGENT_HOST, storage / "anysphere.cursor-agent-host" / "sessions")
        for window in self._subfolders(user / "workspaceStorage"):
            self._storage(window, StoreKind.WORKSPACE_DB, StoreKind.PROMPT_LOG)

    def _storage(self, folder: Path, *kinds: StoreKind) -> None:
        for name in self._names(folder):
            if name == _DATABASE:
                self.stores += [Store(kind, folder / name) for kind in kinds]
            elif self._deep and _is_old_database(name):
                self.stores.append(Store(StoreKind.OLD_DB, folder / name))

    def _cursor_home(self, home: Path) -> None:
        if not self._is_new("home", home):
            return
        for project in self._subfolders(home / "projects"):
            self._add(StoreKind.TRANSCRIPTS, project / "agent-transcripts")
            self._add(StoreKind.RULES, project / "rules")
        self._add(StoreKind.CLI_STORE, home / "chats")
        self._add(StoreKind.CLI_STORE, home / "acp-sessions")
        self._add(StoreKind.TRACKING_DB, home / "ai-tracking" / "ai-code-tracking.db")

    def _vs_code_user(self, user: Path) -> None:
        if not self._is_new("user", user):
            return
        self._add(StoreKind.COPILOT, user / "globalStorage" / "emptyWindowChatSessions")
        for window in self._subfolders(user / "workspaceStorage"):
            self._add(StoreKind.COPILOT, window / "chatSessions")

    def _database_file(self, file: Path) -> None:
        kinds = [StoreKind.GLOBAL_DB, *self._orphans(), StoreKind.PROMPT_LOG]
        tables = self._tables(file) or set()
        if "blobs" in tables:
            kinds = [StoreKind.CLI_STORE]
        elif "ai_code_hashes" in tables:
            kinds = [StoreKind.TRACKING_DB]
        elif locations.is_window_storage(file.parent):
            kinds = [StoreKind.WORKSPACE_DB, StoreKind.PROMPT_LOG]
        self.stores += [Store(kind, file) for kind in kinds]

    def _orphans(self) -> list[StoreKind]:
        return [StoreKind.ORPHANS] if self._deep else []

    def _is_cursor(self, user_data: Path) -> bool:
        if user_data.name in (*locations.CURSOR_NAMES, *locations.VS_CODE_NAMES):
            return user_data.name in locations.CURSOR_NAMES
        storage = user_data / "User" / "globalStorage"
        names = self._names(storage)
        if any(name.startswith("anysphere.") for name in names):
            return True
        if _DATABASE not in names:
            return False
        # One that cannot be read now is kept, so that the user hears why.
        tables = self._tables(storage / _DATABASE)
        return tables is None or "cursorDiskKV" in tables

    def _tables(self, file: Path) -> set[str] | None:
        try:
            with closing(Database(file, self._machine)) as database:
                return database.tables()
        except StoreUnavailable:
            return None

    def _is_new(self, role: str, folder: Path) -> bool:
        mark = role, os.path.normcase(os.path.realpath(folder))
        new = mark not in self._searched
        self._searched.add(mark)
        return new

    def _add(self, kind: StoreKind, path: Path) -> None:
        try:
            os.stat(path)
        except OSError as error:
            self._report(error, path.parent)
        else:
            self.stores.append(Store(kind, path))

    def _subfolders(self, folder: Path) -> list[Path]:
        return [path for name in self._names(folder) if os.path.isdir(path := folder / name)]

    def _names(self, folder: Path) -> list[str]:
        try:
            return sorted(os.listdir(folder))
        except OSError as error:
            self._report(error, folder)
            return []

    def _report(self, error: OSError, folder: Path) -> None:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            return
        while not os.path.lexists(folder) and folder != folder.parent:
            folder = folder.parent
        hint = "Check that you may read it"
        path = well_formed(str(folder))
        self.problems.append(Problem(ProblemKind.FORBIDDEN, path, "cannot be listed", hint=hint))


def _user_data_above(path: Path) -> Path | None:
    return next((folder.parent for folder in (path, *path.parents) if folder.name == "User"), None)


def _is_old_database(name: str) -> bool:
    old = name.startswith((f"{_DATABASE}.backup", f"{_DATABASE}.corrupted"))
    return old and not name.endswith(_SIDE_FILES)


def no_data_message(found: Discovery) -> str:
    places = "".join(f"\n  {path}" for path in found.looked)
    return (
        f"No Cursor data found. We looked in:{places}\n"
        "If yours is elsewhere, name its folder with --cursor-dir PATH."
    )
