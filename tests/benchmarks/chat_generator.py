"""Generating one chat's database rows, in the mix and the sizes that real profiles show."""

import hashlib
import uuid
from datetime import UTC, datetime

import orjson

from tests.support.bubbles import uri, uri_parts

# A real bubble carries about 1.7 KB of empty fields.
_EMPTY_FIELDS = {f"unusedContextField{number:02}": [] for number in range(64)}
_TOOLS = {"read": 37, "grep": 28, "shell": 18, "edit": 9, "glob": 8}
_COMMANDS = ("pytest -x", "git diff --", "ruff check", "python -m", "wc -l")
_MODELS = ("gpt-5", "claude-4.5-sonnet", "composer-1", "default")


class ChatGenerator:
    """One generated chat. `rows` yields its rows, the composer last, and completes `header`."""

    def __init__(self, rng, corpus, project, length, start, parent=None):
        self._rng, self._corpus, self._project = rng, corpus, project
        self._length, self._now = length, start
        self._files = {name: corpus.files[name] for name in rng.sample(project.files, 14)}
        self._extra_rows = []
        self.id = self._uuid()
        self.header = {
            "type": "head",
            "composerId": self.id,
            "name": " ".join(corpus.prose(85).split()[:6]).rstrip(",."),
            "createdAt": start,
            "unifiedMode": "agent",
            "isArchived": rng.random() < 0.05,
            "workspaceIdentifier": {"id": project.id, "uri": uri_parts(project.path)},
        } | ({"subagentInfo": {"parentComposerId": parent}} if parent else {})

    def rows(self):
        rng, listed = self._rng, []
        model = {"modelName": rng.choice(_MODELS)}
        for position in range(self._length):
            self._now += rng.randrange(500, 20_000)
            fields = self._fields(position, model)
            bubble_id = self._uuid()
            stamp = datetime.fromtimestamp(self._now / 1000, UTC).isoformat(timespec="milliseconds")
            bubble = {"_v": 3, "type": 2, "bubbleId": bubble_id, **_EMPTY_FIELDS, "text": ""}
            bubble |= {"createdAt": stamp.replace("+00:00", "Z"), **fields}
            yield f"bubbleId:{self.id}:{bubble_id}", _json(bubble)
            yield from self._extra_rows
            self._extra_rows.clear()
            # One row in twenty is left over from a retried turn.
            if position < 2 or rng.random() > 0.05:
                grouping = {"isRenderable": True, "hasText": bool(bubble["text"])}
                listed.append({"bubbleId": bubble_id, "type": bubble["type"], "grouping": grouping})

        layout = {"directoryTreeRoot": {"absPath": str(self._project.path)}}
        layouts = [_json({"rootPath": self._project.path.name, "listDirV2Result": layout})]
        context = f"messageRequestContext:{self.id}:{listed[0]['bubbleId']}"
        yield context, _json({"projectLayouts": layouts})
        self.header["lastUpdatedAt"] = self._now
        name = rng.choice(list(self._files))
        composer = self.header | {
            "_v": 16,
            "status": "completed",
            "modelConfig": model,
            "fullConversationHeadersOnly": listed,
            "originalFileStates": {uri(self._path(name)): {"content": self._corpus.files[name]}},
            **_EMPTY_FIELDS,
        }
        yield f"composerData:{self.id}", _json(composer)

    def _fields(self, position, model):
        rng, roll = self._rng, self._rng.random()
        if position == 0 or roll < 0.05:
            checkpoint = {
                "files": [{"originalModelDiffWrtV0": self._corpus.code(self._size(8000))}]
            }
            self._extra_rows.append((f"checkpointId:{self.id}:{self._uuid()}", _json(checkpoint)))
            text = self._corpus.prose(self._size(350))
            paragraph = {"type": "paragraph", "children": [{"type": "text", "text": text}]}
            attached = {"fileSelections": [{"uri": uri_parts(self._path())}]}
            rich_text = _json({"root": {"type": "root", "children": [paragraph]}})
            prompt = {"type": 1, "text": text, "richText": rich_text}
            return prompt | {"modelInfo": model, "context": attached}
        if position == 1 or roll < 0.25:
            return {"text": self._reply()}
        if roll < 0.40:
            thinking = {"text": self._corpus.prose(self._size(700)), "signature": "s" * 400}
            return {"capabilityType": 30, "thinking": thinking}
        kind = rng.choices(list(_TOOLS), list(_TOOLS.values()))[0]
        return {"capabilityType": 15} | getattr(self, f"_{kind}")()

    def _reply(self):
        text = self._corpus.prose(self._size(650))
        if self._rng.random() < 0.3:
            text += f" See `{self._rng.choice(list(self._files))}`."
        if self._rng.random() < 0.2:
            text += f"\n\n```python\n{self._corpus.code(self._size(500))}```\n"
        return text

    def _read(self):
        name = self._rng.choice(list(self._files))
        text = self._files[name]
        result = {"contents": text, "totalLinesInFile": text.count("\n") + 1}
        return self._call("read_file_v2", 40, {"targetFile": self._path(name)}, result)

    def _grep(self):
        found = []
        for name in self._rng.sample(self._project.files, 4):
            lines = self._corpus.code(self._size(1500)).splitlines()
            matches = [{"lineNumber": at, "content": line} for at, line in enumerate(lines, 1)]
            found.append({"file": name, "matches": matches})
        root = str(self._project.path)
        result = {"success": {"workspaceResults": {root: {"content": {"matches": found}}}}}
        pattern = self._rng.choice(self._corpus.prose(85).split())
        return self._call("grep", 41, {"pattern": pattern, "path": root}, result)

    def _shell(self):
        command = f"{self._rng.choice(_COMMANDS)} {self._rng.choice(list(self._files))}"
        output = {"output": self._corpus.code(self._size(4000))}
        return self._call("run_terminal_command_v2", 15, {"command": command}, output)

    def _glob(self):
        files = [{"relPath": name} for name in self._rng.sample(self._project.files, 12)]
        result = {"directories": [{"absPath": str(self._project.path), "files": files}]}
        return self._call("glob_file_search", 42, {"globPattern": "**/*.py"}, result)

    def _edit(self):
        """Return an edit: mostly as in 2026, by the keys of two texts; else as in 2025, a diff."""
        name = self._rng.choice(list(self._files))
        before = self._files[name]
        lines = before.splitlines(keepends=True)
        at = self._rng.randrange(len(lines))
        old = lines[at : at + self._rng.randrange(8)]
        new = self._corpus.code(self._size(700)).splitlines(keepends=True)
        after = self._files[name] = "".join(lines[:at] + new + lines[at + len(old) :])
        params = {"relativeWorkspacePath": self._path(name)}
        if self._rng.random() < 0.75:
            keys = {
                "beforeContentId": self._content(before),
                "afterContentId": self._content(after),
            }
            return self._call("edit_file_v2", 38, params, keys)
        diff = "".join([f"- {line}" for line in old] + [f"+ {line}" for line in new]).rstrip("\n")
        chunk = {"diffString": diff, "oldStart": at + 1, "newStart": at + 1}
        whole = {"codeBlocks": [{"uri": uri_parts(self._path(name)), "content": after}]}
        return self._call("search_replace", 38, params, {"diff": {"chunks": [chunk]}}) | whole

    def _content(self, text):
        key = f"composer.content.{hashlib.sha256(text.encode()).hexdigest()}"
        self._extra_rows.append((key, text))
        return key

    def _call(self, name, number, params, result):
        status = "error" if self._rng.random() < 0.014 else "completed"
        call = {"tool": number, "name": name, "toolCallId": self._uuid(), "status": status}
        return {"toolFormerData": call | {"params": _json(params), "result": _json(result)}}

    def _path(self, name=None):
        return f"{self._project.path}/{name or self._rng.choice(list(self._files))}"

    def _size(self, mean):
        return int(self._rng.expovariate(1 / mean)) + 20

    def _uuid(self):
        return str(uuid.UUID(int=self._rng.getrandbits(128), version=4))


def _json(value):
    return orjson.dumps(value).decode()
