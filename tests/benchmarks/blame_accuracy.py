"""Chattrail's blame against `git blame`, on a git history that is replayed as chats.

python -m tests.benchmarks.blame_accuracy REPOSITORY [SEED...]
"""

import ast
import difflib
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from chattrail import History
from tests.benchmarks.blame_replay import SUFFIXES, replay

TOKEN = re.compile(r"\w+|[^\w\s]")
WORD = re.compile(r"\w+")
SHORTEST_LINE = 4
"""Tokens that a line needs in order to be scored."""
REFORMAT = (
    "line-length=60",
    "format.quote-style='single'",
    "format.skip-magic-trailing-comma=true",
)


@dataclass
class Score:
    right: int = 0
    claimed: int = 0
    written: int = 0
    """Lines that git gives to a chat."""

    def add(self, truth, claim):
        self.right += claim is not None and claim == truth
        self.claimed += claim is not None
        self.written += truth is not None

    @property
    def precision(self):
        return self.right / max(self.claimed, 1)

    @property
    def recall(self):
        return self.right / max(self.written, 1)

    def __str__(self):
        return f"precision {self.precision:.2%}, recall {self.recall:.2%} of {self.written:,} lines"


@dataclass
class Scores:
    lines: Score = field(default_factory=Score)
    exact: Score = field(default_factory=Score)
    """The same lines, leaving out the answers marked `likely`."""
    followed: Score = field(default_factory=Score)
    """The exact answers again, now also right where `git blame -M -C` follows a move to them."""
    functions: Score = field(default_factory=Score)
    """The lines of the Python functions that one commit wrote whole."""


@dataclass
class Evaluation:
    as_written: Scores = field(default_factory=Scores)
    reformatted: Scores = field(default_factory=Scores)

    def __str__(self):
        return "\n".join(
            f"{state.replace('_', ' '):12} {kind:10} {score}"
            for state, scores in vars(self).items()
            for kind, score in vars(scores).items()
        )


def evaluate(repository: Path, workdir: Path, seeds=(1, 2, 3)) -> Evaluation:
    """Score blame over all seeds. Each picks which commits are chats, and in which form."""
    evaluation = Evaluation()
    for seed in seeds:
        for is_reformatted, line in compare(repository, workdir / f"seed-{seed}", seed):
            scores = evaluation.reformatted if is_reformatted else evaluation.as_written
            scores.lines.add(line.truth, line.claim)
            exact = line.claim if line.exact else None
            scores.exact.add(line.truth, exact)
            scores.followed.add(exact if exact and exact == line.origin else line.truth, exact)
            if line.in_whole_function:
                scores.functions.add(line.truth, line.claim)
    return evaluation


@dataclass
class Line:
    file: Path
    number: int
    text: str
    truth: str | None
    origin: str | None
    """The truth when git follows moved and copied lines."""
    claim: str | None
    exact: bool
    in_whole_function: bool


def compare(repository, workdir, seed):
    """Yield every scored line, first as written and then after reformatting the Python files."""
    replayed = replay(repository, workdir, seed)
    project = replayed.repository
    history = History(_machine=replayed.cursor.machine)
    history.sync()
    files = [project.root / path for path in project.git("ls-files").splitlines()]
    texts = {file: _read(file) for file in files if file.suffix in SUFFIXES}
    chats = [replayed.chats.get(commit) for commit in replayed.commits]
    truths = {file: _git_blame(replayed, file) for file in texts}

    def scored(file, text, truth):
        claims = {
            number: found
            for found in history.blame(file, workspaces=project.root).ranges
            for number in range(found.start, found.end + 1)
        }
        whole = _whole_functions(text, truth) if file.suffix == ".py" else set()
        for number, (line, steps) in enumerate(zip(text.split("\n"), truth, strict=False), 1):
            if steps and len(TOKEN.findall(line)) >= SHORTEST_LINE:
                claim = claims.get(number)
                yield Line(
                    file,
                    number,
                    line,
                    *(chats[step] for step in steps),
                    claim=claim and claim.id,
                    exact=claim is not None and claim.confidence == "exact",
                    in_whole_function=number in whole,
                )

    for file, text in texts.items():
        yield from ((False, line) for line in scored(file, text, truths[file]))
    python = [file for file in texts if file.suffix == ".py"]
    options = [part for setting in REFORMAT for part in ("--config", setting)]
    ruff = [sys.executable, "-m", "ruff", "format", "-q", "--isolated", "--no-cache", *options]
    subprocess.run([*ruff, project.root], check=True)
    for file in python:
        text = _read(file)
        truth = _truth_after_reformatting(texts[file], truths[file], text)
        yield from ((True, line) for line in scored(file, text, truth))


def _read(file):
    return file.read_text(encoding="utf-8", errors="replace")


def _git_blame(replayed, file):
    """Return each line's commit number: as git sees it, and when git follows moves."""

    def steps(*options):
        output = replayed.repository.git("blame", *options, "--root", "-l", "-s", "--", str(file))
        return [replayed.commits.index(line.split()[0]) for line in output.split("\n") if line]

    return list(zip(steps("-w"), steps("-w", "-M", "-C"), strict=True))


def _truth_after_reformatting(before, truth, after):
    """Give each reformatted line the commit of its newest word, or None if it has no word."""
    old, new = (
        [(word, at) for at, line in enumerate(text.split("\n")) for word in WORD.findall(line)]
        for text in (before, after)
    )
    old_words, new_words = [word for word, _ in old], [word for word, _ in new]
    blocks = [(0, 0, len(old))]
    if old_words != new_words:
        blocks = difflib.SequenceMatcher(None, old_words, new_words).get_matching_blocks()
    carried = [None] * (after.count("\n") + 1)
    for old_start, new_start, size in blocks:
        for step in range(size):
            line = new[new_start + step][1]
            carried[line] = max(truth[old[old_start + step][1]], carried[line] or ())
    return carried


def _whole_functions(text, truth):
    lines = text.split("\n")
    found = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            numbers = range(node.lineno, node.end_lineno + 1)
            filled = (truth[at - 1] for at in numbers if WORD.search(lines[at - 1]))
            if len({steps[0] for steps in filled if steps}) == 1:
                found.update(numbers)
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        chosen = tuple(map(int, sys.argv[2:])) or (1, 2, 3)
        print(evaluate(Path(sys.argv[1]).resolve(), Path(scratch).resolve(), chosen))
