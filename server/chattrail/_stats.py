"""Counts and trends over many chats."""

from collections import Counter, defaultdict

from chattrail._model import Chat, EditStatus, Role, ToolStatus
from chattrail._store.tallies import Tally
from chattrail._times import MINUTE

# Every time zone is a whole number of these from UTC, so a tally is right wherever it is read.
_QUARTER_HOUR = 15 * MINUTE


def tally(chat: Chat) -> Tally:
    activity: Counter[int] = Counter()
    files: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    tools: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
    time = chat.created_at
    for message in chat.messages:
        if message.dropped:
            break
        time = message.timestamp or time
        if time and (
            message.role is Role.USER or (message.role is Role.ASSISTANT and message.text)
        ):
            activity[time - time % _QUARTER_HOUR] += 1
        if message.tool:
            counts = tools[message.tool.name]
            counts[0] += 1
            counts[1] += message.tool.status is ToolStatus.FAILED
        for edit in message.edits:
            if edit.status is EditStatus.APPLIED:
                signs = [line[:1] for hunk in edit.hunks for line in hunk.lines]
                counts = files[edit.path]
                counts[0] += 1
                counts[1] += signs.count("+")
                counts[2] += signs.count("-")
    agent_counted = chat.lines_added is not None or chat.lines_removed is not None
    if agent_counted:
        added, removed = chat.lines_added or 0, chat.lines_removed or 0
    else:
        added, removed = (sum(counts[column] for counts in files.values()) for column in (1, 2))
    return Tally(added, removed, agent_counted, list(activity.items()), dict(files), dict(tools))
