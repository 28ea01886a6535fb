"""Today's code answers as the release does, on an archive and a backup that the release wrote."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.release.compare import differences
from tests.release.install import ROOT, TODAY, install
from tests.release.scenario import write_scenario

RELEASE = "31ef299e1869cbeb019365e9160917a0d33cbdc4"
STAGES = ["CLI before a sync", "API before a sync", "sync", "CLI after a sync", "API after a sync"]
STAGES += ["LSP", "changes"]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return install(RELEASE, tmp_path_factory.mktemp("release").resolve())


@pytest.fixture(scope="module")
def answers(release, tmp_path_factory):
    """For each subject, the release's answers and today's."""
    root = tmp_path_factory.mktemp("scenario").resolve()
    env = write_scenario(release, root).env
    with ThreadPoolExecutor(2) as pool:
        asked = {
            subject: [
                pool.submit(ask, installation, subject, root / f"{name}-{subject}", env)
                for name, installation in (("released", release), ("today", TODAY))
            ]
            for subject in ("archive", "backup", "surface")
        }
    return {subject: [side.result() for side in sides] for subject, sides in asked.items()}


def ask(installation, subject, folder, env):
    """Return an installation's answers, given its own copy of the archive and the settings."""
    folder.mkdir()
    own = {name: str(folder / name) for name in ("CHATTRAIL_DATA_DIR", "CHATTRAIL_CONFIG_DIR")}
    if subject != "backup":
        for name, copy in own.items():
            shutil.copytree(env[name], copy)
    command = [installation.python, "-m", "tests.release.questions", subject]
    env = env | own | {"PYTHONPATH": str(ROOT)}
    subprocess.run(command, cwd=folder, env=env, check=True, timeout=300)
    return json.loads((folder / "answers.json").read_text().replace(folder.name, "own"))


def assert_compatible(released, today):
    assert released
    found = list(differences(released, today))
    assert not found, "\n".join(found[:30])


@pytest.mark.parametrize("subject", ["archive", "backup"])
@pytest.mark.parametrize("stage", STAGES)
def test_answers_stay_the_same(answers, subject, stage):
    released, today = answers[subject]
    assert_compatible(released[stage], today[stage])


@pytest.mark.parametrize("interface", ["CLI", "API", "MCP", "web"])
def test_public_names_stay(answers, interface):
    released, today = answers["surface"]
    assert_compatible(released[interface], today[interface])


def test_each_side_runs_its_own_code(answers, release):
    for released, today in answers.values():
        assert Path(released["package"]).is_relative_to(release.python.parents[1])
        assert Path(today["package"]).is_relative_to(ROOT)
