"""The files of a chat, where they are today."""

from attrs import evolve

from chattrail._blame.results import ChatFile
from chattrail._core.model import FileAction
from chattrail._navigation.jumps import line_today, place_exists
from chattrail._navigation.references import References
from chattrail._query.catalog import Catalog


def chat_files(catalog: Catalog, number: int) -> list[ChatFile]:
    """Each file once, changed ones first. Those of its subagents count, without a message."""
    found = _own_files(catalog, number)
    for child in catalog.children(number):
        found += [evolve(file, message=None) for file in chat_files(catalog, child)]
    most_telling: dict[str, ChatFile] = {}
    for file in sorted(found, key=lambda file: list(FileAction).index(file.action)):
        most_telling.setdefault(file.path, file)
    return list(most_telling.values())


def _own_files(catalog: Catalog, number: int) -> list[ChatFile]:
    references = References(catalog, number)
    found = []
    for place, known in references.by_place().items():
        best, spots = references.first_with_spots(place, known)
        line = line_today(catalog, place, spots)
        exists = place_exists(catalog, place)
        message = (best or known[0]).message
        actions = tuple(dict.fromkeys(reference.ref.action for reference in known))
        found.append(ChatFile(str(place), actions[0], line, exists, message, actions))
    return found
