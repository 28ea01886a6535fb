"""The reader of each kind of store."""

from chattrail._machine import Machine
from chattrail._sources.source import Source, Store, StoreKind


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
            from chattrail._sources.cursor_agent.cli_store import CliSource

            return CliSource(store, machine)
        case StoreKind.TRANSCRIPTS:
            from chattrail._sources.cursor_agent.transcripts import TranscriptSource

            return TranscriptSource(store, machine)
        case StoreKind.WEB_CACHE:
            from chattrail._sources.cursor_agent.web_cache import WebCacheSource

            return WebCacheSource(store, machine)
        case StoreKind.TRACKING_DB:
            from chattrail._sources.cursor_agent.tracking import TrackingSource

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
