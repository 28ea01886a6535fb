"""Writing the difference between two texts as a patch that `git apply` takes."""

import re
from difflib import unified_diff

from chattrail._navigation.undo import lines_with_breaks

_NEEDS_QUOTING = re.compile(r'[\x00-\x1f\x7f"\\]')


def git_patch(name: str, old: str | None, new: str | None) -> str:
    """Return the patch of one file, exact to the line break. None is a file that does not exist."""
    if old == new:
        return ""
    a, b = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    header = f"diff --git {a} {b}\n"
    if old is None:
        header, a = f"{header}new file mode 100644\n", "/dev/null"
    if new is None:
        header, b = f"{header}deleted file mode 100644\n", "/dev/null"
    lines = unified_diff(lines_with_breaks(old or ""), lines_with_breaks(new or ""), a, b)
    return header + "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _quoted(name: str) -> str:
    escaped = _NEEDS_QUOTING.sub(lambda found: f"\\{ord(found[0]):03o}", name)
    return f'"{escaped}"' if escaped != name or " " in name else name
