import pytest
import pytest_asyncio

from tests.lsp.client import Editor
from tests.lsp.shop import build_shop
from tests.support.cursor import FakeCursor


@pytest.fixture
async def start(cursor):
    """Starts a server on the test's own `cursor`, and waits for its first sync."""
    editors = []

    async def start(*folders, **session):
        editors.append(editor := await Editor.launch(cursor))
        await editor.begin(*folders, **session)
        return editor

    yield start
    for editor in editors:
        await editor.close()


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("lsp").resolve()
    return build_shop(FakeCursor(root / "home"), root / "café shop")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def editor(shop):
    """One server on the shop for all of a module's tests, which must change nothing."""
    editor = await Editor.launch(shop.cursor)
    await editor.begin(shop.folder)
    yield editor
    await editor.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def extension(shop):
    """The same, as our extension is served."""
    editor = await Editor.launch(shop.cursor)
    await editor.begin(shop.folder, storage=shop.cursor.home / "Code/User/globalStorage/ours")
    yield editor
    await editor.close()
