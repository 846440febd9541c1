"""What differs between two documents of a team, with texts compared word by word."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

from swarmstudio import bounded
from swarmstudio.engine import teamfile
from swarmstudio.engine.teamfile import Document

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\s+|.", re.DOTALL)
# Matching is quadratic at worst. Past this many words, texts are compared by line, and past as many lines, whole.
_MOST_MATCHED = 3000
_QUICK_PAIRS = 150 * 150
_BUDGET = bounded.Budget(seconds=1)
_ABSENT = object()


@dataclass(frozen=True)
class MarkedText:
    mark: Literal["same", "del", "ins"]
    text: str


@dataclass(frozen=True)
class Difference:
    where: tuple[str, ...]
    verb: Literal["added", "removed", "changed", "moved"]
    pieces: list[MarkedText]


def changes(old: Document, new: Document) -> list[Difference]:
    return list(_team_changes(old, new, ()))


def words(old: str, new: str) -> list[MarkedText]:
    before, after = _WORD.findall(old), _WORD.findall(new)
    if max(len(before), len(after)) > _MOST_MATCHED:
        return _by_line(old.splitlines(keepends=True), new.splitlines(keepends=True))
    return [piece for same, gone, come in _runs(before, after) for piece in _pieces(same, gone, come)]


def _by_line(before: list[str], after: list[str]) -> list[MarkedText]:
    if max(len(before), len(after)) > _MOST_MATCHED:
        return _pieces(False, "".join(before), "".join(after))
    pieces: list[MarkedText] = []
    for same, gone, come in _runs(before, after):
        is_short = max(len(gone), len(come)) <= _MOST_MATCHED
        pieces += words(gone, come) if is_short and not same else _pieces(same, gone, come)
    return pieces


def _matched(before: list[str], after: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    """Texts that repeat themselves can take cubic time. One that takes too long is shown as replaced whole."""
    if len(before) * len(after) <= _QUICK_PAIRS:
        return _opcodes(before, after)
    try:
        return bounded.run(_BUDGET, _opcodes, before, after)
    except bounded.OverBudget:
        return [("replace", 0, len(before), 0, len(after))]


def _opcodes(before: list[str], after: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, before, after).get_opcodes()


def _runs(before: list[str], after: list[str]) -> Iterator[tuple[bool, str, str]]:
    """Stretches that are the same or differ. A space alone does not part two that differ."""
    gone = come = ""
    for tag, start, end, new_start, new_end in _matched(before, after):
        old, new = "".join(before[start:end]), "".join(after[new_start:new_end])
        if tag != "equal" or (old == " " and gone and come):
            gone, come = gone + old, come + new
        else:
            yield False, gone, come
            yield True, old, new
            gone = come = ""
    yield False, gone, come


def _pieces(same: bool, gone: str, come: str) -> list[MarkedText]:
    pieces = [MarkedText("same", gone)] if same else [MarkedText("del", gone), MarkedText("ins", come)]
    return [piece for piece in pieces if piece.text]


def _team_changes(old: Document, new: Document, where: tuple[str, ...]) -> Iterator[Difference]:
    for key, before, after in _differing(old, new):
        if key == "layout":
            yield from _moves(before, after, (*where, key))
        elif key in ("nodes", "edges"):
            yield from _member_changes(_members(key, before), _members(key, after), where, key)
        else:
            yield from _value_changes(before, after, (*where, key))


def _moves(old: Any, new: Any, where: tuple[str, ...]) -> Iterator[Difference]:
    """A node that has a position on one side only was added, removed or first laid out, and did not move."""
    if isinstance(old, dict) and isinstance(new, dict):
        moved = [name for name in new if name in old and old[name] != new[name]]
        if moved:
            yield Difference(where, "moved", [MarkedText("same", ", ".join(moved))])


def _member_changes(old: Document, new: Document, where: tuple[str, ...], group: str) -> Iterator[Difference]:
    for name, before, after in _differing(old, new):
        are_teams = all(isinstance(node, dict) and node.get("kind") == "team" for node in (before, after))
        yield from (_team_changes if are_teams else _value_changes)(before, after, (*where, name))
    old_order, new_order = [name for name in old if name in new], [name for name in new if name in old]
    if old_order != new_order:
        yield Difference((*where, f"order of {group}"), "changed", words("\n".join(old_order), "\n".join(new_order)))


def _members(group: str, value: Any) -> Document:
    """Nodes by name, or edges by their ends, so that one added in the middle does not change all after it."""
    if value is _ABSENT:
        return {}
    if group == "nodes" or not isinstance(value, list) or not all(isinstance(edge, dict) for edge in value):
        return value if isinstance(value, dict) else {group: value}
    named: Document = {}
    seen: Counter[str] = Counter()
    for edge in value:
        ends = f"{edge.get('from')} → {edge.get('to')}"
        seen[ends] += 1
        name = ends if seen[ends] == 1 else f"{ends} ({seen[ends]})"
        named[name] = {key: item for key, item in edge.items() if key not in ("from", "to")}
    return named


def _value_changes(before: Any, after: Any, where: tuple[str, ...]) -> Iterator[Difference]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key, old, new in _differing(before, after):
            yield from _value_changes(old, new, (*where, key))
    else:
        verb: Literal["added", "removed", "changed"]
        verb = "added" if before is _ABSENT else "removed" if after is _ABSENT else "changed"
        yield Difference(where, verb, words(_spelt(before), _spelt(after)))


def _differing(old: Document, new: Document) -> Iterator[tuple[str, Any, Any]]:
    for key in {**new, **old}:
        # As text, since equal dicts may be in different orders, and 1 equals True.
        if key not in old or key not in new or json.dumps(old[key]) != json.dumps(new[key]):
            yield key, old.get(key, _ABSENT), new.get(key, _ABSENT)


def _spelt(value: Any) -> str:
    if value is _ABSENT or value == {}:
        return ""
    if isinstance(value, dict):
        return teamfile.dump(value).rstrip()
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
