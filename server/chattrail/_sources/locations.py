"""Where Cursor and other agents keep their folders on each system. None of them need exist."""

import os
from functools import lru_cache
from pathlib import Path

from chattrail._core import paths
from chattrail._core.machine import Machine

CURSOR_NAMES = ("Cursor", "Cursor Nightly", "Cursor - Insiders")
VS_CODE_NAMES = ("Code", "Code - Insiders")


def cursor_user_data(machine: Machine) -> list[Path]:
    """The folders that hold a `User` folder of Cursor's."""
    installed = [parent / name for parent in _application_data(machine) for name in CURSOR_NAMES]
    return [*installed, machine.home / ".cursor-server" / "data"]


def vs_code_user_data(machine: Machine) -> list[Path]:
    installed = [parent / name for parent in _application_data(machine) for name in VS_CODE_NAMES]
    return [*installed, machine.home / ".vscode-server" / "data"]


def portable_user_data(machine: Machine) -> list[Path]:
    """Of a portable editor, which may be Cursor or VS Code: both read the same variable."""
    return [folder / "user-data" for folder in _named(machine, "VSCODE_PORTABLE")]


def cursor_homes(machine: Machine) -> list[Path]:
    """`~/.cursor`, and the other places where Cursor's CLI keeps the same things."""
    return [
        *_named(machine, "CURSOR_DATA_DIR"),
        *_named(machine, "CURSOR_CONFIG_DIR"),
        *(home / ".cursor" for home in (machine.home, *_windows_home(machine))),
        *(folder / "cursor" for folder in _xdg_config(machine)),
    ]


def claude_code_homes(machine: Machine) -> list[Path]:
    return _named(machine, "CLAUDE_CONFIG_DIR") or [machine.home / ".claude"]


def codex_homes(machine: Machine) -> list[Path]:
    return _named(machine, "CODEX_HOME") or [machine.home / ".codex"]


def is_window_storage(folder: Path) -> bool:
    """Whether a folder is one of `workspaceStorage`, or a copy of one."""
    return folder.parent.name == "workspaceStorage" or os.path.exists(folder / "workspace.json")


def _application_data(machine: Machine) -> list[Path]:
    if machine.platform == "darwin":
        usual = [machine.home / "Library" / "Application Support"]
    elif machine.platform == "win32":
        usual = _named(machine, "APPDATA") or [machine.home / "AppData" / "Roaming"]
    else:
        windows = (home / "AppData" / "Roaming" for home in _windows_home(machine))
        usual = [*_xdg_config(machine), *windows]
    return _named(machine, "VSCODE_APPDATA") + usual


def _xdg_config(machine: Machine) -> list[Path]:
    # An editor started from the desktop may not see a variable that the shell sets.
    return [*_named(machine, "XDG_CONFIG_HOME"), machine.home / ".config"]


def _named(machine: Machine, variable: str) -> list[Path]:
    value = machine.env.get(variable)
    return [Path(value).absolute()] if value else []


def _windows_home(machine: Machine) -> list[Path]:
    """From inside WSL, the home of the Windows user who runs it. It is never guessed by name."""
    if not machine.wsl_distro:
        return []
    env, mounts = machine.env, machine.mounts
    # WSL appends the Windows PATH, which has this folder for the current user alone.
    apps = "/AppData/Local/Microsoft/WindowsApps"
    on_path = {entry.rstrip("/") for entry in env.get("PATH", "").split(os.pathsep)}
    by_path = [entry.removesuffix(apps) for entry in on_path if entry.endswith(apps)]
    home = (
        _mounted(env.get("USERPROFILE", ""), mounts)
        or (_mounted(by_path[0], mounts) if len(by_path) == 1 else None)
        or _mounted(_ask_windows(mounts), mounts)
    )
    return [home] if home else []


def _mounted(path: str, mounts: Path) -> Path | None:
    if Path(path).is_relative_to(mounts):
        return Path(path)
    place = paths.parse(path)
    return mounts / place.path[1] / place.path[4:] if place and place.path[2:3] == ":" else None


@lru_cache(maxsize=1)
def _ask_windows(mounts: Path) -> str:
    import subprocess

    command = [str(mounts / "c/Windows/System32/cmd.exe"), "/d", "/u", "/c", "echo %USERPROFILE%"]
    try:
        answer = subprocess.run(
            command, cwd=mounts / "c", stdin=subprocess.DEVNULL, capture_output=True, timeout=5
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return answer.stdout.decode("utf-16-le", errors="replace").strip()
