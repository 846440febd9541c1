"""A mapping in someone else's file, which remembers what has been read so that the rest can be reported."""

from collections.abc import Container, Iterator
from typing import Any, Self, TypeVar

from designer.importers.notes import Notes
from swarmstudio.engine.spec import Schema
from swarmstudio.engine.teamfile import Place, TeamFileError, refusal

T = TypeVar("T")

_WORDS = {str: "text", bool: "true or false", dict: "a mapping", list: "a list"}


class Fields:
    def __init__(self, value: Any, place: Place) -> None:
        if not isinstance(value, dict):
            raise refusal("This must be a mapping of keys to values.", place)
        self.place = place
        self.unread: dict[str, Any] = dict(value)

    def fault(self, key: str, message: str) -> TeamFileError:
        return refusal(message, (*self.place, key))

    def take(self, key: str, kind: type[T]) -> T | None:
        value = self.unread.pop(key, None)
        if value is None or isinstance(value, kind):
            return value
        raise self.fault(key, f"This must be {_WORDS[kind]}.")

    def text(self, key: str) -> str:
        if type(self.unread.get(key)) in (int, float):
            return str(self.unread.pop(key))
        return (self.take(key, str) or "").strip()

    def needed_text(self, key: str) -> str:
        if text := self.text(key):
            return text
        raise self.fault(key, f"`{key}` is missing.")

    def flag(self, key: str) -> bool:
        # The other frameworks read YAML 1.1.
        if str(self.unread.get(key)).lower() in ("yes", "no", "on", "off"):
            return self.unread.pop(key).lower() in ("yes", "on")
        return bool(self.take(key, bool))

    def number(self, key: str) -> float | None:
        value: object = self.unread.pop(key, None)
        if value is None or (isinstance(value, int | float) and value > 0):
            return value
        raise self.fault(key, "This must be a number greater than 0.")

    def items(self, key: str) -> Iterator[tuple[Any, Place]]:
        """A list's items with their places. One item may stand alone."""
        value = self.unread.pop(key, None)
        if isinstance(value, list):
            return ((item, (*self.place, key, index)) for index, item in enumerate(value))
        return iter([] if value is None else [(value, (*self.place, key))])

    def names(self, key: str) -> list[str]:
        items = list(self.items(key))
        if any(isinstance(item, dict | list) for item, _ in items):
            raise self.fault(key, "This must be a list of names.")
        return [str(item) for item, _ in items]

    def skip(self, *keys: str) -> Self:
        """For keys that change nothing about what a team does."""
        for key in keys:
            self.unread.pop(key, None)
        return self

    def report(self, owner: str, notes: Notes) -> None:
        for key, value in self.unread.items():
            if value not in (None, "", [], {}) and value is not False:
                notes.left_out(owner, key)


def unused_name(wanted: str, taken: Container[str]) -> str:
    """A name that a node or tool may have here."""
    name = stem = wanted.replace("/", "-")
    number = 1
    while name in taken or name == "END":
        number += 1
        name = f"{stem}_{number}"
    return name


def stand_in(name: str, description: str, parameters: Schema | None, notes: Notes) -> dict[str, Any]:
    """A `fixed` tool in place of one whose code is Python."""
    notes.add(f"The Python code of the tool `{name}` was not imported. A `fixed` tool stands in until you replace it.")
    reply = f"{name} is not set up yet, so it has no result."
    return without_blanks({"kind": "fixed", "description": description, "parameters": parameters, "reply": reply})


def without_blanks(part: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in part.items() if value not in (None, "", [], {})}
