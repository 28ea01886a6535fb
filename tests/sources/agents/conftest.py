import shutil

import pytest

from tests.support.agents import FIXTURES, read_store, write


@pytest.fixture
def read_log(cursor, tmp_path):
    """Read the one chat of a store that holds these records."""

    def read_log(kind, content, name="rollout-c.jsonl"):
        write(tmp_path / "store" / name, content)
        (reading,) = read_store(kind, tmp_path / "store", cursor.machine)[1].values()
        return reading

    return read_log


@pytest.fixture
def install(cursor):
    """Turn the other agents on, and copy one of `fixtures/agents/cases` into the home folder."""
    write(cursor.machine.settings_path, "other_agents = true\n")
    return lambda case, place: shutil.copytree(FIXTURES / "cases" / case, cursor.home / place)
