"""What is covered, how it is ranked, and what a hit says."""

import sqlite3
from contextlib import closing

import pytest

from chattrail import Filter
from chattrail._core.cancel import _stop, cancellable
from chattrail._core.errors import Cancelled
from chattrail._core.times import DAY
from tests.support.cursor import START, edit, read, reply, shell, task, thinking, user


@pytest.fixture
def every_kind(cursor):
    return cursor.add_chat(
        "Antelope",
        user("badger", attach=["/w/shop/camel.py"]),
        thinking("dingo"),
        read("/w/shop/src/elk.py", "ferret"),
        shell("grep gecko", "\x1b[31mheron\x1b[0m"),
        edit("/w/shop/ibis.py", "jackal\nkoala\n", "jackal\nlemur\n"),
        reply("marmot"),
    )


def test_each_kind_of_text_leads_to_its_message(every_kind, search):
    positions = {"antelope": 0, "badger": 0, "camel": 0, "elk.py": 2, "gecko": 3}
    positions |= {"ibis": 4, "lemur": 4, "marmot": 5}
    positions |= {"dingo in:thinking": 1, "ferret in:output": 2, "heron in:output": 3}
    assert {query: search(query).hits[0].message for query in positions} == positions


@pytest.mark.parametrize(
    "query", ["dingo", "ferret", "dingo in:output", "heron in:thinking", "jackal", "koala"]
)
def test_thinking_output_and_code_that_was_not_written_are_left_out(every_kind, titles, query):
    assert titles(query) == []


def test_asking_for_output_widens_the_search(every_kind, titles):
    assert titles("badger heron dingo in:output in:thinking") == ["Antelope"]
    assert titles("badger -heron") == ["Antelope"]
    assert titles("badger -heron in:output") == []


def test_a_role_narrows_the_search(every_kind, titles):
    found = {
        role: [word for word in ("badger", "dingo", "gecko", "marmot") if titles(f"{word} {role}")]
        for role in ("role:user", "role:assistant", "role:tool", "role:thinking", "-role:user")
    }
    assert found == {
        "role:user": ["badger"],
        "role:assistant": ["marmot"],
        "role:tool": ["gecko"],
        "role:thinking": ["dingo"],
        "-role:user": ["gecko", "marmot"],
    }


def test_reading_the_output_can_be_cancelled(every_kind, history):
    history.sync()
    with cancellable():
        _stop.get().set()
        with pytest.raises(Cancelled):
            history.search("absent in:output")


def test_titles_and_prompts_weigh_most_however_old(cursor, titles):
    now = cursor.machine.now()
    cursor.add_chat("Webhook", "hello", at=now - 900 * DAY)
    cursor.add_chat("Prompt", "the webhook fails", at=now - 600 * DAY)
    cursor.add_chat("Old reply", "hello", "a webhook", at=now - 300 * DAY)
    cursor.add_chat("New reply", "hello", "a webhook", at=now - DAY)
    cursor.add_chat("Command", "hello", shell("curl webhook"), at=now - 2 * DAY)
    assert titles("webhook") == ["Webhook", "Prompt", "New reply", "Old reply", "Command"]


def test_a_whole_word_beats_a_longer_one_and_neighbours_beat_strangers(cursor, titles):
    cursor.add_chat("Together", "the cat food is out")
    cursor.add_chat("Apart", "the cat sleeps", "ok", "buy food")
    cursor.add_chat("Longer", "the catalog", "ok", "buy food")
    assert titles("cat food") == ["Together", "Apart", "Longer"]


def test_the_best_message_is_the_one_with_most_of_the_words(cursor, search):
    cursor.add_chat("One", "redis?", "no", "the pool?", "no", "the redis pool leaks", "yes")
    (hit,) = search("pool redis").hits
    assert (hit.message, hit.snippet) == (4, "the redis pool leaks")


