"""The lists that name chats without holding them: their titles, flags and windows."""

from collections.abc import Iterator

from attrs import frozen

from chattrail._core.model import Clue, Evidence
from chattrail._sources.cursor.clues import folder_clues, parent_of
from chattrail._sources.cursor.tables import Item, ItemPrefix, Tables
from chattrail._sources.cursor.workspaces import Workspaces
from chattrail._sources.source import ChatMetadata
from chattrail._sources.toolkit.records import (
    Record,
    embedded,
    epoch_ms,
    mapping,
    mappings,
    text,
    texts,
)

HEADER_TABLE = "composerHeaders"
_PLACEHOLDER = "empty-state-draft"
_PANE_VIEW = "workbench.panel.aichat.view."
_COLUMNS = ("workspaceId", "createdAt", "lastUpdatedAt", "isArchived", "checkpointAt")


@frozen
class Header:
    id: str
    fields: Record
    is_current: bool
    """It comes from the list that Cursor keeps up to date, and could be read in full."""

    @property
    def marks_deletion(self) -> bool:
        """Whether this is what Cursor leaves of a deleted chat, given that its composer is gone."""
        if not self.is_current or self.fields.get("isDraft") or is_cloud_agent(self.id):
            return False
        return self.fields.get("isArchived") is True or not text(self.fields, "name")

    @property
    def promises_chat(self) -> bool:
        named = bool(text(self.fields, "name")) and not is_cloud_agent(self.id)
        return named and not self.fields.get("isDraft") and not self.marks_deletion


def read_headers(tables: Tables) -> dict[str, Header]:
    """All of a database's lists. Where two name one chat, the newer kind of list wins."""
    headers = listed_headers(tables)
    return headers | {header.id: header for header in table_headers(tables)}


def listed_headers(tables: Tables) -> dict[str, Header]:
    # Cursor stops updating the global list once it has the table.
    current = {Item.WINDOW_LIST: False, Item.GLOBAL_LIST: HEADER_TABLE not in tables.names}
    return {
        chat: Header(chat, fields, is_current)
        for item, is_current in current.items()
        for fields in mappings(embedded(tables.item_json(item)), "allComposers")
        if (chat := text(fields, "composerId")) and chat != _PLACEHOLDER
    }


def table_headers(tables: Tables, only: str | None = None) -> Iterator[Header]:
    present = tables.columns(HEADER_TABLE)
    if "composerId" not in present:
        return
    chosen = ", ".join(column if column in present else "NULL" for column in _COLUMNS)
    value = "CAST(value AS BLOB)" if "value" in present else "NULL"
    select = f"SELECT composerId, {chosen}, {value} FROM {HEADER_TABLE} WHERE composerId"
    rows = (
        tables.database.rows(f"{select} = ?", (only,))
        if only
        else tables.database.paged(f"{select} > ? ORDER BY composerId", "")
    )
    for chat, window, created, updated, archived, checkpoint, raw in rows:
        if not isinstance(chat, str) or chat == _PLACEHOLDER:
            continue
        stored = tables.decode(f"{HEADER_TABLE}:{chat}", raw) if raw is not None else None
        fields = {
            "workspaceId": window,
            "createdAt": created,
            "lastUpdatedAt": updated,
            "conversationCheckpointLastUpdatedAt": checkpoint,
            **(stored or {}),
        }
        if archived is not None:
            fields["isArchived"] = archived == 1 or fields.get("isArchived") is True
        yield Header(chat, fields, is_current=stored is not None or archived == 1)


def is_cloud_agent(chat_id: str) -> bool:
    """Its messages were never on this machine."""
    return chat_id.startswith("bc-")


def last_activity(fields: Record) -> int | None:
    """Of a header or a composer."""
    updated = epoch_ms(fields.get("lastUpdatedAt"))
    checkpoint = epoch_ms(fields.get("conversationCheckpointLastUpdatedAt"))
    return max(updated, checkpoint) if updated and checkpoint else updated or checkpoint


def header_note(header: Header, workspaces: Workspaces) -> ChatMetadata:
    fields = header.fields
    archived = fields.get("isArchived")
    return ChatMetadata(
        header.id,
        tuple(folder_clues(fields, workspaces)),
        text(fields, "name") or None,
        archived if isinstance(archived, bool) else None,
        parent_of(fields),
    )


def memberships(tables: Tables, workspaces: Workspaces) -> dict[str, tuple[Clue, ...]]:
    """By chat, the project under which the Agents window has filed it."""
    clues = {}
    for project in tables.item_list(Item.PROJECTS):
        workspace = mapping(project, "workspace")
        named = workspaces.of_identifier(workspace) or workspaces.of_window(text(workspace, "id"))
        clues[text(project, "id")] = tuple(Clue(Evidence.MEMBERSHIP, folder) for folder in named)
    filed = embedded(tables.item_json(Item.MEMBERSHIP))
    return {chat: found for chat in filed if (found := clues.get(text(filed, chat)))}


def shown_in_window(tables: Tables) -> set[str]:
    """The chats that a window's database lists, selects or has a pane for."""
    listed = embedded(tables.item_json(Item.WINDOW_LIST))
    chats = {text(fields, "composerId") for fields in mappings(listed, "allComposers")}
    chats.update(texts(listed, "selectedComposerIds"), texts(listed, "lastFocusedComposerIds"))
    chats.add(text(listed, "selectedComposerId"))
    for key, raw in tables.items(ItemPrefix.PANES):
        if isinstance(raw, bytes) and not key.endswith(".hidden"):
            views = embedded(raw.decode(errors="replace"))
            chats.update(v.removeprefix(_PANE_VIEW) for v in views if v.startswith(_PANE_VIEW))
    return chats - {"", _PLACEHOLDER}
