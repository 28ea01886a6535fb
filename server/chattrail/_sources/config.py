"""Where a sync looks, and under which settings."""

from pathlib import Path

from attrs import evolve, frozen

from chattrail._core.machine import Machine
from chattrail._core.model import Problem, ProblemKind
from chattrail._core.settings import Settings
from chattrail._core.text import is_well_formed
from chattrail._sources.discover import Discovery, discover
from chattrail._sources.registry import is_opt_in


@frozen
class SourceConfig:
    machine: Machine
    settings: Settings
    only: tuple[Path, ...] = ()
    """Folders to read in place of the user's own."""
    also: tuple[Path, ...] = ()
    """Folders to read besides."""

    def everything(self, *, deep: bool = False) -> Discovery:
        """Every store there is, whether or not the settings let us read it."""
        found = discover(self.machine, only=self.only, also=self.also, deep=deep)
        misnamed = [store for store in found.stores if not is_well_formed(store.path)]
        if not misnamed:
            return found
        reason = "its name is not valid UTF-8"
        problems = (Problem(ProblemKind.BAD_RECORD, ascii(str(s.path)), reason) for s in misnamed)
        stores = tuple(store for store in found.stores if store not in misnamed)
        return evolve(found, stores=stores, problems=(*found.problems, *problems))

    def readable(self, *, deep: bool = False) -> Discovery:
        found = self.everything(deep=deep)
        if self.settings.other_agents:
            return found
        return evolve(found, stores=tuple(s for s in found.stores if not is_opt_in(s.kind)))
