"""Recognise the messages that Cursor sends to its agent in the user's name."""

import re

_NOTICES = re.compile(r"(?:\s*<(system_notification|system_reminder)>.*?</\1>)*+", re.DOTALL)
_REQUEST = re.compile(
    r"""\s* (?:<user_query>\s*)?
    (?: Briefly\ inform\ the\ user\ about\ the\ task\ result
      | Perform\ any\ necessary\ follow-up\ actions\ in\ response\ to\ the\ subagent
      | (?:[^\n]+\n\n)?  # The Build button sends this, under the plan's name.
        Implement\ the\ plan\ as\ specified,\ it\ is\ attached\ for\ your\ reference\.[^\n]*
        (?:\n+To-do's\ from\ the\ plan[^\n]*)? \s*\Z
    )""",
    re.VERBOSE,
)


def is_injected(text: str) -> bool:
    """Whether nobody typed a prompt. Not every build flags such a message, so its words decide."""
    notices = _NOTICES.match(text)
    end = notices.end() if notices else 0
    return bool(_REQUEST.match(text, end) or (end and not text[end:].strip()))
