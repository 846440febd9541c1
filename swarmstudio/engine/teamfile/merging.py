"""Joining two documents that were edited from the same one. Neither need be a valid team."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from swarmstudio.engine.teamfile.document import Document
from swarmstudio.engine.teamfile.faults import Place

_ABSENT: Any = object()


@dataclass(frozen=True)
class Merged:
    document: Document
    clashes: list[Place]  # where both made a different change; an edge goes by its ends


def merge(base: Document, preferred: Document, other: Document) -> Merged:
    """Every change of both. Where they clash, that of `preferred`."""
    clashes: list[Place] = []
    document = _mappings(base, preferred, other, (), clashes)
    return Merged(document, clashes)


def _values(base: Any, preferred: Any, other: Any, place: Place, clashes: list[Place]) -> Any:
    if _is_same(base, other):
        return preferred
    if _is_same(base, preferred) or _is_same(preferred, other):
        return other
    is_new = base is _ABSENT
    if _is_key_of_team(place, "layout"):  # where a box stands is not worth a question
        clashes = []
    if _is_key_of_team(place, "edges") and _all_are(list, [] if is_new else base, preferred, other):
        by_ends = map(_by_ends, ([] if is_new else base, preferred, other))
        return list(_mappings(next(by_ends), next(by_ends), next(by_ends), place, clashes).values())
    # Two new nodes or tools that happen to share a name are not one.
    is_new_member = is_new and (_is_key_of_team(place[:-1], "nodes") or _is_key_of_team(place[:-1], "tools"))
    if not is_new_member and _all_are(dict, {} if is_new else base, preferred, other):
        return _mappings({} if is_new else base, preferred, other, place, clashes)
    clashes.append(place)
    return preferred


def _mappings(base: Document, preferred: Document, other: Document, place: Place, clashes: list[Place]) -> Document:
    merged = {
        key: _values(
            base.get(key, _ABSENT), preferred.get(key, _ABSENT), other.get(key, _ABSENT), (*place, key), clashes
        )
        for key in _order(base, preferred, other)
    }
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _order(base: Document, preferred: Document, other: Document) -> list[str]:
    """The order matters: the first node is the entry, and branches are listed in the order of their edges.

    It is that of the side that moved keys. A key that only the second side has comes before what follows it there.
    """
    is_moved = [key for key in preferred if key in base] != [key for key in base if key in preferred]
    first, second = (preferred, other) if is_moved else (other, preferred)
    before: dict[str, list[str]] = {}
    waiting: list[str] = []
    for key in second:
        if key in first:
            before[key], waiting = waiting, []
        else:
            waiting.append(key)
    # A key that is new to both sides goes last, unless it took the place of the first one, as a renamed entry does.
    ordered = [each for key in first for each in (*before.get(key, ()), key)] + waiting
    lead = next(iter(second), None)
    if lead is not None and lead not in base and base and next(iter(base)) not in second:
        ordered.insert(0, ordered.pop(ordered.index(lead)))
    return ordered


def _by_ends(edges: list[Any]) -> Document:
    named, seen = {}, Counter[str]()
    for edge in edges:
        ends = f"{edge.get('from')} → {edge.get('to')}" if isinstance(edge, dict) else repr(edge)
        seen[ends] += 1
        named[ends if seen[ends] == 1 else f"{ends} ({seen[ends]})"] = edge
    return named


def _is_key_of_team(place: Place, key: str) -> bool:
    return len(place) % 2 == 1 and place[-1] == key and all(step == "nodes" for step in place[:-1:2])


def _all_are(kind: type, *values: Any) -> bool:
    return all(isinstance(value, kind) for value in values)


def _is_same(first: Any, second: Any) -> bool:
    """As `==`, except that the order of keys counts and true is not 1."""
    if _all_are(dict, first, second):
        return list(first) == list(second) and all(map(_is_same, first.values(), second.values()))
    if _all_are(list, first, second):
        return len(first) == len(second) and all(map(_is_same, first, second))
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)
