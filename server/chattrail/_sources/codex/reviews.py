"""Put into words the threads in which Codex reviews code, or its own request for approval."""

import re

from chattrail._sources.toolkit.records import Record, as_record, mapping, mappings, number, text

_TARGETS = (
    (
        re.compile(r"Review the code changes against the base branch '(.+?)'\."),
        r"against \1",
    ),
    (re.compile(r"Review the code changes introduced by commit (\w{7})"), r"at commit \1"),
    (re.compile(r"Review the current code changes \(staged"), "before a commit"),
)


def review_title(said: str, meta: Record) -> str:
    """Return the name of a review whose prompt Codex wrote. One that the user wrote has none."""
    for pattern, target in _TARGETS:
        if found := pattern.match(said):
            branch = text(mapping(meta, "git"), "branch") or "changes"
            return f"Review of {branch} {found.expand(target)}"
    return ""


def verdict_in_words(reply: str) -> str:
    """Return a reviewer's JSON as Markdown, and any other reply as it is."""
    verdict = as_record(reply)
    outcome = text(verdict, "overall_correctness") or text(verdict, "outcome")
    if not outcome:
        return reply
    why = text(verdict, "overall_explanation") or text(verdict, "rationale")
    findings = map(_finding, mappings(verdict, "findings"))
    return "\n\n".join([f"**Verdict: {outcome}.** {why}".rstrip(), *findings])


def _finding(finding: Record) -> str:
    location = mapping(finding, "code_location")
    path, line = (
        text(location, "absolute_file_path"),
        number(mapping(location, "line_range"), "start"),
    )
    place = path and (f"`{path}:{line}`" if line else f"`{path}`")
    return "\n\n".join(
        filter(None, (f"### {text(finding, 'title')}", place, text(finding, "body")))
    )
