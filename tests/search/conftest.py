import pytest

from chattrail import Filter


def bracketed(text, marks):
    for start, end in reversed(marks):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@pytest.fixture
def search(history):
    """Sync, then search. Keywords make the filter."""

    def run(query, limit=20, **where):
        history.sync()
        return history.search(query, Filter(**where), limit=limit)

    return run


@pytest.fixture
def titles(search):
    return lambda query, **where: [hit.chat.title for hit in search(query, **where).hits]


@pytest.fixture
def snippets(search):
    return lambda query: [bracketed(hit.snippet, hit.marks) for hit in search(query).hits]
