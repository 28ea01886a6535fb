"""The chats that match a query, most promising first."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from chattrail._archive.search_index import CHAT_SHIFT
from chattrail._query.catalog import Catalog
from chattrail._search import rank
from chattrail._search.conditions import SearchScope
from chattrail._search.lookup import INDEXED, Lookup, look_up
from chattrail._search.query import SearchQuery
from chattrail._search.reading import Evidence, Reading
from chattrail._search.terms import Term, word_term

_REMOTE_READINGS = 60
_LONGEST_JOINED = 4


@frozen
class Plan:
    wanted: tuple[Lookup, ...]
    """Rarest first."""
    welcome: tuple[Lookup, ...]
    """These count for a chat that has them, and are not required."""
    excluded: tuple[Lookup, ...]


def plan_for(catalog: Catalog, query: SearchQuery, scope: SearchScope) -> Plan:
    wanted = [look_up(catalog, term, scope.fields) for term in query.terms]
    return Plan(
        tuple(sorted(wanted, key=lambda lookup: -lookup.rarity)),
        tuple(look_up(catalog, term, scope.fields & INDEXED) for term in _joined(query)),
        tuple(look_up(catalog, term, scope.fields) for term in query.excluded),
    )


def matching(
    catalog: Catalog, plan: Plan, among: Sequence[int]
) -> Iterator[tuple[Reading, Evidence]]:
    """Lazily, since confirming a chat may mean reading it."""
    remote_chances = iter(range(_REMOTE_READINGS))
    for top in _by_promise(catalog, plan, among) if plan.wanted else among:
        reading = Reading(catalog, top, remote_chances)
        if (evidence := reading.evidence(plan.wanted, plan.excluded)) is not None:
            yield reading, evidence | {lookup: reading.holding(lookup) for lookup in plan.welcome}


def _joined(query: SearchQuery) -> list[Term]:
    """`access token` is as likely to mean accessToken as two words anywhere."""
    names = [term.name or "" for term in query.terms]
    if not (1 < len(names) <= _LONGEST_JOINED and all(names)):
        return []
    joined = word_term("".join(names), prefix=True)
    return [joined] if joined and joined.name else []


def _by_promise(catalog: Catalog, plan: Plan, among: Sequence[int]) -> list[int]:
    subagents = [
        (number, catalog.top(number)) for number, row in catalog.rows.items() if row.parent
    ]
    scores = dict.fromkeys(among, 0.0)
    for lookup in plan.wanted + plan.welcome:
        hopes, floor = _with_subagents(lookup.hopes, subagents), lookup.floor
        optional = floor or lookup in plan.welcome
        scores = {
            top: score + lookup.rarity * hopes.get(top, floor)
            for top, score in scores.items()
            if optional or top in hopes
        }
    for top in _together(plan.wanted) & scores.keys():
        scores[top] *= rank.TOGETHER
    now, rows = catalog.machine.now(), catalog.rows
    return sorted(scores, key=lambda top: -scores[top] * rank.nudge(rows[top], now))


def _with_subagents(hopes: dict[int, float], subagents: list[tuple[int, int]]) -> dict[int, float]:
    merged = dict(hopes)
    for number, top in subagents:
        if number in hopes:
            merged[top] = max(merged.get(top, 0), rank.SUBAGENT * hopes[number])
    return merged


def _together(lookups: Sequence[Lookup]) -> set[int]:
    """The chats with one passage that may hold every term."""
    if len(lookups) < 2:
        return set()
    shared = set(lookups[0].ids).intersection(*(lookup.ids for lookup in lookups[1:]))
    return {id_ >> CHAT_SHIFT for id_ in shared}
