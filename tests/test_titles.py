"""Which prompts say anything, and the title of a chat that its agent did not name."""

import pytest

from chattrail._core.titles import is_meaningful


@pytest.mark.parametrize(
    "prompt",
    ["", "continue", "Yes, do it!", "/clear", "/model opus", "/review", "2", "[Image #1]", "继续"],
)
def test_a_prompt_that_leans_on_what_came_before_says_nothing(prompt):
    assert not is_meaningful(prompt)


@pytest.mark.parametrize(
    "prompt",
    ["fix login", "continue with the parser", "/review the cart", "/etc/hosts", "修复登录"],
)
def test_a_prompt_that_names_something_says_something(prompt):
    assert is_meaningful(prompt)
