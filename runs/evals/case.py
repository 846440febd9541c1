"""A case: what to say to a team, and what it must then do."""

import difflib
import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from runs.evals import cells
from swarmstudio.engine.spec import MAX_TASK_BYTES
from swarmstudio.engine.text import shorten, storable_value

MAX_CASES = 1000

_ARROW = re.compile(r"\s*(?:->|→)\s*")


def handoff_name(source: str, target: str) -> str:
    return f"{source} -> {target}"


def _handoff(value: Any) -> str:
    match value:
        case {"from": source, "to": target}:
            return handoff_name(source, target)
        case str() if len(ends := _ARROW.split(value.strip(), maxsplit=1)) == 2 and all(ends):
            return handoff_name(*ends)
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


class Case(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str = ""
    task: Message
    follow_ups: Annotated[list[Message], BeforeValidator(_lines), Field(max_length=20)] = []
    inputs: Pairs = {}
    answers: Annotated[list[Annotated[str, BeforeValidator(_yes_or_no)]], BeforeValidator(_lines)] = []
    stand_ins: Pairs = {}

    entry: str = ""
    min_distinct_agents: Count | None = None
    required_agents: Words = []
    forbidden_agents: Words = []
    handoffs: Annotated[list[Annotated[str, BeforeValidator(_handoff)]], BeforeValidator(_words)] = []
    tools_called: Words = []
    max_turns: Annotated[Count, Field(ge=1)] | None = None
    no_guardrail: bool = False
    keywords: Words = []
    forbidden_keywords: Words = []
    rubric: str = ""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("a case is a mapping, such as `task: Plan a trip`")
        return storable_value({key: value for key, value in given.items() if value not in (None, "")})

    @property
    def title(self) -> str:
        return shorten(" ".join((self.name or self.task).split()), 90)

    @property
    def messages(self) -> list[str]:
        return [self.task, *self.follow_ups]

    def document(self) -> dict[str, Any]:
        """The case as a cases file holds it."""
        return self.model_dump(exclude_defaults=True)


def similar_key(key: str) -> str | None:
    return next(iter(difflib.get_close_matches(key, Case.model_fields, n=1, cutoff=0.75)), None)


def problems(error: ValidationError) -> list[tuple[str, str]]:
    """What is wrong with a case: the key, if it is about one, and the cause."""
    found = []
    for problem in error.errors():
        key = str(problem["loc"][0]) if problem["loc"] else ""
        found.append((key, _cause(problem["type"], key) or problem["msg"].removeprefix("Value error, ")))
    return found


def _cause(kind: str, key: str) -> str | None:
    if kind == "extra_forbidden":
        meant = similar_key(key.lower())
        advice = f"did you mean {meant}?" if meant else f"the keys are {', '.join(Case.model_fields)}"
        return f"a case has no such key; {advice}"
    return {"missing": "every case needs one", "string_pattern_mismatch": "one of its items is empty"}.get(kind)
