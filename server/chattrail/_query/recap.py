"""Where a chat left off: its request, its last reply, its open to-dos and its changed files."""

from attrs import evolve

from chattrail._core import ending
from chattrail._core.markdown import MARGIN_FENCE
from chattrail._core.masking import Masker
from chattrail._core.text import one_line
from chattrail._query.catalog import Catalog
from chattrail._query.load_transcript import load_transcript
from chattrail._query.results import Recap
from chattrail._query.transcript import Detail

_QUOTE_LENGTH = 500


def recap(catalog: Catalog, number: int, masker: Masker | None) -> Recap:
    """Sum up a chat. Only what is quoted is masked, since masking it all would take far longer."""

    def quote(text: str) -> str:
        return one_line(masker.text(text) if masker else text, _QUOTE_LENGTH)

    transcript = load_transcript(catalog, number, Detail.TOOLS)
    messages = [entry.message for entry in transcript.entries if not entry.message.dropped]
    files = [transcript.locate(file.path) for file in transcript.changed_files]
    chat = transcript.summary
    if masker:
        chat = evolve(chat, title=masker.title(chat.title, catalog.title_source(number)))
    # A block of code would leave no room for what the reply says.
    reply = MARGIN_FENCE.sub("[code]", ending.last_reply(messages))
    return Recap(
        chat=masker.mask(chat) if masker else chat,
        asked=quote(ending.request(messages)),
        last_reply=quote(reply),
        todos=tuple(map(quote, ending.open_todos(messages))),
        files=tuple(quote(file.label) for file in sorted(files, key=lambda file: not file.root)),
    )
