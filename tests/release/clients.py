"""Small clients of the command line and the servers of whichever Chattrail this Python has."""

import io
import json
import runpy
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout
from unittest.mock import patch


def run_cli(*arguments):
    """Return the exit code and stdout of `python -m chattrail`, run in this process for speed."""
    stdout, code = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline=""), 0
    with patch.object(sys, "argv", ["chattrail", *map(str, arguments)]), redirect_stdout(stdout):
        try:
            runpy.run_module("chattrail", run_name="__main__")
        except SystemExit as end:
            code = end.code or 0
    stdout.seek(0)
    return code, stdout.read()


@contextmanager
def server(*arguments):
    command = [sys.executable, "-m", "chattrail", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


class JsonRpcClient:
    """Sends one message a line, as MCP does."""

    def __init__(self, process):
        self.process = process
        self.last_id = 0

    def request(self, method, **params):
        """Return the result, or the error's code."""
        self.last_id += 1
        self._send({"id": self.last_id, "method": method, "params": params})
        while True:
            message = json.loads(self._read())
            if "method" not in message and message["id"] == self.last_id:
                return message["error"]["code"] if "error" in message else message["result"]

    def notify(self, method, **params):
        self._send({"method": method, "params": params})

    def _send(self, message):
        self.process.stdin.write(self._frame(json.dumps({"jsonrpc": "2.0"} | message).encode()))
        self.process.stdin.flush()

    def _frame(self, body):
        return body + b"\n"

    def _read(self):
        return self.process.stdout.readline()


class LspClient(JsonRpcClient):
    def _frame(self, body):
        return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def _read(self):
        headers = {}
        while line := self.process.stdout.readline().strip():
            name, value = line.split(b":")
            headers[name] = value
        return self.process.stdout.read(int(headers[b"Content-Length"]))
