import pytest

from tests.blame.shop import Shop


@pytest.fixture
def shop(tmp_path, cursor, history):
    return Shop(tmp_path.resolve() / "shop", cursor, history)
