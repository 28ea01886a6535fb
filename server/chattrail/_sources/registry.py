"""The reader of each kind of store."""

import logging
from contextlib import closing

from chattrail._core.machine import Machine
from chattrail._core.model import Problem, ProblemKind
from chattrail._sources.source import ScanResult, Source, Store, StoreKind, StoreUnavailable

log = logging.getLogger(__name__)


def open_source(store: Store, machine: Machine) -> Source:
    """A reader is imported only when needed, which a sync with nothing new never does."""
    match store.kind:
        case StoreKind.GLOBAL_DB | StoreKind.WORKSPACE_DB | StoreKind.OLD_DB:
            from chattrail._sources.cursor.database import DatabaseSource

            return DatabaseSource(store, machine)
        case StoreKind.ORPHANS:
            from chattrail._sources.cursor.orphans import OrphanSource

            return OrphanSource(store, machine)
        case StoreKind.PROMPT_LOG:
            from chattrail._sources.cursor.prompt_log import PromptLogSource

            return PromptLogSource(store, machine)
        case StoreKind.RULES | StoreKind.AGENT_HOST:
            from chattrail._sources.cursor.unread import UnreadSource

            return UnreadSource(store, machine)
        case StoreKind.CLI_STORE:
            from chattrail._sources.cursor.agent.cli_store import CliSource

            return CliSource(store, machine)
        case StoreKind.TRANSCRIPTS:
            from chattrail._sources.cursor.agent.transcripts import TranscriptSource

            return TranscriptSource(store, machine)
        case StoreKind.WEB_CACHE:
            from chattrail._sources.cursor.agent.web_cache import WebCacheSource

            return WebCacheSource(store, machine)
        case StoreKind.TRACKING_DB:
            from chattrail._sources.cursor.agent.tracking import TrackingSource

            return TrackingSource(store, machine)
        case StoreKind.COPILOT:
            from chattrail._sources.copilot.store import CopilotSource

            return CopilotSource(store, machine)
        case StoreKind.CLAUDE_CODE:
            from chattrail._sources.claude_code import ClaudeCodeSource

            return ClaudeCodeSource(store, machine)
        case StoreKind.CODEX:
            from chattrail._sources.codex import CodexSource

            return CodexSource(store, machine)


def scan_store(store: Store, machine: Machine) -> ScanResult:
    try:
        with closing(open_source(store, machine)) as source:
            scan = source.scan()
    except StoreUnavailable as error:
        return ScanResult(problems=(error.problem,), complete=False)
    except Exception as error:
        # A fault of ours in one reader must not keep the other stores from being read.
        reason = f"the reader failed with {type(error).__name__}"
        problem = Problem(ProblemKind.UNKNOWN_LAYOUT, str(store.path), reason)
        return ScanResult(problems=(problem,), complete=False)
    log.info("Scanned %s %s: %d chats", store.kind, store.path, len(scan.entries))
    return scan
