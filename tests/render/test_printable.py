import pytest

from chattrail._core.text import one_line, printable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mred\x1b[0m", "red"),
        ("a\x1b]52;c;ZWNobw==\x07b", "ab"),
        ("\x1b]8;;http://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("bell\x07 null\x00 csi\x9b \u202eright", "bell null csi right"),
        ("one\r\ntwo\rthree", "one\ntwo\nthree"),
        ("\tcafé 👩\u200d💻\u00a0配置\n", "\tcafé 👩\u200d💻\u00a0配置\n"),
    ],
)
def test_only_what_could_drive_a_terminal_is_removed(text, shown):
    assert printable(text) == shown


def test_one_line_joins_lines_and_marks_a_cut():
    assert one_line("\n  fix\n\tthe \x1b[1mcart") == "fix the cart"
    assert one_line("fix the cart total", 9) == "fix the…"
