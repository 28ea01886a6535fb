"""What counts as a match."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chattrail._search import lookup
from chattrail._search.query import find_marks
from tests.search.conftest import bracketed
from tests.support.cursor import edit, reply, shell, task, thinking, user

MATCHES = [
    ("migr", "run the [migr]ations"),
    ("migrations", "one [migration] failed"),
    ("migration", "two [migration]s failed"),
    ("migrations", "call run[Migration]Now"),
    ("retries", "we [retry] once"),
    ("running", "it [runs] daily"),
    ("cached", "no [caching] here"),
    ("cafe", "au [Café] du coin"),
    ("CAFÉ", "the [cafe] is shut"),
    ("café", "decomposed [cafe\u0301] too"),
    ("strasse", "die [Straße] entlang"),
    ("lodz", "from [Łódź] by train"),
    ("ошибка", "[Ошибка] сборки"),
    ("हिन्दी", "यह [हिन्दी] है"),
    ("quoted", "a “[quoted]”—word"),
    ("don't", "I [don’t] know"),
    ("access token", "call refresh[AccessToken]()"),
    ("accessToken", "renew the [access token] now"),
    ("maxRetryCount", "set [max_retry_count] = 3"),
    ("max_retry_count", "set [maxRetryCount] = 3"),
    ("maxRetryCount", "set [MAX_RETRY_COUNT] = 3"),
    ("maxRetryCount", "pass --[max-retry-count] 3"),
    ("max-retry-count", "set [max_retry_count] = 3"),
    ("maxretry", "set [max_retry]_count = 3"),
    ("retryCount", "set max_[retry_count] = 3"),
    ("server", "an HTTP[Server] class"),
    ("typescript", "in [TypeScript] only"),
    ("__init__", "see __[init]__ first"),
    (
        "aVeryLongNameThatNoKeyOfTheIndexCanHold",
        "[a_very_long_name_that_no_key_of_the_index_can_hold]",
    ),
    ("std::vector<int>", "a [std::vector<int>] of ids"),
    ("C++", "port it to [C++]20"),
    ("c#", "written in [C#]."),
    ("src/cart.py", "open /w/shop/[src/cart.py]:12"),
    (".env", "read [.env].local"),
    ("--force", "git push [--force]"),
    ("->", "a [->] b"),
    ("🚀", "ship it [🚀]"),
    ("why does it fail?", "it does [fail], but why"),
    ("why is it", "[why] [is] [it] so"),
    ("configure", "the [configuration] file"),
    ("retries", "set [retry]Count"),
    ("render()", "call [render] twice"),
    ("连接池", "请检查redis[连接池]配置"),
    ("配置", "请检查redis连接池[配置]"),
    ("redis", "请检查[redis]连接池配置"),
    ("置", "请检查redis连接池配[置]"),
    ("redis连接", "请检查[redis连接]池配置"),
    ("データベース", "この[データベース]は遅い"),
    ("パン", "この[ﾊﾟﾝ]は"),
    ("ﾊﾟﾝ", "この[ハ\u309aン]は"),
    ("연결", "확인 [\u110b\u1167\u11ab\u1100\u1167\u11af] 끝"),
    ("ｒｅｄｉｓ", "ask [redis] now"),
    ("C++", "用[Ｃ＋＋]写"),
    ("f(x)", "call [ｆ（ｘ]） now"),
    ("연결", "데이터베이스[연결]을 확인"),
    ('"connection pool"', "the [connection, pool] leaks"),
    ('"connection po', "the [connection po]ol leaks"),
    ("“connection pool”", "the [connection pool] leaks"),
    ("NOT NEAR(a)", "it is not [near(a]) at all"),
    ("http://localhost:3000", "open [http://localhost:3000]/cart"),
]
MISSES = [
    ("gration", "run the migrations"),
    ("cars", "take care of the card"),
    ("C++", "plain C and i++ and a cache"),
    ("c#", "the abc# note and c"),
    ("std::vector<int>", "a std::vector<long> of int"),
    ("maxRetryCount", "count each retry up to the max"),
    ("连接池", "连接之后接池"),
    ("パン", "ハンを押す"),
    ('"connection pool"', "pool the connection"),
    ('"connection pool"', "connection pooling"),
    ("--force", "brute force"),
]


@pytest.mark.parametrize(("query", "marked"), MATCHES)
def test_a_query_finds_and_marks(cursor, snippets, query, marked):
    cursor.add_chat("One", marked.replace("[", "").replace("]", ""))
    cursor.add_chat("Two", "Something else")
    assert snippets(query) == [marked]


@pytest.mark.parametrize(("query", "text"), MISSES)
def test_a_query_does_not_find(cursor, search, query, text):
    cursor.add_chat("One", text)
    result = search(query)
    assert result.corrected or not result.hits
    assert find_marks(query, text) == []


def test_words_may_sit_in_different_messages_but_a_phrase_may_not(cursor, titles):
    cursor.add_chat("Apart", "look at the connection", "ok", "pool is next", "with redis")
    assert titles("connection redis") == ["Apart"]
    assert titles('"connection pool"') == []
    assert titles("connection mongo") == []


def test_an_excluded_word_is_a_whole_word_in_any_form(cursor, titles):
    cursor.add_chat("Plural", "cache it", "the tests pass")
    cursor.add_chat("Identifier", "cache it", "see testSuite")
    cursor.add_chat("Longer", "cache the last testament")
    assert titles("cache -test") == ["Longer"]
    assert titles("-test") == ["Longer"]
    assert set(titles('cache -"tests pass"')) == {"Identifier", "Longer"}


def test_filters_and_excluded_words_mark_nothing():
    text = "model gpt cache redis"
    assert bracketed(text, find_marks("cache -redis model:gpt", text)) == "model gpt [cache] redis"


@pytest.mark.parametrize("common", [1, 40, lookup.COMMON])
def test_the_index_finds_what_reading_every_chat_would(cursor, history, monkeypatch, common):
    """A common prefix is not looked up but read for, which must not change the answer."""
    monkeypatch.setattr(lookup, "COMMON", common)
    stems = ["cart", "car", "Con", "config", "été", "HTTP", "db", "v2", "池", "配置", "Жук", "c"]
    glue = [" ", " ", " ", "_", "", ".", "-", "++", "—", "\n"]
    rng = random.Random(common)
    texts = {}
    for number in range(30):
        text = "".join(rng.choice(stems) + rng.choice(glue) for _ in range(5))
        texts[cursor.add_chat(f"{number}", "?", text)] = text
    history.sync()
    queries = [stem[:end].lower() for stem in stems for end in range(1, len(stem) + 1)]
    for query in [*queries, "c++", "cart db", "co ca", "db.c", "池配置", '"cart co']:
        words = [query] if query[0] == '"' else query.split()
        expected = {id_ for id_, text in texts.items() if all(find_marks(w, text) for w in words)}
        result = history.search(query, limit=None)
        assert {hit.chat.id for hit in result.hits if not result.corrected} == expected, query


PIECES = [
    *"\"'-*^+#():\\_%.,<>{}\0\t\n“”’ \ud83d\u0301ßİﬁ½池🚀",
    *("AND", "NEAR(", "cart", "Total", "ca", "x" * 70, "  ", "file:", "since:", "in:", "is:"),
    *("role:", "until:9999", "model:", "output", "thinking", "user", "3d", "03/04/2026"),
]


def test_no_typed_text_is_an_error(cursor, history):
    parent = cursor.add_chat(
        "Cart total ß 池",
        user("the cart's Total\0is ﬁve ½ 🚀 (AND more)", attach=["/w/shop/cart.py"]),
        thinking("cart"),
        shell("cat cart.py", "Total: 3"),
        edit("/w/shop/cart.py", "a\n", "cart_total = 1\n"),
        task("Look", "sub"),
        reply("İstanbul cafe\u0301"),
    )
    cursor.add_chat("Sub", "cart", id="sub", parent=parent)
    history.sync()

    @settings(max_examples=400)
    @given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join))
    def check(query):
        for hit in history.search(query).hits:
            assert hit.chat.id == parent
            assert 0 <= hit.message < hit.chat.length
            assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.marks)

    check()
    assert history.search("cart " * 5000).hits
    assert not history.search(" ".join(f"w{n}" for n in range(5000))).hits
