"""What the editor is told of the requests behind a line or a change."""

import pytest
from pygls.exceptions import JsonRpcInvalidParams

from tests.support.cursor import edit, reply, user
from tests.support.repository import Repository

pytestmark = pytest.mark.asyncio


async def test_a_bare_yes_comes_with_the_request_that_it_refers_to(start, cursor, tmp_path):
    repository = Repository(tmp_path.resolve() / "shop")
    tax = repository.write("tax.py", "STANDARD_VAT_RATE = Decimal('0.19')\n")
    turns = (user("Add the VAT rate"), reply("Is it 19%?"), user("yes"))
    cursor.add_chat("VAT", *turns, edit(tax, None, tax.read_text()), workspace=repository.root)
    repository.commit()
    editor = await start(repository.root)
    folder = repository.root.as_uri()

    assert "> Add the VAT rate\n\nThen: “yes”" in await editor.hover(tax.as_uri(), 1)

    uncommitted, commit = await editor.ask("changes", folder=folder)
    nothing = await editor.ask("explainChange", folder=folder, rev=uncommitted["rev"])
    explained = await editor.ask("explainChange", folder=folder, rev=commit["rev"])
    assert nothing.markdown == ""
    assert "> Add the VAT rate" in explained.markdown
    with pytest.raises(JsonRpcInvalidParams, match="not in a git repository"):
        await editor.ask("changes", folder=tmp_path.as_uri())