def test_a_snippet_is_one_line_cut_between_words(cursor, snippets):
    cursor.add_chat("One", "lorem… " * 3000 + "the\n\tneedle\x07 here " + "ipsum " * 3000)
    (snippet,) = snippets("needle")
    assert snippet.startswith("…lorem… ")
    assert "lorem… the [needle] here ipsum" in snippet
    assert snippet.endswith(" ipsum…")
    assert len(snippet) < 170


def test_no_phrase_is_lost_where_a_long_message_is_cut(cursor, history):
    cursor.add_chat("One", " ".join(f"w{n}x" for n in range(1500)))
    history.sync()
    assert all(history.search(f'"w{n}x w{n + 1}x"').hits for n in range(1200, 1499))


def test_both_ends_of_a_long_chat_are_found(cursor, search):
    cursor.add_chat("Long", "aardvark", *(f"filler number {n}" for n in range(2998)), "zebra")
    assert [search(word).hits[0].message for word in ("aardvark", "zebra")] == [0, 2999]
    assert len(search("aardvark zebra").hits) == 1


def test_a_limit_cuts_the_same_order_and_says_so(cursor, search):
    for number in range(40):
        cursor.add_chat(f"Chat {number}", "cache " * (number % 3) + "hello", "cache")
    everything, few = search("cache", limit=None), search("cache", limit=3)
    assert (len(everything.hits), everything.more) == (40, False)
    assert (few.hits, few.more) == (everything.hits[:3], True)


def test_an_empty_query_gives_the_newest_chats(cursor, search):
    cursor.add_chat("Old", "first prompt")
    cursor.add_chat("New", "second prompt", "reply")
    assert [hit.snippet for hit in search("  ").hits] == ["second prompt", "first prompt"]


def test_hits_in_other_projects_are_counted_when_there_are_none_here(cursor, search):
    cursor.add_chat("Shop", "the cart")
    cursor.add_chat("Blog", "the feed", workspace="/w/blog")
    nothing = search("feed", workspaces="/w/shop")
    assert (nothing.hits, nothing.elsewhere, nothing.corrected) == ((), 1, None)
    assert search("feed mode:chat", workspaces="/w/shop").elsewhere == 0
    widened = search("the", workspaces="/w/shop", everywhere=True)
    assert {hit.chat.title: hit.chat.here for hit in widened.hits} == {"Shop": True, "Blog": False}


@pytest.mark.parametrize(
    "typo",
    ["migartion", "mgiration", "imgration", "nigration", "migrtion", "miggration", "migartoin"],
)
def test_a_typo_is_corrected_and_said(cursor, search, typo):
    cursor.add_chat("One", "the migration failed")
    result = search(f"{typo} failed model:gpt")
    assert result.corrected == "migration failed model:gpt"
    assert [hit.marks for hit in result.hits] == [((4, 13), (14, 20))]


def test_nothing_is_corrected_when_something_matches_or_nothing_is_near(cursor, search):
    cursor.add_chat("One", "the cart", "and a card")
    cursor.add_chat("Two", "a cord")
    for query in ("cart", "cart cord", "xylophone", '"carx"'):
        assert search(query).corrected is None


def test_a_dropped_turn_is_found_marked_and_ranked_last(cursor, history, search):
    cursor.add_chat("Kept", "hello", "try sharding")
    chat = cursor.add_chat("Rewound", "hello", "hi", "try sharding", "no")
    history.sync()
    cursor.rewind(chat, 2)
    cursor.append(chat, user("try an index"))
    kept, dropped = search("sharding").hits
    assert (kept.labels, dropped.labels) == ([], ["dropped turn"])
    assert history.messages(chat)[dropped.message].text == "try sharding"


