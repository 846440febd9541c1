"""Why a run may not start. Each check raises Refused, naming the cause and what to do."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from designer.connections import catalog
from designer.models import Version
from designer.readiness import refuse_errors, setup_for, setup_of_team
from designer.toolshed import supply
from runs import spend
from runs.models import GUEST_LENGTH, Run
from swarmstudio import providers
from swarmstudio.database.prepared import prepared
from swarmstudio.engine import lint
from swarmstudio.engine.events import RunStarted
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Model
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused

# The designer only warns of these, since they can be set up later. A dry run uses neither.
_NOT_SET_UP = ("missing_secret", "missing_address", "missing_server")
_SHOWN_TO_A_PERSON = ("page", "command", "eval")
_NO_MODEL = "(none)"
_METADATA_KEYS, _METADATA_KEY_LENGTH, _METADATA_VALUE_LENGTH = 50, 100, 1000


def check_labels(guest: str, metadata: Mapping[str, str]) -> None:
    if len(guest) > GUEST_LENGTH:
        raise Refused(f"A guest's id can be at most {GUEST_LENGTH} characters.")
    if len(metadata) > _METADATA_KEYS:
        raise Refused(f"metadata can have at most {_METADATA_KEYS} keys.")
    if any(not 0 < len(key) <= _METADATA_KEY_LENGTH for key in metadata):
        raise Refused(f"A key of metadata has from 1 to {_METADATA_KEY_LENGTH} characters.")
    if any(len(value) > _METADATA_VALUE_LENGTH for value in metadata.values()):
        raise Refused(f"A value of metadata can be at most {_METADATA_VALUE_LENGTH:,} characters.")


def check_team(user: User, version: Version, dry_run: bool, for_team: bool = False) -> None:
    setup = setup_of_team(version.team) if for_team else setup_for(user, version.team)
    _check_document(version.document, setup, dry_run)
    if not dry_run:
        supply.require_consent(user, version, for_team)


@lru_cache(maxsize=32)  # a refusal is not remembered
def _check_document(document: str, setup: lint.Setup, dry_run: bool) -> None:
    problems = lint.check(json.loads(document), setup)
    refuse_errors(problems)
    if not dry_run and (missing := [problem.message for problem in problems if problem.code in _NOT_SET_UP]):
        raise Refused(" ".join(dict.fromkeys(missing)), code="not_set_up")


def check_models(user: User, graph: Graph, names: Sequence[str]) -> None:
    setups = {name: catalog.resolve(name) for name in names if name != DRY_RUN}
    budgeted = any(level.limits.max_cost for level in graph.levels.values())
    cap = catalog.monthly_cap(user)
    if not budgeted and cap is None:
        return
    for name, setup in setups.items():
        cost = spend.unit_cost(providers.build(setup))
        if budgeted and cost is None:
            raise Refused(
                f"The price of {name} is unknown, so max_cost cannot be kept. "
                "An admin can set the price on the Models page; or use max_total_tokens.",
                code="unknown_price",
            )
        _check_cap(user, cap, name, cost)


def check_default_model(run: Run, graph: Graph, start: RunStarted) -> None:
    """A person is shown that a run is a dry run. A program would take its text for a model's, so it must ask for it."""
    if run.source in _SHOWN_TO_A_PERSON or start.default_model != DRY_RUN:
        return
    if _NO_MODEL in graph.models(_NO_MODEL, start.model) and catalog.lacks_a_default(run.owner):
        raise Refused(
            "This team names no model, and no default model is chosen. Choose one on the Models page, or name one in "
            f"the team or the request. For a run with no model, name {DRY_RUN}.",
            code="no_model",
        )


def check_cap(user: User, name: str, model: Model) -> None:
    _check_cap(user, catalog.monthly_cap(user), name, spend.unit_cost(model))


def _check_cap(user: User, cap: float | None, name: str, unit_cost: float | None) -> None:
    if cap is not None and unit_cost is None:
        raise Refused(spend.unpriced(name), code="unknown_price")
    if unit_cost and (why := spend.past_cap(user.id, cap)):
        raise Refused(why, 429, "monthly_cap")


def check_room(run: Run) -> None:
    """A team's runs take no room from its owner's own. Nor do those of evals, which have their own limit."""
    if _at_the_limit(run.owner_id, run.team_id, for_team=run.for_team, limit=settings.MAX_UNFINISHED_RUNS):
        who = "This team has" if run.for_team else "You have"
        raise Refused(
            f"{who} {settings.MAX_UNFINISHED_RUNS} unfinished runs, which is the limit. "
            "Wait for some to end, or stop them.",
            429,
            "too_many_runs",
        )


@prepared
def _at_the_limit(owner_id: int, team_id: UUID, *, for_team: bool, limit: int) -> QuerySet[Run, UUID]:
    """The unfinished run that takes the last of the room, if there are so many."""
    whose = Q(team=team_id, for_team=True) if for_team else Q(owner=owner_id, for_team=False)
    runs = Run.objects.on_workers().filter(whose, background=False)
    return runs.values_list("id", flat=True)[limit - 1 : limit]
