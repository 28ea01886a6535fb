import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.packaging.checkout import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
SHIPPED = [
    *PYPROJECT["project"]["dependencies"],
    *(line for extra in PYPROJECT["project"]["optional-dependencies"].values() for line in extra),
]
WANTED = {
    "requirements.txt": SHIPPED,
    "requirements-dev.txt": [
        *SHIPPED,
        *PYPROJECT["dependency-groups"]["dev"],
        *PYPROJECT["build-system"]["requires"],
    ],
}


def pins(lock):
    """Each package's version. A pin without a hash does not count."""
    found = re.findall(r"^(\S+)==(\S+).*\n +--hash=sha256:", (ROOT / lock).read_text(), re.M)
    return {canonicalize_name(name): version for name, version in found}


@pytest.mark.parametrize("lock", WANTED)
def test_lock_satisfies_pyproject(lock):
    pinned = pins(lock)

    def is_met(requirement):
        version = pinned.get(canonicalize_name(requirement.name))
        return version is not None and version in requirement.specifier

    unmet = [line for line in WANTED[lock] if not is_met(Requirement(line))]

    assert unmet == [], "run `npm run lock`"


def test_tests_run_on_the_versions_that_ship():
    assert pins("requirements.txt").items() <= pins("requirements-dev.txt").items()


@pytest.mark.parametrize("lock", WANTED)
def test_python_lock_names_no_address(lock):
    assert "://" not in (ROOT / lock).read_text()


def test_npm_lock_names_no_download_address():
    assert '"resolved": "http' not in (ROOT / "package-lock.json").read_text("utf-8")
