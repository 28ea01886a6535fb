"""When a chat ran and with which model, in a form that a reader can carry and bring up to date."""

from collections.abc import Sequence

from attrs import frozen

from chattrail._core.model import Message


@frozen
class Activity:
    """The earliest and the latest time among some messages, and the last model."""

    first: int | None = None
    last: int | None = None
    model: str | None = None

    def including(self, later: Sequence[Message]) -> "Activity":
        times = [time for time in (self.first, self.last, *(m.timestamp for m in later)) if time]
        model = next((message.model for message in reversed(later) if message.model), self.model)
        return Activity(min(times, default=None), max(times, default=None), model)
