"""The benchmark's evaluation, on a history small enough to know its figures."""

from tests.benchmarks.blame_accuracy import evaluate
from tests.blame.shop import CART, SHIPPING


def test_a_persons_light_change_counts_against_precision_and_nothing_else_does(shop, tmp_path):
    shop.commit()
    for text in (CART, f"{CART}\n\n{SHIPPING}", f"{CART}\n\n{SHIPPING}".replace("EUR", "USD")):
        shop.write(text)
        shop.commit()

    # This seed makes chats of the first three commits, and leaves the last to a person.
    evaluation = evaluate(shop.root, tmp_path / "work", seeds=[8])

    lines, exact = evaluation.as_written.lines, evaluation.as_written.exact
    assert (lines.written, lines.right, lines.claimed) == (10, 10, 11)
    assert (exact.precision, exact.recall) == (1, 1)
    assert evaluation.reformatted.lines.written > lines.written
    assert evaluation.reformatted.functions.recall == 1
