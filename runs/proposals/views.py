"""What the designer's script asks about a proposal. frontend/designer/proposal/state.ts has the types."""

import json
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST
from pydantic import BaseModel

from designer import diff, draft_layout
from designer.access import team_or_404
from designer.connections import catalog
from designer.models import Team
from designer.readiness import setup_for
from runs.evals.reports.rates import percent
from runs.evals.reports.results import Cell, results
from runs.proposals import actions, changes
from runs.proposals.models import Proposal
from runs.proposals.writing import MOST_ATTEMPTS
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import lint, teamfile
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.web.requests import parsed


class WantedProposal(BaseModel):
    model: str
    words: str = ""
    source: str = ""
    outside_tools: bool = False


class Closing(BaseModel):
    accepted: bool = False


@require_http_methods(["GET", "POST"])
@never_cache
def proposal(request: UserRequest, team_id: UUID) -> JsonResponse:
    user, team = request.user, team_or_404(request.user, team_id, edit=True)
    if request.method == "POST":
        actions.propose(team, user, **parsed(WantedProposal, request).model_dump())
    found = team.proposals.filter(owner=user).first()
    models = [name for name in dict.fromkeys([catalog.default_model(user), *catalog.chat_models()]) if name != DRY_RUN]
    return JsonResponse({"models": models, "proposal": found and _described(found, team, user)})


@require_POST
def close(request: UserRequest, team_id: UUID, proposal_id: UUID) -> HttpResponse:
    team, accepted = team_or_404(request.user, team_id, edit=True), parsed(Closing, request).accepted
    actions.discard(get_object_or_404(team.proposals, id=proposal_id, owner=request.user), accepted)
    return HttpResponse(status=204)


def _described(found: Proposal, team: Team, user: User) -> dict[str, Any]:
    told = ("id", "status", "model", "words", "source", "attempts", "cost", "problems", "note")
    return {key: getattr(found, key) for key in told} | {
        "mostAttempts": MOST_ATTEMPTS,
        "difference": _difference(found, team, user) if found.status == Proposal.Status.READY else None,
        "eval": _eval(found),
    }


def _difference(found: Proposal, team: Team, user: User) -> dict[str, Any]:
    """Against the draft as it is now, so that accepting it loses nothing that was saved while the model wrote."""
    before = teamfile.tidy(draft_layout.with_layouts(team.document), {})
    after = draft_layout.with_layouts(changes.apply(before, found.change))
    setup = setup_for(user)
    known = {problem.message for problem in lint.check(before, setup) if problem.severity == "warning"}
    problems = [problem for problem in lint.check(after, setup) if problem.message not in known]
    return {
        "revision": team.revision,
        "before": json.dumps(before, ensure_ascii=False),
        "after": json.dumps(after, ensure_ascii=False),
        "changes": [asdict(change) for change in diff.changes(before, after)],
        "problems": [{"severity": each.severity, "message": each.message} for each in problems[:20]],
        "outside": [] if lint.errors(problems) else changes.new_outside_tools(before, after),
    }


def _eval(found: Proposal) -> dict[str, Any] | None:
    if found.eval is None:
        return None
    baseline = found.eval.columns.exclude(version=found.tested_id).first()
    grid = results(found.eval, str(baseline.id) if baseline else "")
    totals = sorted(grid.totals, key=lambda total: total.column.version_id == found.tested_id)
    return {
        "url": found.eval.get_absolute_url(),
        "ended": found.eval.ended is not None,
        "problem": found.eval.stop_reason,
        "dryRun": grid.dry_run,
        "done": grid.overall.done,
        "planned": len(grid.overall.trials),
        "before": _rate(totals[0]),
        "after": _rate(totals[-1]),
        "comparison": totals[-1].comparison,
    }


def _rate(total: Cell) -> str:
    rate = total.rate
    low, high = map(percent, rate.interval)
    return f"{rate.passed:,} of {rate.total:,} passed ({low} to {high})" if rate.total else "no result yet"