def test_a_subagent_leads_to_the_call_in_its_parent(cursor, history, search):
    parent = cursor.add_chat("Parent", "audit it", "sure", task("Look around", "child"))
    cursor.add_chat("Child", "go", task("Deeper", "grandchild"), id="child", parent=parent)
    cursor.add_chat("Grandchild", "go", "found a deadlock", id="grandchild", parent="child")
    (hit,) = search("deadlock").hits
    assert (hit.chat.id, hit.message) == (parent, 2)
    assert (hit.subagent_id, hit.subagent_message) == ("grandchild", 1)
    assert len(search("audit deadlock").hits) == 1
    assert not search("audit -deadlock").hits
    assert history.chats(Filter(contains="a deadl")).total == 1


def test_a_changed_chat_is_found_by_its_new_words_alone(cursor, titles):
    chat = cursor.add_chat("Walrus", "hello", "partialAnswer")
    assert titles("answer") == ["Walrus"]
    cursor.rename(chat, "Narwhal")
    cursor.rewrite_last(chat, "finished")
    assert [titles(word) for word in ("walrus", "narwhal", "finished")] == [[], *[["Narwhal"]] * 2]


def test_a_forgotten_chat_leaves_no_key_in_the_files(cursor, history, titles):
    secret = cursor.add_chat("Qzxwombat", "jjvault_kkcombination été", "wwanswerZzcamel 连接")
    cursor.add_chat("Other", "hello")
    assert titles("kkcombination") == ["Qzxwombat"]
    history.forget(secret)
    archive = cursor.machine.data_dir / "archive.db"
    with closing(sqlite3.connect(archive)) as db:
        keys = {row[0] for row in db.execute("SELECT term FROM search_vocabulary")}
    assert keys == {"other", "hello"}
    data = b"".join(file.read_bytes() for file in archive.parent.glob("archive.db*"))
    assert not [word for word in (b"wombat", b"combination", b"camel") if word in data]


def test_contains_takes_the_very_text_anywhere_in_a_word(cursor, history):
    cursor.add_chat("Yes", "the Pré-Migrations (v2) failed")
    cursor.add_chat("No", "migrations v2", thinking("gratIONS (v2"))
    history.sync()
    for text in ("gratIONS (v2", "pre-mig"):
        assert [chat.title for chat in history.chats(Filter(contains=text)).chats] == ["Yes"]


def test_filters_choose_chats(cursor, history, search):
    cursor.add_chat("A", "hi", read("/w/shop/src/cart.py"), branch="main", at=START - 40 * DAY)
    cursor.add_chat("B", "hi", "see docs/guide.md", model="claude-4-sonnet", branch="maintenance")
    cursor.add_chat("C", "hi", mode="chat", status="aborted", branch="feat/domain", archived=True)
    lost = cursor.add_chat("D", "hi", model="gemini")
    history.sync()
    cursor.lose(lost)
    expected = {
        "file:cart.py": "A",
        "file:SRC\\cart": "A",
        "file:*.md": "B",
        "file:cart.py file:guide.md": "",
        "model:sonnet": "B",
        "Model:gemini model:claude": "BD",
        "-model:gpt": "BD",
        "mode:chat": "C",
        "status:aborted": "C",
        "branch:main": "A",
        "branch:mai": "AB",
        'branch:"feat/domain"': "C",
        "agent:cursor": "ABCD",
        "agent:codex": "",
        "since:2026-09-15": "BCD",
        "until:2026-08": "A",
        "is:archived": "C",
        "-is:archived": "ABD",
        "is:missing": "D",
        "model:": "ABCD",
    }
    for words in ("", "hi "):
        found = {q: sorted(hit.chat.title for hit in search(words + q).hits) for q in expected}
        assert {query: "".join(chats) for query, chats in found.items()} == expected


def test_a_filter_that_makes_no_sense_is_named_and_left_out(cursor, search):
    cursor.add_chat("One", "hello")
    result = search("hello since:03/04/2026 is:blue")
    assert len(result.hits) == 1
    assert result.ignored == (
        "Ignored since:03/04/2026. The date 03/04/2026 is ambiguous."
        " Write 2026-03-04 or 2026-04-03.",
        "Ignored is:blue. Choose from archived, deleted, missing, pinned, unfinished.",
    )
