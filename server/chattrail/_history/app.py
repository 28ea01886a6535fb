"""What our own front ends need of a History besides: notices, offers and changes of settings."""

from pathlib import Path
from typing import TYPE_CHECKING

from chattrail._core import paths
from chattrail._core.paths import PathLike, Paths
from chattrail._core.settings import Settings, edit_settings
from chattrail._history.history import History

if TYPE_CHECKING:
    from chattrail._query.results import MovedFolder


class AppHistory(History):
    @property
    def settings(self) -> Settings:
        return self._scope().settings

    @property
    def settings_path(self) -> Path:
        return self._machine.settings_path

    def add_editor_dir(self, path: PathLike) -> None:
        """Also read the Cursor that this path, at or under its `User` folder, belongs to."""
        self._editor_dirs += (Path(path),)

    def notices(self) -> list[str]:
        """What the user has yet to be told. Each is given once, to whichever front end asks."""
        archive = self._archive
        notices = []
        if archive.path.exists() and self.once("first run"):
            notices.append(
                f"Chattrail keeps a local copy of your chats in {archive.folder}, so that they"
                " outlive Cursor's updates. It stays on this machine."
            )
        if any(self.once(path.name) for path in archive.damaged_copies()):
            from chattrail._query.diagnostics import damage_reports

            with archive.reading() as db:
                notices.append(f"{damage_reports(db, archive)[-1]}.")
        return notices

    def damaged_copies(self) -> list[Path]:
        return self._archive.damaged_copies()

    def once(self, topic: str) -> bool:
        """True the first time that any front end raises the topic."""
        marker = self._archive.folder / "told" / paths.md5(topic)
        try:
            self._archive.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            marker.parent.mkdir(exist_ok=True)
            marker.touch(exist_ok=False)
        except OSError:
            return False
        return True

    def moved_folders(self, workspaces: Paths) -> list["MovedFolder"]:
        """Gone folders whose chats plainly fit the project."""
        from chattrail._query.moved_folders import moved_folders

        with self._open(workspaces) as catalog:
            return moved_folders(catalog)

    def unread_agents(self) -> list[str]:
        """The other agents whose data is here while the setting is off."""
        scope = self._scope()
        stores = () if scope.settings.other_agents else scope.everything().stores
        return sorted({store.kind.value for store in stores if store.kind.is_other_agent})

    def read_other_agents(self, wanted: bool) -> None:
        with edit_settings(self.settings_path) as document:
            document["other_agents"] = wanted

    def exclude(self, folder: PathLike) -> None:
        """Hide the folder's chats at once. The next sync erases those that Cursor still has."""
        with edit_settings(self.settings_path) as document:
            excluded = document.setdefault("exclude", [])
            if paths.resolve(folder) not in map(paths.resolve, excluded):
                excluded.append(str(paths.resolve(folder)))

    def set_auto_export(self, project: PathLike, folder: str | None) -> None:
        """None turns it off."""
        place = paths.resolve(project)
        with edit_settings(self.settings_path) as document:
            targets = document.setdefault("auto_export", {})
            for spelled in [key for key in targets if paths.resolve(key) == place]:
                del targets[spelled]
            if folder is not None:
                targets[str(place)] = folder
