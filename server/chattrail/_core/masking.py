"""Masking the secrets in a chat's title and messages."""

from attrs import evolve

from chattrail._core.model import Edit, Message
from chattrail._core.redact import redact
from chattrail._core.text import one_line


class Masker:
    """Masks secrets and counts them.

    Mask a message before rendering it, since rendering could split a secret or cut it short.
    """

    def __init__(self) -> None:
        self.count = 0

    def text(self, text: str) -> str:
        masked, count = redact(text)
        self.count += count
        return masked

    def title(self, title: str, first_prompt: str) -> str:
        """Mask a title. One cut from the first prompt may end in half a secret, so check both."""
        masked_prompt, secrets = redact(first_prompt)
        start = title.rstrip("….")
        if secrets and start in one_line(first_prompt, 1000):
            safe = one_line(masked_prompt, 1000)
            if start not in safe:
                self.count += 1
                return one_line(safe, max(len(title), 40))
        return self.text(title)

    def messages(self, messages: list[Message]) -> list[Message]:
        """Mask many messages. Most chats hold no secret, which one pass over their text shows."""
        if not redact("\n".join(map(all_text, messages)))[1]:
            return messages
        return list(map(self.message, messages))

    def message(self, message: Message) -> Message:
        if not redact(all_text(message))[1]:
            return message
        tool = message.tool and evolve(
            message.tool,
            subject=self.text(message.tool.subject),
            details=self.text(message.tool.details),
        )
        return evolve(
            message,
            text=self.text(message.text),
            tool=tool,
            files=tuple(evolve(file, path=self.text(file.path)) for file in message.files),
            edits=tuple(map(self._edit, message.edits)),
            todos=tuple(evolve(todo, text=self.text(todo.text)) for todo in message.todos),
            images=tuple(evolve(image, name=self.text(image.name)) for image in message.images),
        )

    def _edit(self, edit: Edit) -> Edit:
        hunks = tuple(
            evolve(hunk, lines=tuple(self.text("\n".join(hunk.lines)).split("\n")))
            for hunk in edit.hunks
        )
        return evolve(edit, path=self.text(edit.path), hunks=hunks, after=None)


def all_text(message: Message) -> str:
    """Return every text of a message that a view may show, joined by line breaks."""
    parts = [message.text]
    if message.tool:
        parts += message.tool.subject, message.tool.details
    for file in message.files:
        parts.append(file.path)
    for edit in message.edits:
        parts.append(edit.path)
        for hunk in edit.hunks:
            parts += hunk.lines
    for todo in message.todos:
        parts.append(todo.text)
    for image in message.images:
        parts.append(image.name)
    return "\n".join(parts)
