"""From text to a document, and from a document to a team."""

from typing import Any

from pydantic import ValidationError

from swarmstudio.engine.spec import MAX_NESTING, MAX_NODES, Team
from swarmstudio.engine.teamfile.explain import explain
from swarmstudio.engine.teamfile.faults import TeamFileError, refusal
from swarmstudio.engine.teamfile.large_files import apart_if, is_large
from swarmstudio.engine.teamfile.shape import teams_in
from swarmstudio.engine.teamfile.source import Source, check_bounds
from swarmstudio.engine.teamfile.tidying import tidy

Document = dict[str, Any]


def load(text: str) -> Document:
    """The document of a team file: within the limits, but perhaps not yet a valid team."""
    return apart_if(is_large(text), _load, text)


def _load(text: str) -> Document:
    return document_of(Source(text))


def document_of(source: Source) -> Document:
    _check_outline(source.value)
    return tidy(source.value, source.spellings)


def parse(document: Document) -> Team:
    check_bounds(document)
    _check_outline(document)
    try:
        return Team.model_validate(tidy(document, {}))
    except ValidationError as error:
        raise TeamFileError(explain(error)) from None


def read(text: str) -> Team:
    """`parse(load(text))`, with the line of each problem."""
    return apart_if(is_large(text), _whole, text)[1]


def load_whole(text: str) -> Document:
    """The document of a well-formed team, or else the line of each problem."""
    return apart_if(is_large(text), _whole, text)[0]


def _whole(text: str) -> tuple[Document, Team]:
    source = Source(text)
    try:
        document = document_of(source)
        return document, parse(document)
    except TeamFileError as error:
        raise source.locate(error) from None


def _check_outline(value: Any) -> None:
    if value is None:
        raise refusal("The file is empty. A team needs a `name` and `nodes`.")
    if not isinstance(value, dict):
        raise refusal("A team file is a mapping with a `name` and `nodes`.")
    count = 0
    for place, team in teams_in(value):
        count += len(team["nodes"])
        if len(place) // 2 > MAX_NESTING:
            raise refusal(f"Teams are nested more than {MAX_NESTING} deep.", place)
    if count > MAX_NODES:
        raise refusal(
            f"The team has {count:,} nodes, with those of nested teams; the limit is {MAX_NODES}.", ("nodes",)
        )
