"""A real git repository that a test writes, untouched by the user's own git settings."""

import os
import subprocess
from pathlib import Path


class Repository:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="")
        return file

    def commit(self, at=None):
        """Commit everything, at a time in epoch milliseconds."""
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change", at=at)

    def blob(self, name):
        return self._run("cat-file", "blob", name)

    def git(self, *arguments, at=None):
        return self._run(*arguments, at=at).strip()

    def _run(self, *arguments, at=None):
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "dev", f"GIT_{role}_EMAIL": "dev@example.com"}
            env |= {f"GIT_{role}_DATE": f"{at // 1000} +0000"} if at else {}
        command = ["git", "-c", "core.quotePath=false", *arguments]
        done = subprocess.run(
            command, cwd=self.root, env=env, input=b"", capture_output=True, check=True
        )
        return done.stdout.decode(errors="replace")
