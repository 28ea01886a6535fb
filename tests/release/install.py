"""Installs a release from this repository's history into a virtual environment of its own."""

import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Installation:
    python: Path
    source: Path


TODAY = Installation(Path(sys.executable), ROOT)


def install(commit, folder):
    """Return the installed release, or skip the test when the history lacks its commit."""
    source, environment = folder / "source", folder / "venv"
    _check_out(commit, source)
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(build, cwd=source, check=True)

    venv.create(environment, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": environment, "platbase": environment})
    (wheel,) = source.glob("dist/*.whl")
    with ZipFile(wheel) as files:
        files.extractall(paths["purelib"])
    # The release borrows our dependencies, so one that the product drops moves to the dev group.
    # Python ignores the .pth files of borrowed folders, which keeps today's code out of reach.
    borrowed = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(borrowed), encoding="locale")
    name = "python.exe" if sys.platform == "win32" else "python"
    return Installation(Path(paths["scripts"], name), source)


def _check_out(commit, folder):
    if not (ROOT / ".git").exists():
        pytest.skip("the release is installed from git's history, and this is no clone")
    git = ["git", "-C", ROOT]
    if subprocess.run([*git, "cat-file", "-e", commit], capture_output=True).returncode:
        pytest.skip(f"this clone lacks the release {commit[:7]}: run `git fetch --unshallow`")
    packed = folder.with_suffix(".zip")
    subprocess.run([*git, "archive", "--output", packed, commit], check=True)
    with ZipFile(packed) as files:
        files.extractall(folder)
