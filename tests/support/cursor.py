"""A home folder whose Cursor data a test writes, in the shapes and the way that Cursor does."""

import hashlib
import json
import os
import re
import sqlite3
import sys
import uuid
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from chattrail._core.machine import Machine
from tests.support.bubbles import (
    EDIT_FORMS,
    changes_to_first_text,
    delete_file,
    edit,
    read,
    reply,
    shell,
    task,
    thinking,
    tool,
    uri,
    uri_parts,
    user,
)

__all__ = [
    "EDIT_FORMS",
    "START",
    "FakeCursor",
    "delete_file",
    "edit",
    "read",
    "reply",
    "shell",
    "task",
    "thinking",
    "tool",
    "user",
]

START = 1_790_845_200_000
"""2026-10-01T09:00:00Z. Chats start a minute apart from here on, and messages a second apart."""

TABLES = """
CREATE TABLE IF NOT EXISTS ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
CREATE TABLE IF NOT EXISTS cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
"""
HEADER_TABLE = """
CREATE TABLE IF NOT EXISTS composerHeaders (
  composerId TEXT PRIMARY KEY, workspaceId TEXT, createdAt INTEGER, lastUpdatedAt INTEGER,
  isArchived INTEGER, isSubagent INTEGER, recency INTEGER, checkpointAt INTEGER, value TEXT);
CREATE INDEX IF NOT EXISTS byRecency ON composerHeaders (recency, composerId);
"""
_OVERRIDES = ("CURSOR_", "VSCODE_", "CHATTRAIL_", "WSL", "CODEX_", "CLAUDE_", "XDG_")


