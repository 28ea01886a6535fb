import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.packaging.checkout import ROOT, TARGETS

pytestmark = pytest.mark.skipif(not TARGETS, reason="needs a checkout that `npm test` has set up")


def script(name, *arguments, **env):
    command = [shutil.which("node"), ROOT / "scripts" / name, *arguments]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


def test_what_cannot_be_installed_is_named_in_one_message():
    done = script("test.mjs", PATH="")

    first, *items = done.stderr.strip().splitlines()
    assert done.returncode == 1
    assert first.startswith("error: Install these")
    assert [item.split()[1] for item in items] == ["git"]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
@pytest.mark.parametrize(("ci", "expected"), [("", []), ("true", ["update", "install"])])
def test_sudo_is_used_unasked_only_in_ci(tmp_path, ci, expected):
    calls = tmp_path / "calls"
    calls.touch()
    for name in ("sudo", "apt-get"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$4" >> "{calls}"\n')
        (tmp_path / name).chmod(0o755)
    as_a_user = """
        process.getuid = () => 1000;
        const { installPrograms } = await import("./scripts/lib/setup.mjs");
        await installPrograms(["chromium"]);
    """

    subprocess.run(
        [shutil.which("node"), "--input-type=module", "--eval", as_a_user],
        env={"PATH": str(tmp_path), "CI": ci},
        stdin=subprocess.DEVNULL,
        cwd=ROOT,
        check=True,
    )

    assert calls.read_text().split() == expected


def test_unknown_target_is_refused_with_the_choices():
    done = script("package.mjs", "linux")

    assert done.returncode == 1
    assert "no package for linux. Choose from linux-x64, " in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Cursor is a shell script")
def test_start_gives_a_desktop_editor_the_demo_and_a_profile_of_its_own(tmp_path):
    calls, editor = tmp_path / "calls", tmp_path / "cursor"
    editor.write_text(f'#!/bin/sh\nprintf "%s\\t" "$@" >> "{calls}"\necho >> "{calls}"\n')
    editor.chmod(0o755)

    done = script("start.mjs", PATH=f"{tmp_path}:{os.environ['PATH']}", TMPDIR=str(tmp_path))

    assert done.returncode == 0, done.stderr
    install, launch = (line.strip().split("\t") for line in calls.read_text().splitlines())
    profile = Path(launch[launch.index("--user-data-dir") + 1])
    settings = json.loads((profile / "User/settings.json").read_text())
    assert install[:4] == launch[:4]
    assert "--classic" in launch
    assert tmp_path in profile.parents
    assert Path(install[install.index("--install-extension") + 1]).is_file()
    assert Path(launch[-1], "spoke/fares.py").is_file()
    assert Path(settings["chattrail.cursorDirs"][0], "globalStorage/state.vscdb").is_file()
