"""The types of a case's keys. Each also takes its value as one cell or form field spells it."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from runs.evals.cases import cells
from swarmstudio.engine.spec import MAX_TASK_BYTES
from swarmstudio.text import shorten

_ARROW = re.compile("->|→")
_NUMBERED = re.compile(r"([1-9][0-9]?): +(.+)")


def file_entry(message: int, file: str) -> str:
    """`message` counts from 1, which is the task."""
    return file if message == 1 else f"{message}: {file}"


def message_and_file(entry: str) -> tuple[int, str]:
    return (int(found[1]), found[2]) if (found := _NUMBERED.fullmatch(entry)) else (1, entry)


def _file(value: Any) -> Any:
    """YAML reads `2: photo.png` as a mapping."""
    return "{}: {}".format(*next(iter(value.items()))) if isinstance(value, dict) and len(value) == 1 else value


def handoff_name(source: str, target: str) -> str:
    return f"{source} -> {target}"


def ends_of(handoff: str) -> tuple[str, str]:
    source, _, target = handoff.partition(" -> ")
    return source, target


def _handoff(value: Any) -> str:
    match value:
        case {"from": source, "to": target}:
            return handoff_name(source, target)
        case str() if len(ends := _ARROW.split(value.strip(), maxsplit=1)) == 2 and all(ends):
            return handoff_name(*(end.strip() for end in ends))
    raise ValueError(f"write a handoff as `from -> to`, not as `{value}`")


def _words(value: Any) -> Any:
    return cells.words(str(value)) if isinstance(value, str | int | float) else value


def _lines(value: Any) -> Any:
    if isinstance(value, str):
        return cells.lines(value)
    return [value] if isinstance(value, int | float) else value


def _pairs(value: Any) -> Any:
    return cells.pairs(value) if isinstance(value, str) else value


def _count(value: Any) -> Any:
    """A whole number, also as a spreadsheet may format it: 3.00, 3,00 or 3.00E+00."""
    if not isinstance(value, str):
        return value
    try:
        return float(re.sub(r",(?=0{1,2}\b|0+E)", ".", value))
    except ValueError:
        raise ValueError(f"“{shorten(value, 40)}” is not a number") from None


def _yes_or_no(value: Any) -> Any:
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _sendable(message: str) -> str:
    if not message.strip():
        raise ValueError("it is empty")
    if len(message.encode()) > MAX_TASK_BYTES:
        raise ValueError("it is longer than the 1 MB that a task may be")
    return message


Message = Annotated[str, AfterValidator(_sendable)]
Words = Annotated[list[Annotated[str, StringConstraints(pattern=r"\S")]], BeforeValidator(_words)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_count)]
Pairs = Annotated[dict[str, str], BeforeValidator(_pairs)]
Messages = Annotated[list[Message], BeforeValidator(_lines)]
Answers = Annotated[list[Annotated[str, BeforeValidator(_yes_or_no)]], BeforeValidator(_lines)]
FileEntries = Annotated[list[Annotated[str, BeforeValidator(_file)]], BeforeValidator(_lines)]
Handoffs = Annotated[list[Annotated[str, BeforeValidator(_handoff)]], BeforeValidator(_words)]
Route = Annotated[str, BeforeValidator(_handoff)]
PositiveCount = Annotated[Count, Field(ge=1)]
