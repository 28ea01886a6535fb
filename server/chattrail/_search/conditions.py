"""What a query's `key:value` parts ask for: which chats, and which of their text."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from attrs import frozen

from chattrail._archive import files
from chattrail._archive.search_index import Field
from chattrail._core.errors import UsageError
from chattrail._core.model import ChatState
from chattrail._core.times import parse_time
from chattrail._query.catalog import Catalog
from chattrail._query.results import Filter
from chattrail._search.lookup import INDEXED
from chattrail._search.query import Condition
from chattrail._search.words import is_edge

_PLACES = {"thinking": {Field.THINKING}, "output": {Field.OUTPUT}}
_ROLES = {
    "user": {Field.PROMPT, Field.ATTACHMENT},
    "assistant": {Field.REPLY},
    "tool": {Field.PATH, Field.COMMAND, Field.CODE},
    "thinking": {Field.THINKING},
}
_CHOICES = {"in": list(_PLACES), "role": list(_ROLES), "is": ["archived", "missing"]}
_ALTERNATIVES = ("agent", "branch", "mode", "model", "status")
"""A chat has one value of each, so naming two asks for either."""


@frozen
class Scope:
    fields: frozenset[Field]
    required: tuple[set[int], ...]
    refused: set[int]
    ignored: tuple[str, ...]

    def admitted(self, numbers: Iterable[int]) -> list[int]:
        kept = [number for number in numbers if number not in self.refused]
        for allowed in self.required:
            kept = [number for number in kept if number in allowed]
        return kept


def scope_of(catalog: Catalog, conditions: Iterable[Condition]) -> Scope:
    """A condition that makes no sense, as most do while they are typed, is left out and named."""
    texts: dict[str, set[Field]] = defaultdict(set)
    chats: dict[object, set[int]] = defaultdict(set)
    ignored = []
    for condition in conditions:
        key = condition.key
        try:
            if key in ("in", "role"):
                table = _PLACES if key == "in" else _ROLES
                texts["-" if condition.negated else key] |= table[_choice(condition)]
            else:
                found = _chats(catalog, condition)
                group = key if key in _ALTERNATIVES else condition
                chats["-" if condition.negated else group] |= found
        except UsageError as error:
            ignored.append(f"Ignored {condition}. {error}")
    fields = frozenset((texts["role"] or INDEXED) | texts["in"]) - texts["-"]
    refused = chats.pop("-", set())
    return Scope(fields, tuple(chats.values()), refused, tuple(ignored))


def _chats(catalog: Catalog, condition: Condition) -> set[int]:
    key, value, rows = condition.key, condition.value, catalog.rows.values()
    if key == "file":
        found = files.chats_with(catalog.db, value.removeprefix("./").strip("*"))
        return {catalog.top(number) for number in found if number in catalog.rows}
    if key in ("since", "until"):
        time = parse_time(value, catalog.machine.now(), end=key == "until")
        since, until = (time, None) if key == "since" else (None, time)
        return set(catalog.select(Filter(everywhere=True, since=since, until=until)))
    if key == "is" and _choice(condition) == "archived":
        return {row.number for row in rows if row.archived}
    if key == "is":
        return {row.number for row in rows if row.state == ChatState.MISSING}
    names = {getattr(row, key) for row in rows} - {None}
    wanted = set(filter(_naming(value), names))
    if key == "branch" and value in names:
        wanted = {value}
    return {row.number for row in rows if getattr(row, key) in wanted}


def _naming(value: str) -> Callable[[str], bool]:
    """`sonnet` names claude-4-sonnet, but `main` does not name feat/domain."""
    start = value.lower()
    return lambda name: any(
        name[at:].lower().startswith(start) and is_edge(name, at) for at in range(len(name))
    )


def _choice(condition: Condition) -> str:
    choices = _CHOICES[condition.key]
    begun = [choice for choice in choices if choice.startswith(condition.value.lower())]
    if len(begun) != 1:
        raise UsageError(f"Choose from {', '.join(choices)}.")
    return begun[0]
