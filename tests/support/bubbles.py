"""Messages as Cursor writes them, for `FakeCursor`."""

import base64
import difflib
import hashlib
import json
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from tests.support.agents import proto

EDIT_FORMS = ("contents", "chunks", "precomputed", "binary", "replace", "patch", "code_block_diff")
"""Forms that tell what was replaced. The forms "write" and "sketch" hold only the new text."""


@dataclass
class Bubble:
    fields: dict
    rows: dict = field(default_factory=dict)
    """Other rows that it refers to; `{chat}` in a key stands for the chat's id."""
    code_block: tuple | None = None
    """Path, text before, text after and status of an edit that only the composer records."""


def user(text, *, attach=(), model=None, **fields):
    """A prompt. `attach` holds paths, or `(path, line, selected text)`."""
    context = {"fileSelections": [], "selections": []}
    for item in attach:
        if not isinstance(item, tuple):
            context["fileSelections"].append({"uri": uri_parts(item)})
            continue
        path, line, selected = item
        end = line + selected.count("\n")
        span = {"selectionStartLineNumber": line, "positionLineNumber": end}
        context["selections"].append({"uri": uri_parts(path), "rawText": selected, "range": span})
    named = {"modelInfo": {"modelName": model}} if model else {}
    return Bubble({"type": 1, "text": text, "context": context, **named, **fields})


def reply(text, **fields):
    return Bubble({"type": 2, "text": text, **fields})


def thinking(text, **fields):
    thought = {"text": text, "signature": "opaque"}
    return reply("", capabilityType=30, thinking=thought, **fields)


def tool(name, params=None, result=None, *, status="completed", raw_args=None, **former):
    """Any tool call. `status` is completed, error, cancelled, loading or rejected."""
    data = {"name": name, "status": status, "toolCallId": "call_1\nfc_1", **former}
    if status == "rejected":
        data |= {"status": "completed", "userDecision": "rejected"}
    for key, value in (("params", params), ("rawArgs", raw_args), ("result", result)):
        if value is not None:
            data[key] = json.dumps(value)
    return reply("", capabilityType=15, toolFormerData=data)


def shell(command, output="", *, exit_code=0, status="completed"):
    result = {"output": output} | ({"exitCode": exit_code} if exit_code else {})
    return tool("run_terminal_command_v2", {"command": command}, result, status=status)


def read(path, contents="", *, line=None, status="completed"):
    """A read of the whole file, or of the part that starts at `line`."""
    params = {"targetFile": str(path)} | ({"offset": line} if line else {})
    result = {"contents": contents, "totalLinesInFile": contents.count("\n") + (line or 1)}
    return tool("read_file_v2", params, result, status=status)


def task(description, subagent_id, prompt=""):
    params = {"description": description, "prompt": prompt}
    return tool("task_v2", params, additionalData={"subagentComposerId": subagent_id})


def delete_file(path, *, status="completed"):
    params = {"relativeWorkspacePath": str(path)}
    return tool("delete_file", params, {"fileDeletedSuccessfully": True}, status=status)


def edit(path, before, after, *, form="contents", status="completed"):
    """A change of a file from `before` (empty or None for a new file) to `after`."""
    path, before = str(path), before or ""
    old, new = before.splitlines(), after.splitlines()
    groups = list(difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes())
    hunks = [(group[0][1] + 1, group[0][3] + 1, _signed(group, old, new)) for group in groups]

    def call(name, result=None, **more):
        return tool(name, {"relativeWorkspacePath": path}, result, status=status, **more)

    match form:
        case "contents":
            ids = {"beforeContentId": _content_key(before), "afterContentId": _content_key(after)}
            rows = {_content_key(text): text for text in (before, after)}
            return Bubble(call("edit_file_v2", ids).fields, rows)
        case "chunks":
            chunks = [
                {
                    "diffString": "\n".join(f"{line[0]} {line[1:]}" for line in lines),
                    "oldStart": old_start,
                    "newStart": new_start,
                }
                for old_start, new_start, lines in hunks
            ]
            return call("search_replace", {"diff": {"chunks": chunks}, "fileWasCreated": not old})
        case "precomputed":
            lines = [line for hunk in hunks for line in _numbered(*hunk)]
            return call("edit_file_v2", additionalData={"precomputedDiff": {"lines": lines}})
        case "binary":
            text = "\n".join(difflib.unified_diff(old, new, "a", "b", lineterm=""))
            packed = proto((12, [(2, [(1, [(1, path), (5, text)])])]))
            return call("edit_file_v2", toolCallBinary=base64.b64encode(packed).decode())
        case "replace":
            steps = [
                {"old_string": _side(lines, "+"), "new_string": _side(lines, "-")}
                for _, _, lines in hunks
            ]
            return call("MultiEdit", raw_args={"file_path": path, "edits": steps})
        case "patch":
            body = [line for *_, lines in hunks for line in (["@@"] if old else []) + lines]
            head = f"*** {'Update' if old else 'Add'} File: {path}"
            patch = "\n".join(["*** Begin Patch", head, *body, "*** End Patch"])
            return call("apply_patch", raw_args={"file_path": path, "patch": patch})
        case "write":
            return call("write", raw_args={"file_path": path, "contents": after})
        case "sketch":
            code = "\n// ... existing code ...\n".join(_side(lines, "-") for *_, lines in hunks)
            return call("edit_file", raw_args={"target_file": path, "code_edit": code})
        case "code_block_diff":
            state = {"completed": "accepted", "rejected": "rejected"}.get(status, "none")
            return Bubble(reply("").fields, code_block=(path, before, after, state))
    raise ValueError(f"unknown form of edit: {form}")


def changes_to_first_text(first, text):
    """`text` as the rows `codeBlockDiff:` give it."""
    old, new = first.split("\n"), text.split("\n")
    return [
        {
            "original": {"startLineNumber": start + 1, "endLineNumberExclusive": end + 1},
            "modified": new[new_start:new_end],
        }
        for verb, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, old, new, autojunk=False
        ).get_opcodes()
        if verb != "equal"
    ]


def uri_parts(place):
    """A path or URI as VS Code serialises it."""
    parts = urlsplit(uri(place))
    remote = {"authority": unquote(parts.netloc)} if parts.netloc else {}
    return {"$mid": 1, "scheme": parts.scheme, **remote, "path": unquote(parts.path)}


def uri(place):
    text = str(place)
    return text if "://" in text else "file:///" + quote(text.replace("\\", "/").lstrip("/"))


def _signed(group, old, new):
    lines = []
    for verb, start, end, new_start, new_end in group:
        lines += [(" " if verb == "equal" else "-") + line for line in old[start:end]]
        lines += [] if verb == "equal" else ["+" + line for line in new[new_start:new_end]]
    return lines


def _side(lines, without):
    return "\n".join(line[1:] for line in lines if line[0] != without)


def _numbered(old_number, new_number, lines):
    for line in lines:
        entry = {"type": {"+": "added", "-": "removed", " ": "unchanged"}[line[0]]}
        if line[0] != "+":
            entry["originalLineNumber"], old_number = old_number, old_number + 1
        if line[0] != "-":
            entry["modifiedLineNumber"], new_number = new_number, new_number + 1
        yield entry | {"content": line[1:]}


def _content_key(text):
    return "composer.content." + hashlib.sha256(text.encode()).hexdigest()
