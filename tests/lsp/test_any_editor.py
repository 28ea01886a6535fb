"""What standard LSP gives an editor that has no extension of ours."""

import pytest
from lsprotocol import types
from markdown_it import MarkdownIt
from pygls.exceptions import JsonRpcInvalidParams

from chattrail._core.paths import resolve
from tests.lsp.client import document
from tests.lsp.shop import BY_HAND, TOTAL

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_symbols_are_this_projects_chats(editor):
    names = [symbol.name for symbol in await editor.symbols("")]
    assert names == ["Shipping / zones?", "Round the cart total"]
    assert await editor.symbols("RSS") == []


async def test_a_symbol_leads_to_the_message_that_matched(editor):
    assert editor.offered.workspace.text_document_content.schemes == ("chattrail",)
    (symbol,) = await editor.symbols("marzipan")
    lines = (await editor.content(symbol.location.uri)).split("\n")
    assert (symbol.name, lines[0]) == ("Round the cart total", "# Round the cart total")
    assert "marzipan" in lines[symbol.location.range.start.line]


@pytest.mark.parametrize("uri", ["chattrail:/chat", "chattrail:/chat/nobody/x", "file:///etc/x"])
async def test_a_document_that_is_not_ours_is_refused(editor, uri):
    with pytest.raises(JsonRpcInvalidParams):
        await editor.content(uri)


async def test_a_transcripts_files_link_to_todays_lines(editor, shop):
    uri = (await editor.symbols("marzipan"))[0].location.uri
    lines = (await editor.content(uri)).split("\n")
    params = types.DocumentLinkParams(text_document=document(uri))
    links = {}
    for link in await editor.text_document_document_link_async(params):
        start, end = link.range.start, link.range.end
        units = lines[start.line].encode("utf-16-le")[2 * start.character : 2 * end.character]
        links[units.decode("utf-16-le")] = link

    assert links["[`src/cart.py`](src/cart.py)"].target == f"{resolve(shop.cart).uri}#L3"
    assert links["src/cart.py:3"].target == f"{resolve(shop.cart).uri}#L5"
    assert "legacy_invoice" in await editor.content(
        links["[`src/legacy.py`](src/legacy.py)"].target
    )
    assert links["gone.py"].target is None
    assert "missing" in links["gone.py"].tooltip
    assert "and/or" not in links

    unresolved = types.DocumentLink(range=link.range, data=links["src/cart.py:3"].data)
    assert (await editor.document_link_resolve_async(unresolved)).target.endswith("cart.py#L5")

    at = types.DefinitionParams(document(uri), links["src/cart.py:3"].range.start)
    found = await editor.text_document_definition_async(at)
    assert (found.uri, found.range.start.line) == (shop.cart.as_uri(), 4)


async def test_a_hover_shows_the_prompt_the_reply_and_a_link_to_the_edit(editor, shop):
    html = MarkdownIt().render(await editor.hover(shop.cart.as_uri(), 4))
    assert "<strong>Round the cart total</strong>" in html
    assert "gpt-5" in html
    assert "<blockquote>\n<p>Totals show 19.990000001, please round them" in html
    assert "I will round once, after the discount." in html
    assert f'href="chattrail:/chat/{shop.totals}/Round%20the%20cart%20total.md#3"' in html


async def test_chat_text_puts_no_link_image_or_html_into_a_hover(editor, shop):
    html = MarkdownIt().render(await editor.hover(shop.cart.as_uri(), 9))
    assert "Add shipping by weight run x &lt;img src=x&gt;" in html
    assert "<code>a&lt;b</code>" in html
    assert (html.count("<a "), html.count("<img")) == (1, 0)


async def test_lines_and_files_that_no_chat_wrote_get_nothing(editor, shop):
    assert await editor.hover(shop.cart.as_uri(), 1) is None
    for uri in ((shop.folder / ".env").as_uri(), "untitled:Untitled-1"):
        assert await editor.hover(uri, 1) is None
        assert await editor.lenses(uri) == []


async def test_a_hover_follows_unsaved_text(editor, shop):
    uri = shop.cart.as_uri()
    editor.open(uri, TOTAL + BY_HAND)
    assert "Round the cart total" in await editor.hover(uri, 1)
    assert await editor.hover(uri, 4) is None
    editor.text_document_did_close(types.DidCloseTextDocumentParams(document(uri)))
    assert await editor.hover(uri, 1) is None


async def test_typing_below_a_form_feed_or_a_line_separator_changes_the_right_line(editor, shop):
    uri = shop.cart.as_uri()
    editor.open(uri, f"# one\fline\u2028still\n{TOTAL}")
    start = types.Position(1, 0)
    typed = types.TextDocumentContentChangePartial(types.Range(start, start), "BY_HAND = 1\n")
    changed = types.VersionedTextDocumentIdentifier(2, uri)
    editor.text_document_did_change(types.DidChangeTextDocumentParams(changed, [typed]))
    start = types.Position(2 + TOTAL.count("\n"), 0)
    typed = types.TextDocumentContentChangePartial(types.Range(start, start), "LAST = 1\n")
    editor.text_document_did_change(types.DidChangeTextDocumentParams(changed, [typed]))

    hovers = [await editor.hover(uri, line) for line in range(1, 4 + TOTAL.count("\n"))]
    editor.text_document_did_close(
        types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
    )
    assert list(map(bool, hovers)) == [False, False, *[True] * TOTAL.count("\n"), False]


async def test_the_files_lens_asks_which_chat_and_shows_it_at_the_edit(editor, shop):
    (lens,) = await editor.lenses(shop.cart.as_uri())
    assert (lens.range.start.line, lens.command.title) == (0, "2 chats changed this file")

    editor.answer = "2. Round the cart total"
    params = types.ExecuteCommandParams(lens.command.command, lens.command.arguments)
    await editor.workspace_execute_command_async(params)
    (shown,) = editor.shown_documents
    lines = (await editor.content(shown.uri)).split("\n")
    assert lines[shown.selection.start.line].startswith("> **Created** [`src/cart.py`]")


async def test_each_surface_has_its_setting(editor, shop):
    uri = shop.cart.as_uri()
    editor.configure(codeLens="blocks", hover=False)
    titles = {lens.range.start.line + 1: lens.command.title for lens in await editor.lenses(uri)}
    assert list(titles) == [1, 3, 8]
    assert titles[8].startswith("Shipping / zones?")
    assert await editor.hover(uri, 4) is None

    editor.configure(codeLens="off")
    assert await editor.lenses(uri) == []
    assert await editor.hover(uri, 4) is not None
    editor.configure()
