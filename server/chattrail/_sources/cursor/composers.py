"""A composer, which is Cursor's record of one chat, with its bubbles wherever they are kept."""

from collections.abc import Sequence

from attrs import evolve

from chattrail._core.model import Chat, Evidence, FileRef, Gap, Message, ProblemKind, Role
from chattrail._sources.cursor import clues, order
from chattrail._sources.cursor.agent.state import State
from chattrail._sources.cursor.agent_state import agent_state
from chattrail._sources.cursor.attachments import attached_files, without_repeats
from chattrail._sources.cursor.bubbles import Transcript, is_prompt, model_name
from chattrail._sources.cursor.code_blocks import CodeBlocks
from chattrail._sources.cursor.headers import is_cloud_agent, last_activity
from chattrail._sources.cursor.profile import Profile
from chattrail._sources.cursor.tables import Tables
from chattrail._sources.toolkit.dialogue import last_model, time_span
from chattrail._sources.toolkit.records import (
    BadRecord,
    Record,
    embedded,
    epoch_ms,
    mapping,
    mappings,
    number,
    text,
)

_TOOL_CAPABILITY = 15
_ORDER_FIELDS = ("fullConversationHeadersOnly", "headerLog", "conversation", "conversationMap")


def read_composer(chat_id: str, composer: Record, header: Record, profile: Profile) -> Chat | None:
    """None for a draft, and for a chat of which nothing can be read."""
    tables = profile.tables
    blocks = CodeBlocks(chat_id, composer, tables)
    transcript = Transcript(blocks, profile.images)
    _read_bubbles(chat_id, composer, tables, transcript)
    messages = tuple(transcript.messages)
    state = State()
    if all(message.gap for message in messages):
        state = agent_state(chat_id, composer, tables)
        messages = _in_place_of(messages, state.messages)
    if not is_cloud_agent(chat_id) and (reason := _unreadable(composer, transcript, messages)):
        tables.report(BadRecord(ProblemKind.UNKNOWN_LAYOUT, reason), f"composerData:{chat_id}")
    if not messages:
        return None

    fields = header | {name: value for name, value in composer.items() if value not in (None, "")}
    found = [*clues.folder_clues(fields, profile.workspaces), *profile.window_clues, *state.clues]
    branch = clues.branch_of(fields) or clues.branch_of(header) or state.branch
    for context in (*reversed(transcript.prompts), composer):
        found += clues.context_clues(context)
        branch = branch or clues.context_branch(context)
    if not branch or not any(clue.evidence is Evidence.WORKSPACE for clue in found):
        context = _request_context(chat_id, tables)
        found += clues.context_clues(context)
        branch = branch or clues.context_branch(context)

    first, last = time_span(messages)
    # Only a header knows that a chat is not archived, and it may be in a window's database.
    archived = header.get("isArchived", composer.get("isArchived") or None)
    return Chat(
        chat_id,
        profile.kind.value,
        messages,
        title=_title(composer, header),
        created_at=epoch_ms(fields.get("createdAt")) or state.started_at or first,
        updated_at=max(last or 0, last_activity(composer) or last_activity(header) or 0) or None,
        model=last_model(messages) or model_name(text(mapping(fields, "modelConfig"), "modelName")),
        mode=text(fields, "unifiedMode") or text(fields, "forceMode") or None,
        status=text(composer, "status") if text(composer, "status") not in ("", "none") else None,
        branch=branch,
        archived=archived if isinstance(archived, bool) else None,
        parent_id=clues.parent_of(fields),
        lines_added=number(fields, "totalLinesAdded"),
        lines_removed=number(fields, "totalLinesRemoved"),
        files=_other_files(composer, blocks, messages),
        clues=tuple(dict.fromkeys(found)),
    )


def _read_bubbles(chat_id: str, composer: Record, tables: Tables, transcript: Transcript) -> None:
    prefix = order.bubble_prefix(chat_id)
    early_calls = _early_tool_calls(composer)
    listed = order.header_list(chat_id, composer, tables)
    if not listed and (inline := mappings(composer, "conversation")):
        for bubble in inline[order.inherited(composer) :]:
            key = text(bubble, "bubbleId") or text(bubble, "id")
            transcript.add(key, early_calls.get(key, {}) | bubble, {})
        return
    listed = (listed or order.rows_by_time(chat_id, tables))[order.inherited(composer) :]
    entries = {prefix + text(entry, "bubbleId"): entry for entry in listed}
    by_id = mapping(composer, "conversationMap")
    for key, raw, exists in tables.each(list(entries)):
        bubble_id, entry = key[len(prefix) :], entries[key]
        row = tables.decode(key, raw) if exists else mapping(by_id, bubble_id) or None
        if row is None:
            role = Role.USER if is_prompt(entry) else Role.ASSISTANT
            gap = Gap.DAMAGED if exists else Gap.ABSENT
            transcript.messages.append(Message(role, key=bubble_id, gap=gap))
        elif bubble_id in early_calls:
            transcript.add(bubble_id, early_calls[bubble_id] | row, entry)
        else:
            transcript.add(bubble_id, row, entry)


def _unreadable(composer: Record, transcript: Transcript, messages: Sequence[Message]) -> str:
    """Why a chat that is no draft has nothing to show, if that is so."""
    if messages and all(message.gap is Gap.ABSENT for message in messages):
        return "its messages are lost, or kept in a place that we do not know"
    if transcript.unknown_bubbles and not any(m.text or m.tool or m.edits for m in messages):
        return "its messages have a shape that we do not know"
    if not messages and composer.get("name") and composer.keys().isdisjoint(_ORDER_FIELDS):
        return "it lists its messages in a way that we do not know"
    return ""


def _early_tool_calls(composer: Record) -> dict[str, Record]:
    """The first agent kept tool calls on the composer. This gives them as their bubbles' fields."""
    return {
        bubble_id: {"toolFormerData": call}
        for capability in mappings(composer, "capabilities")
        if capability.get("type") == _TOOL_CAPABILITY
        for bubble_id, call in embedded(mapping(capability, "data").get("bubbleDataMap")).items()
    }


def _in_place_of(gaps: tuple[Message, ...], found: tuple[Message, ...]) -> tuple[Message, ...]:
    """Messages that answer one for one to the lost bubbles take over their keys."""
    if len(gaps) != len(found):
        return found or gaps
    return tuple(evolve(message, key=gap.key) for gap, message in zip(gaps, found, strict=True))


def _request_context(chat_id: str, tables: Tables) -> Record:
    """The rows are large and much alike, so the newest one that has each field will do."""
    context: Record = {}
    for key in tables.newest(f"messageRequestContext:{chat_id}:", 8):
        raw = tables.value(key)
        row = (raw and tables.decode(key, raw)) or {}
        context = {name: value for name, value in row.items() if value} | context
        if "projectLayouts" in context:
            break
    return context


def _title(composer: Record, header: Record) -> str | None:
    names = [text(composer, "name"), text(header, "name")]
    if (epoch_ms(header.get("lastUpdatedAt")) or 0) > (last_activity(composer) or 0):
        names.reverse()
    return names[0].strip() or names[1].strip() or None


def _other_files(
    composer: Record, blocks: CodeBlocks, messages: Sequence[Message]
) -> tuple[FileRef, ...]:
    changed = {edit.path for message in messages for edit in message.edits}
    files = without_repeats(blocks.files(), changed)
    if not (attached := attached_files(composer)):
        return files
    sent = {ref.path for message in messages if message.role is Role.USER for ref in message.files}
    return files + without_repeats(attached, sent)
