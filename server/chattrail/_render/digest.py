"""A short summary of a chat, to paste into a new chat that continues it."""

from chattrail._core.model import FileAction, Role
from chattrail._core.text import one_line, printable
from chattrail._query.transcript import Transcript

_MOST_PROMPTS = 6
_MOST_BULLETS = 12
_PROMPT_LENGTH = 300
_REPLY_LENGTH = 1200


def digest(transcript: Transcript) -> str:
    """Return the chat's prompts, files, to-dos and last reply. Load it masked: a model reads it."""
    messages = [entry.message for entry in transcript.entries if not entry.message.dropped]
    prompts = [m.text for m in messages if m.is_prompt and m.text.strip()]
    replies = [m.text for m in messages if m.role is Role.ASSISTANT and m.text.strip()]
    changed = [transcript.label(file.path) for file in transcript.changed_files]
    looked_at = (FileAction.READ, FileAction.ATTACHED)
    files = (file for message in messages for file in message.files if file.action in looked_at)
    seen = dict.fromkeys(transcript.label(file.path) for file in files)
    todos = next((message.todos for message in reversed(messages) if message.todos), ())
    still_open = [todo.text for todo in todos if todo.is_open]
    sections = {
        "What I asked": _prompt_list(prompts),
        "Files it changed": _bullet_list(changed),
        "Other files it looked at": _bullet_list([path for path in seen if path not in changed]),
        "Still to do": _bullet_list(still_open),
        "Its last reply": _quoted(replies[-1]) if replies else "",
    }
    chat = transcript.summary
    opening = f'This continues an earlier chat, "{one_line(chat.title)}" ({one_line(chat.id)}).'
    parts = [opening, *(f"{title}:\n{body}" for title, body in sections.items() if body)]
    return "\n\n".join(parts) + "\n"


def _prompt_list(prompts: list[str]) -> str:
    """List the first prompt, which sets the goal, and the last few, where the work stands."""
    lines = [f"{n}. {one_line(prompt, _PROMPT_LENGTH)}" for n, prompt in enumerate(prompts, 1)]
    if len(lines) > _MOST_PROMPTS + 1:
        lines[1 : 1 - _MOST_PROMPTS] = [f"({len(lines) - _MOST_PROMPTS} more)"]
    return "\n".join(lines)


def _bullet_list(items: list[str]) -> str:
    more = [f"({len(items) - _MOST_BULLETS} more)"] if len(items) > _MOST_BULLETS else []
    return "\n".join([f"- {one_line(item)}" for item in items[:_MOST_BULLETS]] + more)


def _quoted(reply: str) -> str:
    text = printable(reply).strip()
    if len(text) > _REPLY_LENGTH:
        text = text[:_REPLY_LENGTH].rsplit(maxsplit=1)[0] + " …"
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))
