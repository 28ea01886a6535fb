"""The one TOML file that the command line and every editor share."""

import codecs
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrs import field, frozen

from chattrail._core import paths
from chattrail._core.atomic_write import atomic_write, make_folder
from chattrail._core.errors import ChattrailError
from chattrail._core.model import Problem, ProblemKind


@frozen
class Settings:
    other_agents: bool = False
    keep_deleted_days: int = 30
    exclude: tuple[str, ...] = ()
    links: Mapping[str, str] = field(factory=dict)
    """From a folder's old place to its new one."""
    auto_export: Mapping[str, str] = field(factory=dict)
    """From a project to the folder that is kept current, which may be relative to it."""
    problems: tuple[Problem, ...] = ()


def _is_folder(value: object) -> bool:
    return isinstance(value, str) and paths.parse(os.path.expanduser(value)) is not None


def _is_table(value: object) -> bool:
    return isinstance(value, dict) and all(
        _is_folder(folder) and isinstance(target, str) for folder, target in value.items()
    )


_EXPECTED = {
    "other_agents": "true or false",
    "keep_deleted_days": "a whole number of days",
    "exclude": "a list of absolute folders",
    "links": "a table from one absolute folder to another",
    "auto_export": "a table from a project's absolute folder to an export folder",
}


def _fits(name: str, value: Any) -> bool:
    match name:
        case "other_agents":
            return isinstance(value, bool)
        case "keep_deleted_days":
            return type(value) is int and value >= 0
        case "exclude":
            return isinstance(value, list) and all(map(_is_folder, value))
        case "links":
            return _is_table(value) and all(map(_is_folder, value.values()))
        case _:
            return _is_table(value)


# Falling back on the default for these would archive, or erase, what the user meant otherwise.
_NO_SAFE_DEFAULT = ("exclude", "keep_deleted_days")


def load_settings(path: Path) -> Settings:
    """Read the file, if there is one. A mistake that can do no harm is only a problem."""
    try:
        given = tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        hint = "A Windows path needs single quotes: 'C:\\src'"
        raise ChattrailError(f"{path} is not valid TOML: {error}. {hint}") from error

    values: dict[str, Any] = {}
    problems = []
    for name, value in given.items():
        if name not in _EXPECTED:
            known = f"The settings are {', '.join(_EXPECTED)}"
            problems.append(
                Problem(ProblemKind.SETTINGS, str(path), "no such setting", name, known)
            )
        elif _fits(name, value):
            values[name] = tuple(value) if isinstance(value, list) else value
        elif name in _NO_SAFE_DEFAULT:
            raise ChattrailError(f"{path}: {name} must be {_EXPECTED[name]}")
        else:
            reason = f"ignored, as it must be {_EXPECTED[name]}"
            problems.append(Problem(ProblemKind.SETTINGS, str(path), reason, name))
    return Settings(**values, problems=tuple(problems))


@contextmanager
def edit_settings(path: Path) -> Iterator[dict[str, Any]]:
    """Change the file in place, keeping the user's comments and layout."""
    import tomlkit  # Slow to import, and seldom needed.

    load_settings(path)
    document = tomlkit.parse(_text(path))
    yield document
    target = path.resolve()
    make_folder(target.parent)
    with atomic_write(target) as draft:
        draft.write(tomlkit.dumps(document).encode())


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if wide else "utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise ChattrailError(f"Cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ChattrailError(f"Cannot read {path}: save it as UTF-8") from error