class FakeCursor:
    """Nothing is on disk until something is added."""

    def __init__(self, home):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        own = {
            "HOME": self.home,
            "USERPROFILE": self.home,
            "XDG_CONFIG_HOME": self.home / ".config",
            "XDG_DATA_HOME": self.home / ".local/share",
            "APPDATA": self.home / "AppData/Roaming",
            "LOCALAPPDATA": self.home / "AppData/Local",
            "CHATTRAIL_CONFIG_DIR": self.home / ".config/chattrail",
            "CHATTRAIL_DATA_DIR": self.home / ".local/share/chattrail",
        }
        own = {name: str(path) for name, path in own.items()}
        self.machine = Machine(self.home, own)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_OVERRIDES)} | own
        """The whole environment for a child process."""
        parents = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}
        self.user_dir = self.home / parents.get(sys.platform, ".config") / "Cursor/User"
        self.db_path = self.user_dir / "globalStorage/state.vscdb"
        self._clock = START - 60_000
        self._ids = 0
        self._db = None

    def add_chat(
        self,
        title,
        *messages,
        id=None,
        workspace="/w/shop",
        at=None,
        model="gpt-5",
        mode="agent",
        branch=None,
        archived=False,
        parent=None,
        **composer,
    ):
        """Messages are what the builders return, or strings: a prompt, a reply, a prompt...

        `at` is when it starts, in epoch milliseconds. Other keywords become composer fields.
        """
        chat = id or self._new_id()
        self._clock += 60_000
        at = self._clock if at is None else at
        data = {"_v": 18, "composerId": chat, "createdAt": at, "lastUpdatedAt": at}
        data |= {"status": "completed", "unifiedMode": mode, "modelConfig": {"modelName": model}}
        data |= {"fullConversationHeadersOnly": [], "text": ""} | ({"name": title} if title else {})
        if workspace:
            data["workspaceIdentifier"] = {"id": _md5(workspace), "uri": uri_parts(workspace)}
        if branch:
            data["trackedGitRepos"] = [{"branches": [{"branchName": branch}]}]
        if parent:
            data["subagentInfo"] = {"parentComposerId": parent}
        with self.transaction():
            self._save(data | composer, messages, at, archived=archived)
        return chat

    def append(self, chat, *messages, at=None):
        with self.transaction():
            data = self.get(f"composerData:{chat}")
            self._save(data, messages, at or self._later(data))

    def rewrite_last(self, chat, text):
        """As a reply streams in: the row keeps its rowid, and no other row changes."""
        key = self.bubble_keys(chat)[-1]
        self.put(key, self.get(key) | {"text": text})

    def rewind(self, chat, keep):
        """Take out all but the first `keep` messages. Their rows stay behind, as in Cursor."""
        with self.transaction():
            data = self.get(f"composerData:{chat}")
            del data["fullConversationHeadersOnly"][keep:]
            self._save(data, (), self._later(data))

    def rename(self, chat, title):
        with self.transaction():
            data = self.get(f"composerData:{chat}")
            self._save(data | {"name": title}, (), data["lastUpdatedAt"])

    def archive(self, chat):
        with self.transaction():
            self._put_header(self.get(f"composerData:{chat}"), archived=True)

    def lose(self, chat):
        """Remove every trace of it, as a reset of the database does."""
        with self.transaction() as db:
            db.execute("DELETE FROM cursorDiskKV WHERE key = ?", (f"composerData:{chat}",))
            db.execute("DELETE FROM cursorDiskKV WHERE key GLOB ?", (f"*:{chat}:*",))
            db.execute("DELETE FROM composerHeaders WHERE composerId = ?", (chat,))

    def delete(self, chat):
        """As the user does: only a header stays, archived and without its name."""
        with self.transaction():
            data = self.get(f"composerData:{chat}")
            self.lose(chat)
            self._put_header(data | {"name": None}, archived=True)

    def bubble_keys(self, chat):
        listed = self.get(f"composerData:{chat}")["fullConversationHeadersOnly"]
        return [f"bubbleId:{chat}:{entry['bubbleId']}" for entry in listed]

    def put(self, key, value, table="cursorDiskKV"):
        """Upsert a row of the global database. A dict or list is written as JSON."""
        with self.transaction() as db:
            _upsert(db, table, key, value)

    def get(self, key):
        with self.transaction() as db:
            (raw,) = db.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
        return json.loads(raw)

    def remove(self, key):
        with self.transaction() as db:
            db.execute("DELETE FROM cursorDiskKV WHERE key = ?", (key,))

    def add_workspace(self, folder, items=None, *, id=None):
        """Storage for a folder or `.code-workspace` file, with `ItemTable` rows. Gives its id."""
        storage = self.user_dir / "workspaceStorage" / (id or _md5(folder))
        storage.mkdir(parents=True, exist_ok=True)
        if folder:
            kind = "workspace" if str(folder).endswith(".code-workspace") else "folder"
            (storage / "workspace.json").write_text(json.dumps({kind: uri(folder)}))
        with closing(sqlite3.connect(storage / "state.vscdb")) as db, db:
            db.executescript("PRAGMA synchronous = OFF;" + TABLES)
            for key, value in (items or {}).items():
                _upsert(db, "ItemTable", key, value)
        return storage.name

    def add_transcript(self, *messages, id=None, workspace="/w/shop", parent=None):
        """An agent transcript. Messages are as for `add_chat`, or whole lines as dicts."""
        chat = id or self._new_id()
        slug = re.sub(r"[^A-Za-z0-9]+", "-", str(workspace)).strip("-")
        folder = self.home / ".cursor/projects" / slug / "agent-transcripts"
        folder /= f"{parent}/subagents" if parent else chat
        folder.mkdir(parents=True, exist_ok=True)
        lines = [json.dumps(_transcript_line(message)) + "\n" for message in _built(messages)]
        (folder / f"{chat}.jsonl").write_text("".join(lines))
        return chat

    @contextmanager
    def transaction(self):
        """The global database. Whatever is written inside the block is committed together."""
        if self._db:
            yield self._db
            return
        self.db_path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.db_path)) as db, db:
            db.executescript("PRAGMA synchronous = OFF;" + TABLES + HEADER_TABLE)
            self._db = db
            try:
                yield db
            finally:
                self._db = None

    def _save(self, data, messages, at, archived=None):
        chat = data["composerId"]
        data["lastUpdatedAt"] = at
        for step, message in enumerate(_built(messages)):
            data["lastUpdatedAt"] = at + 1000 * step
            time = datetime.fromtimestamp(data["lastUpdatedAt"] / 1000, UTC)
            stamp = time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            fields = {"_v": 3, "bubbleId": self._new_id(), "createdAt": stamp} | message.fields
            if fields["type"] == 1:
                fields.setdefault("modelInfo", data["modelConfig"])
            if message.code_block:
                self._add_code_block(data, fields, *message.code_block)
            for key, value in message.rows.items():
                self.put(key, value)
            self.put(f"bubbleId:{chat}:{fields['bubbleId']}", fields)
            entry = {"bubbleId": fields["bubbleId"], "type": fields["type"]}
            data["fullConversationHeadersOnly"].append(entry)
        self.put(f"composerData:{chat}", data)
        self._put_header(data, archived)

    def _add_code_block(self, data, fields, path, before, after, status):
        states = data.setdefault("originalFileStates", {})
        first = states.setdefault(uri(path), {"content": before, "isNewlyCreated": not before})
        block = {"uri": uri_parts(path), "codeblockId": self._new_id()}
        fields["codeBlocks"] = [block]
        item = block | {"bubbleId": fields["bubbleId"], "status": status, "diffId": self._new_id()}
        data.setdefault("codeBlockData", {}).setdefault(uri(path), {})[block["codeblockId"]] = item
        self.put(
            f"codeBlockDiff:{data['composerId']}:{item['diffId']}",
            {
                "originalModelDiffWrtV0": changes_to_first_text(first["content"], before),
                "newModelDiffWrtV0": changes_to_first_text(first["content"], after),
            },
        )

    def _put_header(self, data, archived):
        chat, updated = data["composerId"], data["lastUpdatedAt"]
        if archived is None:
            flag = "SELECT max(isArchived) FROM composerHeaders WHERE composerId = ?"
            archived = bool(self._db.execute(flag, (chat,)).fetchone()[0])
        shared = ("composerId", "name", "createdAt", "lastUpdatedAt", "workspaceIdentifier")
        header = {key: data[key] for key in shared if data.get(key)}
        header |= {"type": "head", "isArchived": archived, "isDraft": False}
        workspace = data.get("workspaceIdentifier", {}).get("id")
        row = (chat, workspace, data["createdAt"], updated, archived, "subagentInfo" in data)
        self._db.execute(
            "INSERT OR REPLACE INTO composerHeaders VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?)",
            (*row, updated, _json(header)),
        )

    def _later(self, data):
        self._clock += 60_000
        return max(self._clock, data["lastUpdatedAt"] + 1000)

    def _new_id(self):
        self._ids += 1
        return str(uuid.UUID(_md5(self._ids), version=4))


def _built(messages):
    for position, message in enumerate(messages):
        yield (user, reply)[position % 2](message) if isinstance(message, str) else message


def _transcript_line(message):
    if isinstance(message, dict):
        return message
    role, text = "assistant", message.fields["text"]
    if message.fields["type"] == 1:
        role, text = "user", f"<user_query>\n{text}\n</user_query>"
    block = {"type": "text", "text": text}
    if call := message.fields.get("toolFormerData"):
        arguments = json.loads(call.get("rawArgs") or call.get("params") or "{}")
        block = {"type": "tool_use", "name": call["name"], "input": arguments}
    return {"role": role, "message": {"content": [block]}}


def _upsert(db, table, key, value):
    db.execute(
        f"INSERT INTO {table} VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
        (key, _json(value) if isinstance(value, dict | list) else value),
    )


def _json(value):
    return json.dumps(value, separators=(",", ":"))


def _md5(value):
    return hashlib.md5(str(value).encode()).hexdigest()
