import pytest

from tests.import_.saved import FARES


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "cab"
    (folder / ".specstory/history").mkdir(parents=True)
    (folder / "src").mkdir()
    (folder / "src/fares.py").write_text(FARES)
    return folder
