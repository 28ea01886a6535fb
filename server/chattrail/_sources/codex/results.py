"""Read what came of Codex's tool calls, and which commands its scripts run."""

import re
from collections.abc import Iterator

from chattrail._core.diffs import diff, parse_unified
from chattrail._core.model import Edit, FileAction, ToolStatus
from chattrail._sources.toolkit import dialogue, records
from chattrail._sources.toolkit.dialogue import ToolResult
from chattrail._sources.toolkit.records import Record, mapping, number, text

_OUTPUT_HEADER = re.compile(
    r"((?:(?:Chunk ID|Exit code|Wall time|Process|Script|Original token|Total output)\b.*\n)+)"
    r"Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,9})")
_FAILURES = (
    (re.compile(r"(?:\w+ ){0,2}rejected\b"), ToolStatus.REJECTED),
    (re.compile(r"(?:Wall time.*\n)?aborted\b"), ToolStatus.CANCELLED),
    (re.compile(r"(?:\w+ ){0,2}failed\b|(?:execution )?error:"), ToolStatus.FAILED),
)
_PATCHED_FILE = re.compile(r"^\*\*\* Update File: (.+)", re.MULTILINE)
_SCRIPT_COMMAND = re.compile(r"""\bexec_command\(\s*\{\s*"?cmd"?\s*:\s*("(?:[^"\\]|\\.)*+")""")


def event_result(event: Record, patch: str = "") -> ToolResult:
    """Return the result in Codex's own record of a patch or a command that has ended."""
    # The record has one change for each file, so a patch that names a file twice tells more.
    named = _PATCHED_FILE.findall(patch)
    changes = mapping(event, "changes") if len(set(named)) == len(named) else {}
    failed = event.get("success") is False or event.get("status") == "failed"
    status = ToolStatus.FAILED if failed or number(event, "exit_code") else ToolStatus.DONE
    return ToolResult(
        ToolStatus.REJECTED if event.get("status") == "declined" else status,
        text(event, "aggregated_output") or text(event, "stdout") + text(event, "stderr"),
        edits=tuple(_changes(changes)),
    )


def script_commands(script: str) -> list[str]:
    """Return the commands that a JavaScript of the `exec` tool spells out."""
    calls = (records.as_record(f'{{"cmd": {each}}}') for each in _SCRIPT_COMMAND.findall(script))
    return [command for call in calls if (command := text(call, "cmd"))]


def output_result(output: object) -> ToolResult:
    """Return the result in a call's output, as the model was given it."""
    shown = dialogue.content_text(output)
    if header := _OUTPUT_HEADER.match(shown):
        code = _EXIT_CODE.search(header[1])
        failed = (code and int(code[1])) or header[1].startswith("Script failed")
        status = ToolStatus.FAILED if failed else ToolStatus.DONE
        return ToolResult(status, shown[header.end() :])
    result = records.as_record(shown if shown.startswith("{") else output)
    if "output" in result:
        failed = number(mapping(result, "metadata"), "exit_code")
        return ToolResult(ToolStatus.FAILED if failed else ToolStatus.DONE, text(result, "output"))
    status = next((status for sign, status in _FAILURES if sign.match(shown)), ToolStatus.DONE)
    return ToolResult(status, shown, subagent_id=text(result, "agent_id") or None)


def _changes(changes: Record) -> Iterator[Edit]:
    for path in filter(None, changes):
        change = mapping(changes, path)
        moved_to, content = text(change, "move_path"), text(change, "content")
        if change.get("type") == "delete" or moved_to:
            yield Edit(path, FileAction.DELETED, hunks=diff(content, ""))
        if change.get("type") == "add":
            yield Edit(path, FileAction.CREATED, hunks=diff("", content), after=content)
        elif change.get("type") == "update":
            yield Edit(moved_to or path, hunks=parse_unified(text(change, "unified_diff")))
