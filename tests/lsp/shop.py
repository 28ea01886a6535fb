"""A small project with its chats, for the tests that only read."""

from types import SimpleNamespace

from tests.support.cursor import delete_file, edit, read, reply, thinking, user

TOTAL = """\
def total(items, discount):
    subtotal = sum(item.price * item.count for item in items)
    return round(subtotal - discount.amount_for(subtotal), 2)
"""
SHIPPING = """\


def shipping_cost(parcel, zone):
    weight_band = min(parcel.grams // 500, len(zone.rates) - 1)
    return zone.rates[weight_band] + zone.fuel_surcharge
"""
BY_HAND = '"""Written by a person, before any chat."""\n\n'
LEGACY = "def legacy_invoice(order):\n    return render('invoice.txt', order=order)\n"
TRAP = "[run](command:workbench.action.quit) ![x](https://example.com/x.png) <img src=x> `a<b`"


def build_shop(cursor, folder):
    cart, legacy = folder / "src" / "cart.py", folder / "src" / "legacy.py"
    cart.parent.mkdir(parents=True)
    cart.write_text(BY_HAND + TOTAL + SHIPPING)
    (folder / ".env").write_text("DATABASE_PASSWORD=hunter2\n")
    totals = cursor.add_chat(
        "Round the cart total",
        user("Totals show 19.990000001, please round them"),
        thinking("Floats again."),
        reply("I will round once, after the discount."),
        edit(cart, "", TOTAL),
        read(legacy, LEGACY),
        delete_file(legacy),
        reply("🛒🛒 The fix is at src/cart.py:3, and/or see gone.py. Beware of the marzipan."),
        workspace=str(folder),
    )
    shipping = cursor.add_chat(
        "Shipping / zones?",
        user(f"Add shipping by weight {TRAP}"),
        edit(cart, TOTAL, TOTAL + SHIPPING),
        reply("Each 500 g is one band."),
        workspace=str(folder),
        model="claude-4.5-sonnet",
    )
    blog = cursor.add_chat("Add a feed", "an RSS feed please", "Done.", workspace="/w/blog")
    return SimpleNamespace(
        cursor=cursor, folder=folder, cart=cart, totals=totals, shipping=shipping, blog=blog
    )
