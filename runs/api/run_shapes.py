"""A run, and what is sent about one, as the OpenAPI document describes them."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from ninja import Schema
from pydantic import BaseModel, ConfigDict, Field

from runs.api.conventions.shapes import Body, Number, Paging, Text, page
from runs.models import Run
from runs.representation import RunOut, runs_json
from swarmstudio.engine import forks
from swarmstudio.engine.events import Json


class EventOut(BaseModel):
    model_config = ConfigDict(extra="allow")

    seq: int
    type: str
    at: datetime


class EventsOut(BaseModel):
    events: list[EventOut]


class EventPaging(Schema):
    after: int = Field(0, ge=0, description="The last seq that you have.")
    limit: int = Field(500, ge=1, le=5000)


class ComparisonOut(BaseModel):
    parting: int | None = Field(description="The first turn that another node took.")
    first_difference: int | None = Field(description="The first turn that differs in anything.")
    aligned: list[list[int | None]] = Field(description="Pairs of turns, this run's and the other's.")


class Retry(Schema):
    key: str | None = Field(None, alias="Idempotency-Key")


class RunIn(Body):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    team: Text
    task: Text
    files: list[Text] | None = Field(None, description="Ids from `POST /files`, or of a run's files. At most 20.")
    version: Number | None = Field(None, description="Its number. Omitted: the published one.")
    model: Text | None = Field(None, description="Overrides every model in the team.")
    inputs: dict[Text, Text] | None = None
    thread: Text | None = Field(None, description="Continues this thread.")
    guest: Text | None = Field(None, description="Your id for the person who asks. Threads and memory are kept by it.")
    metadata: dict[Text, Text] | None = Field(None, description="Your own labels, to find the run by.")


class AnswerIn(Body):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Text = Field(description="From the run's `pending`.")
    text: Text | None = Field(None, description="For a question or a human step.")
    approve: bool | None = Field(None, description="For an approval, or to run a tool again.")
    arguments: Json | None = Field(None, description="In place of the model's.")
    reason: Text | None = None


class AnswerOut(RunOut):
    dropped: str | None = Field(description="Why the answer was not used, if another came first or the run stopped.")


class ForkIn(forks.Change):
    version: Number | None = Field(None, description="Goes on under this version of the team.")


def page_of_runs(runs: QuerySet[Run], paging: Paging) -> dict[str, Any]:
    found = page(runs.select_related("version").defer("version__document", "agents", "edges"), paging, lambda run: run)
    return found | {"items": runs_json(found["items"])}
