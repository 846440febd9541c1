"""What a check reports. `dataclasses.asdict` gives the JSON that the designer shows and applies."""

import copy
from dataclasses import dataclass
from typing import Any, Literal

from swarmstudio.engine.teamfile import Document, Place, spell_place, tidy


@dataclass(frozen=True)
class Operation:
    """set: put `value` at `place`. remove: delete that key or item. append: add `value` to the list there.

    A mapping or list that is missing on the way to `place` is made.
    """

    op: Literal["set", "remove", "append"]
    place: Place
    value: Any = None


@dataclass(frozen=True)
class Fix:
    label: str
    operations: tuple[Operation, ...]

    def apply(self, document: Document) -> Document:
        fixed = copy.deepcopy(tidy(document, {}))
        for operation in self.operations:
            holder: Any = fixed
            *way, last = operation.place
            for step in way:
                if isinstance(holder, dict) and holder.get(step) is None:
                    holder[step] = {}
                holder = holder[step]
            match operation.op:
                case "set":
                    holder[last] = copy.deepcopy(operation.value)
                case "remove":
                    del holder[last]
                case "append":
                    holder[last] = [*(holder.get(last) or []), copy.deepcopy(operation.value)]
        return fixed


@dataclass(frozen=True)
class Problem:
    severity: Literal["error", "warning"]  # an error is what cannot run
    code: str
    message: str  # names and keys stand in `backticks`
    place: Place
    fix: Fix | None = None

    def __str__(self) -> str:
        return f"{spell_place(self.place)}: {self.message}" if self.place else self.message


@dataclass(frozen=True)
class Setup:
    """The names of what this studio has for this user."""

    connections: frozenset[str] = frozenset()
    secrets: frozenset[str] = frozenset()
    servers: frozenset[str] = frozenset()
    plugin_tools: frozenset[str] = frozenset()
    encoder: bool = False
    members: frozenset[str] | None = None  # the usernames of those who have the team, if it is a stored one
    collections: frozenset[str] | None = None  # those attached to the team, if it is a stored one
    addresses: frozenset[str] | None = None  # those that this studio has for the team, if it is a stored one
    for_team: bool = False  # then the secrets are the team's own


def error(code: str, message: str, place: Place, fix: Fix | None = None) -> Problem:
    return Problem("error", code, message, place, fix)


def warning(code: str, message: str, place: Place, fix: Fix | None = None) -> Problem:
    return Problem("warning", code, message, place, fix)


def setting(label: str, place: Place, value: Any) -> Fix:
    return Fix(label, (Operation("set", place, value),))


def removing(label: str, place: Place) -> Fix:
    return Fix(label, (Operation("remove", place),))


def appending(label: str, place: Place, *values: Any) -> Fix:
    return Fix(label, tuple(Operation("append", place, value) for value in values))
