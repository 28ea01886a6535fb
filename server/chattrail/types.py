"""The types that `History` takes and returns, and the errors that it raises.

The names in `__all__` are public. docs/python.md describes them.
"""

from chattrail._blame.results import Blame, BlameRange, ChatShare, Confidence, DiffBlame, FileEdit

# The names imported `as` themselves are for our own front ends, and may change in any release.
from chattrail._blame.results import EditRef as EditRef
from chattrail._blame.results import Explanation as Explanation
from chattrail._core.errors import (
    ArchiveError,
    ChattrailError,
    DeletedChatError,
    IdentityRequiredError,
    NoDataError,
    OverwriteError,
    RecipientRequiredError,
    UnknownChatError,
    UsageError,
)
from chattrail._core.model import (
    ChatState,
    Edit,
    EditStatus,
    FileAction,
    FileRef,
    Gap,
    Hunk,
    Image,
    Message,
    Problem,
    ProblemKind,
    Role,
    ToolCall,
    ToolKind,
    ToolStatus,
)
from chattrail._export.results import ExportResult
from chattrail._export.results import Format as Format
from chattrail._navigation.results import ChatFile
from chattrail._navigation.results import Target as Target
from chattrail._navigation.results import Versions as Versions
from chattrail._query.results import (
    ChatList,
    ChatSummary,
    CommitShare,
    Condition,
    Day,
    Diagnosis,
    EditedFile,
    Filter,
    Info,
    Share,
    Stats,
    StoreReport,
    ToolUse,
)
from chattrail._query.results import MovedFolder as MovedFolder
from chattrail._query.transcript import Detail as Detail
from chattrail._query.transcript import Transcript as Transcript
from chattrail._query.transcript import TranscriptEntry as TranscriptEntry
from chattrail._search.results import Hit, SearchResult
from chattrail._sync.request import SyncResult

__all__ = [
    "ArchiveError",
    "Blame",
    "BlameRange",
    "ChatFile",
    "ChatList",
    "ChatShare",
    "ChatState",
    "ChatSummary",
    "ChattrailError",
    "CommitShare",
    "Condition",
    "Confidence",
    "Day",
    "DeletedChatError",
    "Diagnosis",
    "DiffBlame",
    "Edit",
    "EditStatus",
    "EditedFile",
    "ExportResult",
    "FileAction",
    "FileEdit",
    "FileRef",
    "Filter",
    "Gap",
    "Hit",
    "Hunk",
    "IdentityRequiredError",
    "Image",
    "Info",
    "Message",
    "NoDataError",
    "OverwriteError",
    "Problem",
    "ProblemKind",
    "RecipientRequiredError",
    "Role",
    "SearchResult",
    "Share",
    "Stats",
    "StoreReport",
    "SyncResult",
    "ToolCall",
    "ToolKind",
    "ToolStatus",
    "ToolUse",
    "UnknownChatError",
    "UsageError",
]
