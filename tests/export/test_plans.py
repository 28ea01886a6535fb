"""Plans, to-dos, questions, answers and diagrams, in every format and at every detail."""

import json

import pytest
from inline_snapshot import snapshot

from tests.export.test_formats import validate
from tests.support.cursor import reply, tool, user

WORDS = ["Which store?", "Postgres", "use __v16__", "One column.", "Fill it", "graph TD"]


@pytest.fixture
def planned(cursor):
    steps = [{"id": "a", "content": "Add the column"}, {"id": "b", "content": "Fill it"}]
    question = {"id": "q", "prompt": "Which store?", "options": [{"id": "p", "label": "Postgres"}]}
    answer = {"questionId": "q", "selectedOptionIds": ["p"], "freeformText": "use __v16__"}
    secret = {"id": "c", "content": "Set DB_PASSWORD=Zq8vT2mKp4Lx", "status": "in_progress"}
    cursor.add_chat(
        "Tax",
        user("Add tax to __init__.py"),
        tool("ask_question", {"questions": [question]}, {"answers": [answer]}),
        tool("create_plan", {"name": "Tax", "plan": "One column.", "todos": steps}),
        tool("create_diagram", {"content": "graph TD"}),
        tool("todo_write", {"merge": True, "todos": [{"id": "a", "status": "completed"}]}),
        tool("todo_write", {"merge": True, "todos": [secret]}),
        reply("Half done."),
        id="c1",
    )


def test_markdown_at_the_least_detail(planned, exported):
    assert exported(detail="chat") == snapshot("""\
# Tax

Session c1 · 2026-10-01 09:00 UTC · project shop · model gpt-5

**user:** *2026-10-01 09:00 UTC*

Add tax to \\_\\_init\\_\\_.py

**assistant:** *2026-10-01 09:00 UTC*

> **Question**

Which store?

- Postgres

**user:** *2026-10-01 09:00 UTC*

Postgres  \n\
use \\_\\_v16\\_\\_

**assistant:** *2026-10-01 09:00 UTC*

> **Plan**

# Tax

One column.

## To-dos

- [ ] Add the column
- [ ] Fill it

> **Diagram**

```mermaid
graph TD
```

> **To-dos** 1 of 3 done

- [x] Add the column
- [ ] Fill it
- [ ] Set DB_PASSWORD=[REDACTED] (in progress)

**assistant:** *2026-10-01 09:00 UTC*

Half done.
""")


@pytest.mark.parametrize("detail", ["chat", "tools", "full"])
@pytest.mark.parametrize("format", ["html", "json", "jsonl", "txt"])
def test_all_is_in_words_and_masked(planned, exported, format, detail):
    written = exported(format=format, detail=detail)

    assert [words for words in WORDS if words not in written] == []
    assert not any(raw in written for raw in ("merge", "selectedOptionIds", "Zq8vT2mKp4Lx"))


def test_json_names_the_kinds_and_lists_the_to_dos(planned, exported):
    messages = json.loads(exported(format="json"))["conversations"][0]["messages"]

    validate(exported(format="json"), exported(format="jsonl"))
    kinds = [message.get("message_kind") for message in messages]
    assert kinds == [None, "question", "answer", "plan", "diagram", None, None, None]
    assert messages[5]["todos"] == [
        {"text": "Add the column", "status": "completed"},
        {"text": "Fill it", "status": "pending"},
    ]


@pytest.mark.parametrize("format", ["md", "html", "txt"])
def test_an_edit_whose_earlier_text_is_unknown_has_no_count(cursor, exported, format):
    written = {"path": "/w/shop/a.py", "contents": "x = 1\n" * 113}
    cursor.add_chat("Write", "go", tool("write", written), id="c1")

    page = exported(format=format)

    assert "earlier text unknown" in page
    assert "+113" not in page


def test_an_image_inside_a_log_is_said_not_to_be_kept(cursor, exported):
    cursor.add_chat("Look", user("see", images=[{"uuid": "0a"}]), id="c1")

    assert "was not kept" in exported(format="html")
