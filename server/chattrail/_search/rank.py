"""The weights by which matches are ranked."""

from chattrail._archive.chats import ChatRow
from chattrail._archive.search_passages import Field, field_of, is_dropped
from chattrail._core.times import DAY

WHOLE = 1.0
"""The quality of a match of a whole word."""
PREFIX = 0.6
"""The quality of a match at the start of a longer word."""
UNCONFIRMED = 0.3
"""The score to expect of a match that the index cannot show, and only the text can."""
SUBAGENT = 0.4
"""The factor for a match in a subagent, whose title and prompt are not the user's words."""
TOGETHER = 1.4
"""The factor for a chat with all the words in one passage."""

_FIELD_WEIGHTS: dict[int, float] = {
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
_FRESH_BONUS = 0.15
_HALF_FRESH = 30 * DAY


def weight(passage_id: int) -> float:
    """Return how much a match in this passage counts."""
    return _FIELD_WEIGHTS[field_of(passage_id)] * (_DROPPED_SHARE if is_dropped(passage_id) else 1)


def recency_boost(row: ChatRow, now: int) -> float:
    """Return a factor that orders equal matches by age, too small to lift a reply over a prompt."""
    age = max(now - (row.updated_at or row.created_at or 0), 0)
    return 1 + _FRESH_BONUS * _HALF_FRESH / (_HALF_FRESH + age)
