"""A run as programs see it. The API, its OpenAPI document, exports and commands all take this one shape."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal
from uuid import UUID

from django.db.models import prefetch_related_objects
from pydantic import BaseModel, ConfigDict, Field

from designer.models import Version
from runs.models import Run
from runs.store import files, log
from swarmstudio.engine.events import Json, Reason, Time
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import Status


class UsageOut(BaseModel):
    model_calls: int
    input_tokens: int | None
    output_tokens: int | None


class PendingOut(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    node: str
    kind: Literal["question", "human", "approval", "rerun"]
    prompt: str


class FileOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    name: str
    size: int = Field(description="In bytes.")


class RunOut(BaseModel):
    # A field that `run_json` does not name is the column of the same name.
    id: UUID
    thread: UUID
    team: UUID
    version: int
    url: str
    task: str
    attachments: list[FileOut] = Field(description="The files that came with the task.")
    model: str
    dry_run: bool
    source: str
    for_team: bool = Field(description="Whether it belongs to the team, and not to the user who started it.")
    guest: str | None
    metadata: dict[str, str]
    forked_from: UUID | None
    status: Status
    reason: Reason | None
    message: str = Field(description="For a run that ended badly: what happened, and what to change.")
    node_history: list[str]
    active_agent: str | None
    output: str
    files: list[FileOut] = Field(description="The files that it made.")
    cut_off: bool = Field(description="Whether the output holds a reply that the token limit cut off.")
    state: Json = Field(description="The thread's variables, as this run has left them so far.")
    pending: list[PendingOut]
    usage: UsageOut = Field(description="A count that the provider did not give is null.")
    cost: float | None = Field(description="In US dollars; null where a price is unknown.")
    findings: list[str]
    seconds: float = Field(description="At work, so without any waiting.")
    created: Time
    started: Time | None
    ended: Time | None


def is_cut_off(run: Run) -> bool:
    return "cut_off" in run.findings


def _states(runs: Sequence[Run]) -> list[Json]:
    """What earlier runs saved is read from them each time, so that it goes when they are deleted."""
    initial = {run.id: _initial_state(run.version_id, run.version.digest) for run in runs}
    with_variables = [id for id, state in initial.items() if state is not None]
    carried = {id: start.state for id, start in log.starts(with_variables).items()} if with_variables else {}
    return [{**(initial[run.id] or {}), **carried.get(run.id, {}), **run.saved} for run in runs]


@lru_cache(maxsize=256)
def _initial_state(version_id: int, digest: str) -> Json | None:
    """None for a team with no variables. The digest tells a version from a later one that was given the same id."""
    graph = Graph(Version.objects.get(id=version_id).spec)
    return graph.initial_state if graph.state_names else None


def run_json(run: Run) -> Json:
    return _json(run, *_states([run]))


def runs_json(runs: Sequence[Run]) -> list[Json]:
    """In the same few queries however many they are. Each has its `version` selected."""
    prefetch_related_objects([run for run in runs if run.has_files], "files")
    return list(map(_json, runs, _states(runs)))


def _json(run: Run, state: Json) -> Json:
    derived = {
        "thread": run.thread_id,
        "team": run.team_id,
        "version": run.version.number,
        "url": run.get_absolute_url(),
        "forked_from": run.forked_from_id,
        "cut_off": is_cut_off(run),
        "state": state,
        "attachments": files.attached(run),
        "files": files.made(run),
        "guest": run.guest or None,
        "reason": run.reason or None,
        "active_agent": run.active_agent or None,
        "usage": {name: getattr(run, name) for name in UsageOut.model_fields},
    }
    columns = {name: getattr(run, name) for name in RunOut.model_fields if name not in derived}
    return RunOut.model_validate(columns | derived).model_dump(mode="json")
