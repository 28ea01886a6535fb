"""The user's surroundings as one value, so that tests can describe another machine."""

import os
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import platformdirs
from attrs import field, frozen


def _wall_clock() -> int:
    return time.time_ns() // 1_000_000


@frozen
class Machine:
    home: Path
    env: Mapping[str, str] = field(factory=dict, repr=False)
    platform: str = sys.platform
    now: Callable[[], int] = _wall_clock
    """The time in epoch milliseconds."""
    mounts: Path = Path("/mnt")
    """Where WSL mounts the Windows drives."""

    @classmethod
    def current(cls) -> "Machine":
        return cls(Path.home(), dict(os.environ))

    @property
    def data_dir(self) -> Path:
        return self._own_dir("CHATTRAIL_DATA_DIR", platformdirs.user_data_dir)

    @property
    def settings_path(self) -> Path:
        return self._own_dir("CHATTRAIL_CONFIG_DIR", platformdirs.user_config_dir) / "settings.toml"

    @property
    def wsl_distro(self) -> str | None:
        return self.env.get("WSL_DISTRO_NAME")

    def _own_dir(self, variable: str, default: Callable[[str], str]) -> Path:
        chosen = self.env.get(variable) or default("chattrail")
        return Path(chosen).expanduser().absolute()
