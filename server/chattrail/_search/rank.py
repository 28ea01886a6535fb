"""How much a match counts."""

from chattrail._archive.chats import ChatRow
from chattrail._archive.search_index import DROPPED, FIELD_SHIFT, Field
from chattrail._core.times import DAY

WHOLE = 1.0
BEGUN = 0.6
"""The word only begins a longer one."""
UNSEEN = 0.3
"""The strength to expect of a match that only reading can find."""
SUBAGENT = 0.4
"""A subagent's title and prompt are not the user's words."""
TOGETHER = 1.4
"""All the words are in one passage."""

_FIELDS = {
    Field.TITLE: 5.0,
    Field.PROMPT: 3.5,
    Field.REPLY: 1.6,
    Field.ATTACHMENT: 1.5,
    Field.PATH: 1.4,
    Field.COMMAND: 1.3,
    Field.CODE: 1.2,
    Field.THINKING: 0.8,
    Field.OUTPUT: 0.5,
}
_DROPPED_SHARE = 0.3
_KINDS = 2 * DROPPED - 1
_WEIGHTS = {field.value: value for field, value in _FIELDS.items()} | {
    field | DROPPED >> FIELD_SHIFT: value * _DROPPED_SHARE for field, value in _FIELDS.items()
}
_FRESH_BONUS = 0.15
_HALF_FRESH = 30 * DAY


def weight(passage_id: int) -> float:
    return _WEIGHTS[(passage_id & _KINDS) >> FIELD_SHIFT]


def nudge(row: ChatRow, now: int) -> float:
    """Enough to order equal matches by age, and too little to lift a reply over a prompt."""
    age = max(now - (row.updated_at or row.created_at or 0), 0)
    return 1 + _FRESH_BONUS * _HALF_FRESH / (_HALF_FRESH + age)
