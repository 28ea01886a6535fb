"""What a composer, a header or a prompt's context says about where a chat ran."""

import re
from collections.abc import Iterator

from chattrail._core import paths
from chattrail._core.model import Clue, Evidence
from chattrail._sources.cursor.uris import path_of
from chattrail._sources.cursor.workspaces import Workspaces
from chattrail._sources.toolkit.records import (
    Record,
    embedded,
    items,
    mapping,
    mappings,
    number,
    text,
)

_ON_BRANCH = re.compile(r"On branch (\S+)|## (?!HEAD |No commits )(\S+?)(?:\.\.\.|\s|$)")


def folder_clues(fields: Record, workspaces: Workspaces) -> Iterator[Clue]:
    """From the fields that composers and headers share."""
    identifier = mapping(fields, "workspaceIdentifier")
    named = workspaces.of_identifier(identifier)
    for folder in named:
        yield Clue(Evidence.WORKSPACE, folder)
    if not named:
        for folder in workspaces.of_window(window_of(fields)):
            yield Clue(Evidence.WINDOW, folder)
    places = [repository.get("repoPath") for repository in mappings(fields, "trackedGitRepos")]
    places.append(mapping(mapping(fields, "agentLocation"), "environment").get("uri"))
    places.append(mapping(fields, "gitWorktree").get("worktreePath"))
    for place in places:
        if place and (folder := path_of(place)):
            yield Clue(Evidence.REPOSITORY, folder)


def context_clues(context: Record) -> Iterator[Clue]:
    """From a prompt's bubble or its `messageRequestContext` row."""
    for uri in items(context, "workspaceUris"):
        if folder := path_of(uri):
            yield Clue(Evidence.REPOSITORY, folder)
    for layout in map(embedded, items(context, "projectLayouts")):
        tree = mapping(mapping(layout, "listDirV2Result"), "directoryTreeRoot")
        if root := path_of(tree.get("absPath")) or path_of(layout.get("rootPath")):
            yield Clue(Evidence.LAYOUT if paths.parse(root) else Evidence.NAME, root)
    editors = embedded(context.get("ideEditorsState"))
    for file in mappings(editors, "visibleFiles")[:1]:
        absolute, relative = text(file, "absolutePath"), text(file, "relativePath")
        root = absolute.removesuffix(relative)
        if relative and root.endswith(("/", "\\")) and (place := paths.parse(root)):
            yield Clue(Evidence.LAYOUT, str(place))


def window_of(fields: Record) -> str:
    return text(mapping(fields, "workspaceIdentifier"), "id") or text(fields, "workspaceId")


def parent_of(fields: Record) -> str | None:
    return text(mapping(fields, "subagentInfo"), "parentComposerId") or None


def branch_of(fields: Record) -> str | None:
    """The branch that a composer or header last worked on."""
    branches = [
        branch
        for repository in mappings(fields, "trackedGitRepos")
        for branch in mappings(repository, "branches")
    ]
    latest = max(branches, key=lambda branch: number(branch, "lastInteractionAt") or 0, default={})
    return text(mapping(fields, "gitWorktree"), "branchName") or text(latest, "branchName") or None


def context_branch(context: Record) -> str | None:
    found = _ON_BRANCH.match(text(context, "gitStatusRaw"))
    return found[1] or found[2] if found else None
