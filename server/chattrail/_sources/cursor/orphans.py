"""Bubbles whose composer is gone or cannot be read, put together as chats again."""

from contextlib import closing

from chattrail._core.machine import Machine
from chattrail._sources.cursor.composers import read_composer
from chattrail._sources.cursor.fingerprints import COMPOSERS
from chattrail._sources.cursor.headers import read_headers
from chattrail._sources.cursor.order import bubble_prefix
from chattrail._sources.cursor.profile import Profile
from chattrail._sources.source import ChatEntry, ReadResult, ScanResult, Store


class OrphanSource:
    def __init__(self, store: Store, machine: Machine) -> None:
        self._profile = Profile(store, machine)

    def scan(self) -> ScanResult:
        tables = self._profile.tables
        with closing(self):
            deleted = {chat for chat, head in read_headers(tables).items() if head.marks_deletion}
            known = deleted | {
                key.removeprefix(COMPOSERS)
                for key, raw in tables.under(COMPOSERS)
                if raw is None or tables.decode(key, raw)
            }
            lost = [chat for chat in tables.branches("bubbleId:") if chat not in known]
            entries = tuple(
                ChatEntry(chat, str(tables.span(bubble_prefix(chat))[:2])) for chat in lost
            )
        # The database's own scan reports its damage.
        tables.take_problems()
        return ScanResult(entries)

    def read(self, chat_id: str) -> ReadResult:
        chat = read_composer(chat_id, {}, {}, self._profile)
        return ReadResult(chat, self._profile.tables.take_problems())

    def pulse(self) -> str:
        return ""

    def close(self) -> None:
        self._profile.close()
