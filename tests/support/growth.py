"""Chats that grow a step at a time, in each store that a sync can read from a resume point."""

import json
from datetime import UTC, datetime
from itertools import count

from tests.support.cursor import START, edit, read, reply, shell, thinking, tool, user

FILES = ("/w/shop/cart.py", "/w/shop/tax.py")
CODEX_ID = "019f0000-0000-7000-8000-000000000001"


class GrowingChat:
    """A running chat. Each public method is a step; a subclass writes it as its agent would."""

    def __init__(self, cursor):
        self.cursor = cursor
        self._numbers = count(1)
        self._texts = dict.fromkeys(FILES, "")

    def edit(self, path):
        before = self._texts[path]
        self._texts[path] = f"{before}value_{next(self._numbers)} = compute_the_total()\n"
        self._change(path, before, self._texts[path])

    def overwrite(self, path):
        self._texts[path] += f"rewritten_{next(self._numbers)} = True\n"
        self._write(path, self._texts[path])

    def _todos(self):
        number = next(self._numbers)
        return [{"id": str(number % 3), "content": f"Step {number}", "status": "pending"}]


class CursorChat(GrowingChat):
    def __init__(self, cursor):
        super().__init__(cursor)
        self.id = cursor.add_chat(None, workspace=None)
        self._running = []

    def prompt(self, text):
        self._add(user(text, attach=FILES[:1]))

    def reply(self, text):
        self._add(thinking("Hm"), reply(text))

    def look(self, path):
        self._add(read(path, self._texts[path]))

    def plan(self):
        self._add(tool("todo_write", {"todos": self._todos(), "merge": True}))

    def start_command(self):
        self._add(shell("make", status="loading"))
        self._running.append(self.cursor.bubble_keys(self.id)[-1])

    def finish_command(self):
        if self._running:
            key = self._running.pop(0)
            self.cursor.put(key, self.cursor.get(key) | shell("make", "built").fields)
            self._add(reply("It is built."))

    def stream(self):
        key = self.cursor.bubble_keys(self.id)[-1]
        if (row := self.cursor.get(key))["type"] == 2 and row["text"]:
            self.cursor.rewrite_last(self.id, f"{row['text']} and more")

    def _change(self, path, before, after):
        self._add(edit(path, before, after))

    def _write(self, path, text):
        self._add(tool("write", {"relativeWorkspacePath": path, "contents": text}))

    def _add(self, *messages):
        self.cursor.append(self.id, *messages)


class GrowingLog(GrowingChat):
    """A log, which `stream` leaves with its last line half written."""

    def __init__(self, cursor, path):
        super().__init__(cursor)
        self.path = cursor.home / path
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._running = []
        self._unwritten = b""
        self._is_cut_next = False

    def stream(self):
        self._is_cut_next = True

    def finish_command(self):
        if self._running:
            self._result(self._running.pop(0), "built")

    def append(self, record):
        data = self._unwritten + json.dumps(record, ensure_ascii=False).encode() + b"\n"
        cut = len(data) - 20 * self._is_cut_next
        self._unwritten, self._is_cut_next = data[cut:], False
        with self.path.open("ab") as file:
            file.write(data[:cut])

    def _time(self):
        time = datetime.fromtimestamp(START / 1000 + 40 * next(self._numbers), UTC)
        return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Transcript(GrowingLog):
    id = "transcript"

    def __init__(self, cursor):
        super().__init__(cursor, ".cursor/projects/w-shop/agent-transcripts/transcript.jsonl")

    def prompt(self, text):
        stamp = "<timestamp>Thursday, Oct 1, 2026, 9:00 AM (UTC)</timestamp>\n"
        self._say("user", {"type": "text", "text": f"{stamp}<user_query>\n{text}\n</user_query>"})

    def reply(self, text):
        self._say("assistant", {"type": "text", "text": text})

    def look(self, path):
        self._call("Read", {"path": path})

    def plan(self):
        self._call("TodoWrite", {"todos": self._todos(), "merge": True})

    def start_command(self):
        self._call("Shell", {"command": "make"})

    def finish_command(self):
        self.append({"type": "turn_ended", "status": "success"})

    def _change(self, path, before, after):
        if not before:
            return self._write(path, after)
        old = before.splitlines(keepends=True)[-1]
        new = old + after.removeprefix(before)
        return self._call("StrReplace", {"path": path, "old_string": old, "new_string": new})

    def _write(self, path, text):
        self._call("Write", {"path": path, "contents": text})

    def _call(self, name, arguments):
        self._say("assistant", {"type": "tool_use", "name": name, "input": arguments})

    def _say(self, role, block):
        self.append({"role": role, "message": {"content": [block]}})


