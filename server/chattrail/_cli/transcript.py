"""An entry of the JSON export, as a terminal shows it."""

from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.markdown import CodeBlock, Markdown
from rich.padding import Padding
from rich.rule import Rule
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme

from chattrail._cli import terminal
from chattrail._cli.output import field, local_time
from chattrail._core import paths
from chattrail._core.text import counted, printable
from chattrail._render import wording

Json = dict[str, Any]

_WIDEST = 120
_TIME = "%Y-%m-%d %H:%M"
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan dim"}
# Rich's own styles assume a black background.
_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none"})
# Rich would drop `<T>` as HTML, and an entity could spell a control character.
_PARSER = MarkdownIt("js-default").disable(["entity", "image"])


def show_transcript(chat: Json, labels: Sequence[str]) -> None:
    times = dict.fromkeys(local_time(chat[name], _TIME) for name in ("created_at", "updated_at"))
    facts = (" to ".join(filter(None, times)), counted(chat["message_count"], "message"))
    with terminal.paged() as console, console.use_theme(_THEME):
        console.width = min(console.width, _WIDEST)
        console.print(terminal.labelled(Text(field(chat["title"]), "bold"), labels))
        console.print(_dotted(*facts, chat["model"], chat["branch"]), style="dim")
        folders = [terminal.link(folder, folder) for folder in chat["workspaces"]]
        console.print(Text(" · ").join([Text(field(chat["id"])), *folders]), style="dim")
        for block in _blocks(chat, "You"):
            console.print(block)


def _blocks(chat: Json, asker: str) -> Iterator[RenderableType]:
    waiting = {subagent["id"]: subagent for subagent in chat["subagents"]}
    previous: Json = {"role": None}
    for message in chat["messages"]:
        if message.get("dropped") and not previous.get("dropped"):
            yield Text(f"\n{wording.DROPPED}", terminal.LABEL)
        if message["role"] == "user" or previous["role"] in ("user", None):
            yield from ("", _heading(chat, message, asker))
        elif message["role"] != "tool" or previous["role"] != "tool":
            yield ""
        yield from _body(chat, message)
        if subagent := waiting.pop(message.get("tool", {}).get("subagent"), None):
            yield _nested(subagent)
        previous = message
    yield from map(_nested, waiting.values())


def _heading(chat: Json, message: Json, asker: str) -> Rule:
    asks = message["role"] == "user"
    who = asker if asks else field(wording.agent_name(chat["agent"]))
    facts = _dotted(local_time(message["timestamp"], _TIME), None if asks else message.get("model"))
    title = Text.assemble(
        (who, "bold green" if asks else "bold blue"), (f" {facts}".rstrip(), "dim")
    )
    return Rule(title, align="left", style="dim")


def _body(chat: Json, message: Json) -> Iterator[RenderableType]:
    role, content = message["role"], printable(message["content"]).strip("\n")
    if message.get("gap"):
        yield Text(wording.GAP, terminal.LABEL)
    elif role == "tool":
        yield from _tool_call(chat, message, content)
    elif role == "assistant" and content:
        yield _Prose(content)
    elif content:
        yield Text(content, "dim italic" if role == "thinking" else "")
    for file in message.get("files", ()) if role == "user" else ():
        yield _step("Attached ", _file(chat, file["path"]))
    for name in message.get("images", ()):
        yield _step(f"Attached {field(name)}")
    for edit in message.get("edits", ()):
        yield from _edit(chat, edit)


def _tool_call(chat: Json, message: Json, content: str) -> Iterator[RenderableType]:
    tool = message.get("tool", {})
    line, _, rest = content.partition("\n\n")
    if not (message.get("edits") and tool.get("kind") == "edit"):
        subject = printable(tool.get("subject", ""))
        names_file = tool.get("kind") in ("read", "edit") and subject and line.endswith(subject)
        parts = (line.removesuffix(subject), _file(chat, subject)) if names_file else (line,)
        yield _step(*parts, outcome=tool.get("status", "done"))
    if rest:
        yield _indented(Text(rest, "dim"))


def _edit(chat: Json, edit: Json) -> Iterator[RenderableType]:
    counts = Text.assemble(
        (f" +{edit['lines_added']}", "green"), (f" -{edit['lines_removed']}", "red")
    )
    verb = edit["action"].capitalize() if edit["status"] == "applied" else "Edit"
    yield _step(f"{verb} ", _file(chat, edit["path"]), counts, outcome=edit["status"])
    if lines := printable(edit["diff"]).splitlines():
        yield _indented(Text("\n").join(Text(x, _DIFF_STYLES.get(x[:1], "dim")) for x in lines))


def _step(*parts: str | Text, outcome: str = "done") -> Text:
    unusual = "" if outcome in ("done", "applied") else f" ({outcome})"
    dimmed = [(part, "dim") if isinstance(part, str) else part for part in ("• ", *parts)]
    return Text.assemble(*dimmed, (unusual, "red"))


def _file(chat: Json, path: str) -> Text:
    """The export names a project's file from the project's folder."""
    inside = paths.parse(path) is None and len(chat["workspaces"]) == 1
    return terminal.link(
        path, str(paths.resolve(chat["workspaces"][0]).join(path)) if inside else path
    )


def _nested(subagent: Json) -> RenderableType:
    title = Text.assemble(("Subagent ", terminal.LABEL), (field(subagent["title"]), "bold"))
    return _indented(Group(title, *_blocks(subagent, "Task"), ""), 4)


def _indented(block: RenderableType, depth: int = 2) -> Padding:
    return Padding(block, (0, 0, 0, depth), expand=False)


def _dotted(*facts: str | None) -> str:
    return field(" · ".join(filter(None, facts)))


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        # A citation's label is `12:30:path`, and a language may come with a path too.
        path = self.lexer_name.rpartition(":")[2]
        lexer = Syntax.guess_lexer(path) if "." in path else self.lexer_name
        yield _indented(Syntax(code, lexer, theme="ansi_dark", word_wrap=True))


class _Prose(Markdown):
    elements = Markdown.elements | {"fence": _Code, "code_block": _Code}

    def __init__(self, text: str) -> None:
        # A link shows its address, so that it cannot pose as another.
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
