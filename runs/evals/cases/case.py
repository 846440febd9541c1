"""A case: what to say to a team, and what it must then do."""

import difflib
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from runs.evals.cases.checks import Checks
from runs.evals.cases.values import Answers, Message, Messages, Pairs
from swarmstudio.text import shorten, storable_value

MAX_CASES = 1000


class Given(BaseModel):
    """What the team is given. As the last base of `Case`, it has its keys first in files."""

    name: str = ""
    task: Message
    follow_ups: Annotated[Messages, Field(max_length=20)] = []
    inputs: Pairs = {}
    answers: Answers = []
    stand_ins: Pairs = {}


class Case(Checks, Given):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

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