class ClaudeCodeLog(GrowingLog):
    id = "claude"

    def __init__(self, cursor):
        super().__init__(cursor, ".claude/projects/-w-shop/claude.jsonl")
        self.last_uuid = None

    def prompt(self, text):
        self._say("user", text)

    def reply(self, text):
        self._say("assistant", [{"type": "text", "text": text}])

    def look(self, path, text=None):
        text = self._texts[path] if text is None else text
        file = {"content": text, "numLines": 1, "totalLines": 1}
        self._result(self._call("Read", {"file_path": path}), "", file=file)

    def plan(self):
        self._result(self._call("TodoWrite", {"todos": self._todos()}), "Done")

    def start_command(self):
        self._running.append(self._call("Bash", {"command": "make"}))

    def _change(self, path, before, after):
        arguments = {"file_path": path, "old_string": before, "new_string": after}
        call = self._call("Edit", arguments)
        self._result(call, "Done", originalFile=before, oldString=before, newString=after)

    def _write(self, path, text):
        self._result(self._call("Write", {"file_path": path, "content": text}), "Done")

    def _call(self, name, arguments):
        key = f"call-{next(self._numbers)}"
        self._say("assistant", [{"type": "tool_use", "id": key, "name": name, "input": arguments}])
        return key

    def _result(self, key, output, **result):
        block = {"type": "tool_result", "tool_use_id": key, "content": output}
        self._say("user", [block], toolUseResult=result)

    def _say(self, kind, content, **fields):
        parent, self.last_uuid = self.last_uuid, f"uuid-{next(self._numbers)}"
        record = {"type": kind, "uuid": self.last_uuid, "parentUuid": parent, "cwd": "/w/shop"}
        record |= {"sessionId": self.id, "timestamp": self._time()}
        model = {"model": "claude-opus-4-7"} if kind == "assistant" else {}
        self.append(record | {"message": {"content": content} | model} | fields)


class CodexLog(GrowingLog):
    id = CODEX_ID

    def __init__(self, cursor):
        super().__init__(cursor, f".codex/sessions/2026/10/01/rollout-{CODEX_ID}.jsonl")
        self.line("session_meta", {"id": CODEX_ID, "cwd": "/w/shop", "timestamp": self._time()})

    def prompt(self, text):
        self.line("turn_context", {"cwd": "/w/shop", "model": "gpt-5"})
        self._item("message", role="user", content=[{"type": "input_text", "text": text}])
        self.line("event_msg", {"type": "user_message", "message": text})

    def reply(self, text):
        self._item("message", role="assistant", content=[{"type": "output_text", "text": text}])

    def look(self, path):
        self._result(self._call("exec_command", {"cmd": f"cat {path}"}), self._texts[path])

    def plan(self):
        steps = [{"step": todo["content"], "status": "pending"} for todo in self._todos()]
        self._result(self._call("update_plan", {"plan": steps}), "Plan updated")

    def start_command(self):
        self._running.append(self._call("exec_command", {"cmd": "make"}))

    def line(self, kind, payload):
        self.append({"timestamp": self._time(), "type": kind, "payload": payload})

    def _change(self, path, before, after):
        if not before:
            return self._write(path, after)
        lines = f" {before.splitlines()[-1]}\n+{after.removeprefix(before)}"
        return self._patch(f"*** Update File: {path}\n@@\n{lines}")

    def _write(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        self._patch(f"*** Add File: {path}\n{added}")

    def _patch(self, body):
        key, patch = f"call-{next(self._numbers)}", f"*** Begin Patch\n{body}*** End Patch"
        self._item("custom_tool_call", name="apply_patch", call_id=key, input=patch)
        self._result(key, "Success")

    def _call(self, name, arguments):
        key = f"call-{next(self._numbers)}"
        self._item("function_call", name=name, call_id=key, arguments=json.dumps(arguments))
        return key

    def _result(self, key, output):
        self._item("function_call_output", call_id=key, output=output)

    def _item(self, kind, **fields):
        self.line("response_item", {"type": kind, **fields})
