"""A cases file: a YAML or JSON list, or CSV with the same names as columns."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from pydantic import ValidationError

from runs.evals.cases import cells, sheet
from runs.evals.cases.case import MAX_CASES, Case, problems
from swarmstudio.engine import teamfile
from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.errors import Refused

MEDIA_TYPES = {"yaml": "application/yaml", "json": "application/json", "csv": "text/csv"}

NO_DESK = "none"  # in a file of desks, for a message that belongs to no route
_SHOWN_PROBLEMS = 5
_STARTS_AS_YAML = re.compile(r"(?:\s|#[^\n]*\n)*+(?:[-\[{%]|\w+:\s)")


@dataclass(frozen=True)
class CaseFile:
    cases: list[Case]
    notes: list[str] = field(default_factory=list)  # what was left out


def read(data: bytes, name: str = "") -> CaseFile:
    """The file's name decides the format; without a known ending, its first characters do."""
    text = _text(data)
    suffix = PurePath(name).suffix.lower()
    if suffix in (".yaml", ".yml", ".json") or (suffix not in (".csv", ".tsv") and _STARTS_AS_YAML.match(text)):
        return CaseFile(parse(_listed(text)))
    found = sheet.read(text)
    return CaseFile(_validate(found.rows), found.notes)


def read_desks(data: bytes) -> list[tuple[str, str, str]]:
    """A CSV file of messages and the nodes that should get them: each row's place, task and desk."""
    rows = sheet.read(_text(data), ("task", "desk")).rows
    if not rows:
        raise Refused("The file has no row under its header.")
    for place, row in rows.items():
        if "desk" not in row:
            raise Refused("No column is named desk. Name the two columns task and desk.")
        if empty := [key for key, cell in row.items() if not cell]:
            raise Refused(f"{place}: the {empty[0]} is empty.")
    return [(place, row["task"], row["desk"]) for place, row in rows.items()]


def parse(documents: object) -> list[Case]:
    if not isinstance(documents, list):
        raise Refused("A cases file is a list: begin each case with a dash, as in `- task: Plan a trip`.")
    return _validate({f"Case {number}": document for number, document in enumerate(documents, 1)})


def write(cases: list[Case], form: str) -> bytes:
    if form == "csv":
        # Without the byte order mark, Excel reads UTF-8 as its local code page.
        return sheet.write(cases).encode("utf-8-sig")
    documents = [case.document() for case in cases]
    if form == "json":
        return (json.dumps(documents, ensure_ascii=False, indent=2) + "\n").encode()
    return teamfile.dump(documents).encode()


def _text(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise Refused("The cases file is larger than 2 MB.", status=413, code="too_large")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refused("The cases file is not UTF-8 text. In a spreadsheet, save it as “CSV UTF-8”.") from error
    if not text.strip():
        raise Refused("The cases file is empty.")
    return text


def _listed(text: str) -> object:
    try:
        return cells.as_typed(text)
    except teamfile.TeamFileError as error:
        raise Refused(str(error)) from error


def _validate(documents: Mapping[str, object]) -> list[Case]:
    if not documents:
        raise Refused("The cases file holds no case.")
    if len(documents) > MAX_CASES:
        raise Refused(f"There are {len(documents):,} cases; the most is {MAX_CASES:,}.")
    cases, faults = [], []
    for place, document in documents.items():
        try:
            cases.append(Case.model_validate(document))
        except ValidationError as error:
            faults += [f"{place}, {key}: {cause}" if key else f"{place}: {cause}" for key, cause in problems(error)]
    if faults:
        more = [f"… and {len(faults) - _SHOWN_PROBLEMS} more."] if len(faults) > _SHOWN_PROBLEMS else []
        raise Refused("\n".join(faults[:_SHOWN_PROBLEMS] + more))
    return cases
