"""The text of a prompt's editor state, which is Lexical JSON, ProseMirror JSON or plain text."""

import re

from chattrail._sources.toolkit.records import Record, embedded, mapping, mappings, text

_BLOCKS = ("paragraph", "heading", "quote", "blockquote", "listitem", "listItem")
_BREAKS = {"linebreak": "\n", "hardBreak": "\n", "tab": "\t"}
_CODE = ("code", "codeBlock", "code_block")


def rich_text(value: object) -> str:
    state = embedded(value)
    root = mapping(state, "root") or (state if state.get("type") == "doc" else None)
    if root is None:
        cut_short = isinstance(value, str) and value.startswith(('{"root"', '{"type"'))
        return value if isinstance(value, str) and not cut_short else ""
    parts: list[str] = []
    # Beside nodes, the stack holds line ends, and the start and language of open code blocks.
    stack: list[Record | str | tuple[int, str]] = [root]
    in_code = False
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            parts.append(node)
        elif isinstance(node, tuple):
            start, language = node
            lead = "\n" if start and not parts[start - 1].endswith("\n") else ""
            parts[start:] = [f"{lead}{fence(''.join(parts[start:]), language)}\n"]
            in_code = False
        else:
            kind, attrs = text(node, "type"), mapping(node, "attrs")
            if kind in _CODE and not in_code:
                stack.append((len(parts), text(node, "language") or text(attrs, "language")))
                in_code = True
            elif kind in _BLOCKS:
                stack.append("\n")
            if own := _BREAKS.get(kind) or text(node, "text") or text(attrs, "label"):
                mention = kind.startswith("mention") and not own.startswith("@")
                parts.append(f"@{own}" if mention else own)
            stack += reversed(mappings(node, "children") or mappings(node, "content"))
    return "".join(parts).strip()


def fence(code: str, language: str) -> str:
    """A Markdown code block that nothing in `code` can close."""
    ticks = "`" * (max(map(len, re.findall("`{3,}", code)), default=2) + 1)
    label = re.sub(r"[`\s]", "", language)
    body = code.strip("\n")
    return f"{ticks}{label}\n{body}\n{ticks}"
