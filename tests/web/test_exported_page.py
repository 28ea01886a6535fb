"""An HTML export on paper, on a phone, and wherever it is saved."""

import pytest
from playwright.sync_api import expect

from tests.support.cursor import edit, read, reply, user

PATH = "packages/checkout/src/components/payment/methods/CardForm.tsx"
NAME = "AbstractSingletonPaymentProviderFactoryBean"
TABLE = "| A | B | C | D |\n|---|---|---|---|\n" + f"| `{NAME}` " * 4 + "|"
IS_SEEN = """(element, text) => {
  const node = document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode();
  const range = new Range();
  range.setStart(node, node.length - text.length);
  range.setEnd(node, node.length);
  element.scrollIntoView({ block: "center", inline: "nearest", container: "nearest" });
  for (let box = element; box; box = box.parentElement) box.scrollLeft = 0;
  return [...range.getClientRects()].every(({ left, right, top }) =>
    [left + 1, right - 1].every((x) => element.contains(document.elementFromPoint(x, top + 5))));
}"""


@pytest.fixture
def show(cursor, history, page, tmp_path):
    """Export a chat of the project `shop` to this file, and open it."""

    def export(name="chat.html"):
        file = tmp_path / "shop" / PATH
        file.parent.mkdir(parents=True)
        file.write_text("new\n")
        edits = (
            edit(file, "old\n", f"new = {NAME}(lastArgument)\n"),
            edit(file, "", "", form="write"),
        )
        messages = user("go"), read(file), *edits, reply(TABLE)
        cursor.add_chat("Pay", *messages, workspace=tmp_path / "shop")
        history.sync()
        page.goto(history.export(tmp_path / name).files[0].as_uri())

    return export


def ends_in_sight(locator, text):
    """Whether the text that ends each of the elements is drawn whole, with nothing scrolled."""
    return [element.evaluate(IS_SEEN, text) for element in locator.all()]


def test_a_wide_table_prints_whole(page, show):
    show()
    page.set_viewport_size({"width": 670, "height": 900})
    page.emulate_media(media="print")

    assert ends_in_sight(page.locator("td code"), NAME) == [True] * 4


def test_a_phone_shows_file_names_whole_diffs_and_a_usable_find_box(page, show):
    page.set_viewport_size({"width": 390, "height": 800})
    show()

    assert ends_in_sight(page.locator(".subject a"), "CardForm.tsx") == [True] * 3
    assert page.locator(".diff pre").first.evaluate("pre => pre.scrollWidth == pre.clientWidth")
    page.keyboard.press("/")
    assert page.locator("#find input").bounding_box()["width"] > 150


def test_files_are_no_links_in_a_page_outside_the_project(page, show):
    show()

    expect(page.locator(".file").first).to_have_text(PATH)
    expect(page.locator(".file[href]")).to_have_count(0)


def test_files_are_links_in_a_page_inside_the_project(page, show, tmp_path):
    show("shop/chat.html")

    assert (
        page.locator(".file").first.evaluate("a => a.href") == (tmp_path / "shop" / PATH).as_uri()
    )
