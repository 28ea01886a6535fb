"""The checkout under test, and which of its packages the running command has built."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

TARGETS = os.environ.get("CHATTRAIL_TEST_TARGETS", "").split()
"""`npm test` builds the .vsix for this machine, and `npm run test:packages` builds them all."""

PYTHONS = [path for path in os.environ.get("CHATTRAIL_TEST_PYTHONS", "").split(os.pathsep) if path]
"""The interpreters on which `npm run test:packages` installs the wheel and the git URL."""


def vsix_path(target):
    return ROOT / "dist" / f"chattrail-{target}.vsix"
