"""Separate what a person typed from the tagged context that an agent wraps around it."""

import re


class Envelopes:
    """Removes elements such as `<system-reminder>...</system-reminder>` from around a prompt."""

    def __init__(self, names: str) -> None:
        """`names` is a regular expression for the names of the tags."""
        self._opening = re.compile(rf"\s*<({names})(?: [^<>]*)?>")
        self._closing = re.compile(rf"</({names})>")

    def strip(self, text: str) -> str:
        """Return the text without such elements at its ends. One in the middle was typed."""
        start, end = 0, len(text.rstrip())
        while opening := self._opening.match(text, start):
            if (found := text.find(closing := f"</{opening[1]}>", opening.end())) < 0:
                break
            start = found + len(closing)
        while last := self._closing.fullmatch(text, max(text.rfind("</", start, end), start), end):
            if (found := text.rfind(f"\n<{last[1]}>", start, end)) < 0:
                break
            end = found
            while end > start and text[end - 1].isspace():
                end -= 1
        return text[start:end]
