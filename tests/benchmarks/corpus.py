"""Real prose and code for the profiles: the docstrings and modules of Python's own library."""

import re
import sysconfig
from pathlib import Path

_DOCSTRING = re.compile(r'"""(.{80,}?)"""', re.DOTALL)
_SENTENCE = re.compile(r"[A-Z][a-z][^.?!>=|]{25,200}[.?]")


class Corpus:
    def __init__(self, rng):
        self._rng = rng
        root = Path(sysconfig.get_path("stdlib"))
        self.files = {}
        for path in sorted(root.rglob("*.py")):
            name = path.relative_to(root).as_posix()
            if not name.startswith("site-packages") and 2_000 < path.stat().st_size < 90_000:
                self.files[name] = path.read_text(encoding="utf-8", errors="replace")
        self.names = list(self.files)
        prose = (
            " ".join(doc.split()) for t in self.files.values() for doc in _DOCSTRING.findall(t)
        )
        self.sentences = sorted({found for doc in prose for found in _SENTENCE.findall(doc)})

    def prose(self, size):
        count = max(1, round(size / 85))
        sentences = self._rng.choices(self.sentences, k=count)
        return "\n\n".join(" ".join(sentences[at : at + 4]) for at in range(0, count, 4))

    def code(self, size):
        """Return about `size` characters of whole lines from anywhere."""
        parts = []
        while size > 0:
            text = self.files[self._rng.choice(self.names)]
            start = text.rfind("\n", 0, self._rng.randrange(len(text))) + 1
            parts.append(text[start : text.find("\n", start + size) + 1 or None])
            size -= len(parts[-1]) + 1
        return "".join(parts)
