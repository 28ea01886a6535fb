"""Stores that are listed and reported to the user, but from which no chats are read."""

from chattrail._core.machine import Machine
from chattrail._core.model import Problem, ProblemKind
from chattrail._core.text import well_formed
from chattrail._sources.source import ReadResult, ScanResult, Store, StoreKind


class UnreadSource:
    """A project's rules, or the experimental stores of Cursor's agent host."""

    def __init__(self, store: Store, machine: Machine) -> None:
        self._store = store

    def scan(self) -> ScanResult:
        kind, path = self._store
        if kind is not StoreKind.AGENT_HOST or not any(path.glob("*/session.sqlite")):
            return ScanResult()
        problem = Problem(
            ProblemKind.UNKNOWN_LAYOUT,
            well_formed(str(path)),
            "holds chats in the experimental format of Cursor's agent host, which is not read",
            hint="They are shown as long as Cursor also copies them to its main database",
        )
        return ScanResult(problems=(problem,))

    def read(self, chat_id: str) -> ReadResult:
        return ReadResult(None)

    def change_token(self) -> str:
        return ""

    def close(self) -> None:
        pass
