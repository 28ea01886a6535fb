"""Finds where today's answer breaks a release's. New fields are no break."""

UNPROMISED = {"version", "archive_version", "archive_size", "looked", "reason", "hint"}
UNPROMISED |= {"snippet", "marks", "title_marks"}
"""Fields that must stay, with the same type, but whose values may change."""


def differences(released, today, path=""):
    """Yield a line for each value that changed and each field that is gone."""
    if isinstance(released, dict) and isinstance(today, dict):
        for name, value in released.items():
            if name not in today:
                yield f"{path}/{name} is gone"
            elif _is_promised(name, released) or type(value) is not type(today[name]):
                yield from differences(value, today[name], f"{path}/{name}")
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, pair in enumerate(zip(_ordered(released), _ordered(today), strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif released != today or type(released) is not type(today):
        yield f"{path} was {released!r:.300} and is {today!r:.300}"


def _is_promised(name, fields):
    is_diagnosis = name == "message" and "condition" in fields
    is_tool_caption = name == "content" and "tool" in fields
    return not (name in UNPROMISED or is_diagnosis or is_tool_caption)


def _ordered(items):
    """Search promises which chats it finds, but not their ranking."""
    if all(isinstance(item, dict) and "snippet" in item for item in items):
        return sorted(items, key=lambda hit: hit.get("chat", hit)["id"])
    return items
