"""Tell what the user typed to Codex from what it wrote in the user's name."""

import re
from collections.abc import Iterable

from chattrail._sources.toolkit.envelopes import Envelopes

_CONTEXT = Envelopes(
    "environment_context|user_instructions|turn_aborted|subagent_notification|user_action|skill"
    "|user_shell_command|recommended_plugins|codex_internal_context|goal_context|hook_prompt"
    "|in-app-browser-context|heartbeat"
)
_NOTICE = re.compile(
    r"\s*(?:# AGENTS\.md instructions|</?image(?: [^<>]*)?>\s*\Z"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec))"
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t]*$", re.MULTILINE)
_PLAN_OPENING = "PLEASE IMPLEMENT THIS PLAN:"


def typed_text(parts: Iterable[str]) -> str:
    """Return what the user typed of the texts that make up one message."""
    return "\n".join(filter(None, map(_typed, parts)))


def approved_plan(said: str) -> str:
    """Return the plan, if Codex wrote this prompt to carry one out."""
    return said.removeprefix(_PLAN_OPENING).strip() if said.startswith(_PLAN_OPENING) else ""


def _typed(part: str) -> str:
    part = _CONTEXT.strip(part)
    opening = part.lstrip()
    if _NOTICE.match(part):
        return ""
    if opening.startswith("<codex_delegation>"):
        return part.partition("<input>")[2].rpartition("</input>")[0]
    # The editor and the app put open files and attachments first, each under a heading.
    request = _REQUEST.search(part) if opening.startswith("#") else None
    return part[request.end() :] if request else part
