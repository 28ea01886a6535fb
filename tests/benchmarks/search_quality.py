"""How often search finds the chat that was meant, on a folder of labelled queries.

The folder has a `PROJECT.jsonl.gz` for each project, with lines of `{id, title, messages: [{role,
text}]}`, and a `queries.jsonl` with lines of `{query, kind, project, right, message}`. Any chat in
`right` answers the query, and `message` is the best place in the first.
"""

import gzip
import tempfile
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import orjson

from chattrail import Filter, History
from tests.support.cursor import FakeCursor, reply, user

TARGETS = {
    "right chat first": 62,
    "right chat among five": 82,
    "right chat first, exact queries": 95,
    "the hit's turn holds the labelled message": 75,
    "only guesses for a subject that no chat has": 90,
}
"""The least share of the queries, in per cent."""


@dataclass
class Outcome:
    kind: str
    rank: int | None
    """Of the first right chat among five hits, from 1."""
    in_turn: bool | None
    """Whether the labelled chat's hit is in the labelled turn, if that chat was found."""
    only_guesses: bool


def measure(folder):
    """Return, for each measure, the outcome of every query that it covers."""
    with tempfile.TemporaryDirectory() as home:
        cursor = FakeCursor(Path(home))
        turns = _add_chats(cursor, folder)
        history = History(_machine=cursor.machine)
        history.sync()
        lines = (folder / "queries.jsonl").read_bytes().splitlines()
        outcomes = [_ask(history, orjson.loads(line), turns) for line in lines]
    real = [one for one in outcomes if one.kind != "nothing"]
    results = {
        "right chat first": [one.rank == 1 for one in real],
        "right chat among five": [one.rank is not None for one in real],
    }
    for kind in sorted({one.kind for one in real}):
        results[f"right chat first, {kind} queries"] = [o.rank == 1 for o in real if o.kind == kind]
    return results | {
        "the hit's turn holds the labelled message": [
            one.in_turn for one in real if one.in_turn is not None
        ],
        "only guesses for a subject that no chat has": [
            one.only_guesses for one in outcomes if one.kind == "nothing"
        ],
        "only guesses although a chat is right": [one.only_guesses for one in real],
    }


def _add_chats(cursor, folder):
    """Write the chats as Cursor would. Return, for each, the turn of every message."""
    turns = {}
    for file in sorted(folder.glob("*.jsonl.gz")):
        workspace = f"/w/{file.name.partition('.')[0]}"
        for chat in map(orjson.loads, gzip.decompress(file.read_bytes()).splitlines()):
            is_prompt = [message["role"] == "user" for message in chat["messages"]]
            messages = [
                (user if message["role"] == "user" else reply)(message["text"])
                for message in chat["messages"]
            ]
            cursor.add_chat(chat["title"], *messages, id=chat["id"], workspace=workspace)
            turns[chat["id"]] = list(accumulate(is_prompt))
    return turns


def _ask(history, labelled, turns):
    where, right = Filter(workspaces=f"/w/{labelled['project']}"), labelled["right"]
    hits = history.search(labelled["query"], where, limit=5, match="best").hits
    rank = next((at for at, hit in enumerate(hits, 1) if hit.chat.id in right), None)
    in_turn = None
    for hit in hits:
        if [hit.chat.id] == right[:1]:
            in_turn = turns[hit.chat.id][hit.message] == turns[hit.chat.id][labelled["message"]]
    return Outcome(labelled["kind"], rank, in_turn, all(hit.match == "weak" for hit in hits))
