"""A case: what to say to a team, and what it must then do."""

import difflib
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from runs.evals.cases.checks import Checks
from runs.evals.cases.values import Answers, FileEntries, Message, Messages, Pairs, file_entry, message_and_file
from swarmstudio.files import MOST_A_MESSAGE
from swarmstudio.text import shorten, storable_value

MAX_CASES = 1000


class Given(BaseModel):
    """What the team is given. As the last base of `Case`, it has its keys first in files."""

    name: str = ""
    task: Message
    follow_ups: Annotated[Messages, Field(max_length=20)] = []
    files: FileEntries = []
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

    @model_validator(mode="after")
    def _files_fit(self) -> Self:
        for message in {message_and_file(entry)[0] for entry in self.files}:
            if message > len(self.messages):
                raise ValueError(f"a file is for message {message}, which the case does not have")
            if len(self.files_of(message)) > MOST_A_MESSAGE:
                raise ValueError(f"a message can have at most {MOST_A_MESSAGE} files")
        return self

    def files_of(self, message: int | None = None) -> list[str]:
        """Of that message, from 1, or of all."""
        return [file for number, file in map(message_and_file, self.files) if message in (None, number)]

    def with_files(self, id_of: Callable[[str], str]) -> Self:
        entries = [file_entry(number, id_of(file)) for number, file in map(message_and_file, self.files)]
        return self.model_copy(update={"files": entries}) if entries else self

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
