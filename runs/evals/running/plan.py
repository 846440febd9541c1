"""What an eval will run, and whether it can, before anything is spent."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User

from designer.connections import catalog
from designer.models import Version
from runs import start_checks
from runs.evals.cases.case import Case
from runs.evals.cases.mismatch import missing_inputs
from swarmstudio import providers
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.text import counted

MAX_RUNS = 10_000
MAX_COLUMNS = 12


@dataclass(frozen=True)
class Plan:
    cases: Sequence[Case]
    versions: Sequence[Version]
    models: Sequence[str] = ("",)  # each overrides every model in the team; "" leaves the team its own
    repeat: int = 1
    judge: str = ""  # with none, rubrics are left out
    real_tools: bool = False

    @property
    def columns(self) -> list[tuple[Version, str]]:
        """Oldest version first, so that each change is compared with what came before."""
        versions = sorted(set(self.versions), key=lambda version: version.number)
        return [(version, model) for version in versions for model in dict.fromkeys(self.models)]


@dataclass(frozen=True)
class Size:
    cases: Sequence[Case]
    columns: int
    repeat: int

    @property
    def runs(self) -> int:
        return len(self.cases) * self.columns * self.repeat

    @property
    def follow_ups(self) -> int:
        return sum(len(case.follow_ups) for case in self.cases) * self.columns * self.repeat

    def __str__(self) -> str:
        columns = f" × {self.columns} columns" if self.columns > 1 else ""
        more = f", and {self.follow_ups:,} more for follow-up messages" if self.follow_ups else ""
        factors = f"{counted(len(self.cases), 'case')} × {counted(self.repeat, 'time')}{columns}"
        return f"{counted(self.runs, 'run')} ({factors}){more}"


def check_size(size: Size) -> None:
    if size.repeat < 1:
        raise Refused("Each case must run at least once.")
    if not size.runs:
        raise Refused("Choose at least one case, one version and one model.")
    if size.columns > MAX_COLUMNS:
        raise Refused(f"That is {size.columns} pairs of a version and a model; an eval holds at most {MAX_COLUMNS}.")
    if size.runs + size.follow_ups > MAX_RUNS:
        raise Refused(f"That is {size.runs + size.follow_ups:,} runs; an eval holds at most {MAX_RUNS:,}.")


def check(user: User, plan: Plan) -> None:
    check_size(Size(plan.cases, len(plan.columns), plan.repeat))
    if plan.judge == DRY_RUN:
        raise Refused("dry-run is no language model, so it cannot score a rubric. Choose another judge, or none.")
    if plan.judge:
        start_checks.check_cap(user, plan.judge, providers.build(catalog.resolve(plan.judge)))
    for version, model in plan.columns:
        models = models_of(user, version, model)
        start_checks.check_models(user, Graph(version.spec), models)
        _check_inputs(plan.cases, version)
        start_checks.check_team(user, version, DRY_RUN in models)


def models_of(user: User, version: Version, model: str) -> list[str]:
    return Graph(version.spec).models(catalog.default_model(user), model or None)


def _check_inputs(cases: Sequence[Case], version: Version) -> None:
    graph = Graph(version.spec)
    for case in cases:
        if missing := missing_inputs(case, graph):
            raise Refused(f"The case “{case.title}” lacks inputs that the team asks for: {', '.join(missing)}.")


def usual_judge(user: User, models: list[str]) -> str:
    for name in [*models, catalog.default_model(user)]:
        if name != DRY_RUN:
            return name
    raise Refused("A case has a rubric, and dry-run cannot score one. Give --judge MODEL, or --no-rubrics.")
