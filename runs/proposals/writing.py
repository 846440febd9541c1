"""Having the model write a change, sending it back until it passes the checks, and starting the eval of a fix."""

import json
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.http import Http404

from designer import drafts
from designer.access import team_or_404
from designer.actions import freeze, name_version
from designer.models import Document, Version
from designer.readiness import setup_for
from runs.evals.actions import start_eval
from runs.evals.running.plan import Plan
from runs.proposals import changes, evidence, guide
from runs.proposals.evidence import Evidence
from runs.proposals.models import Proposal
from runs.worker import metered
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine import lint, teamfile
from swarmstudio.engine.spec import Agent
from swarmstudio.engine.state.records import whole_sum
from swarmstudio.errors import Refused
from swarmstudio.text import counted, shorten, storable_value

MOST_ATTEMPTS = 4
_MOST_PROBLEMS = 8
_MOST_CASES = 30
_REPEAT = 3
# The designer only warns of these, since a person can set them up later. A run would be refused.
_NOT_SET_UP = ("missing_connection", "missing_secret", "missing_server")
_DESIGNER = Agent(prompt=guide.PROMPT)


@dataclass(frozen=True)
class _Brief:
    proposal: Proposal
    draft: Document
    setup: lint.Setup
    evidence: Evidence | None


async def write(proposal_id: UUID) -> None:
    try:
        if brief := await retry_during_outage(_brief, proposal_id):
            await _write(brief)
    except (Refused, Http404) as refusal:
        await retry_during_outage(fail, proposal_id, [str(refusal)])


async def _write(brief: _Brief) -> None:
    proposal = brief.proposal
    told = brief.evidence.text if brief.evidence else ""
    task = first = guide.task(brief.draft, proposal.words, told, proposal.outside_tools)
    # Counted across restarts, since each is paid for.
    while proposal.attempts < MOST_ATTEMPTS:
        await retry_during_outage(_check_access, proposal)
        reply = await metered.ask(proposal.owner, proposal.model, "designer", _DESIGNER, task)
        proposal.attempts, proposal.cost = proposal.attempts + 1, whole_sum([proposal.cost, reply.cost])
        if reply.problem is not None:
            await retry_during_outage(_save, proposal)
            raise Refused(reply.problem)
        change, proposal.problems = await retry_during_outage(_checked, brief, reply.text)
        await retry_during_outage(_save, proposal)
        if not proposal.problems:
            await retry_during_outage(_finish, brief, change)
            return
        task = guide.task_again(first, reply.text, proposal.problems)
    gave_up = f"After {MOST_ATTEMPTS} attempts, what {proposal.model} wrote still did not pass the checks."
    await retry_during_outage(fail, proposal.id, [gave_up, *proposal.problems])


def _brief(proposal_id: UUID) -> _Brief | None:
    proposal = Proposal.objects.filter(id=proposal_id, status=Proposal.Status.WRITING).select_related("owner").first()
    if proposal is None:
        return None
    team, user = proposal.team, proposal.owner
    found = evidence.gather(team, user, proposal.source) if proposal.source else None
    return _Brief(proposal, team.document, setup_for(user), found)


def _check_access(proposal: Proposal) -> None:
    proposal.owner.refresh_from_db()
    if not proposal.owner.is_active:
        raise Refused("Its owner's account has been switched off.")
    team_or_404(proposal.owner, proposal.team_id, edit=True)


def _checked(brief: _Brief, reply: str) -> tuple[Document, list[str]]:
    try:
        change = json.loads(drafts.encode(changes.read(reply)))
        problems = _problems(brief, changes.apply(brief.draft, change))
    except (teamfile.TeamFileError, Refused) as error:
        change, problems = {}, [str(error)]
    return change, [shorten(problem, 500) for problem in problems[:_MOST_PROBLEMS]]


def _problems(brief: _Brief, changed: Document) -> list[str]:
    drafts.encode(changed)
    found = lint.check(changed, brief.setup)
    known = {problem.message for problem in lint.check(brief.draft, brief.setup)}
    faults = [
        each for each in found if each.severity == "error" or (each.code in _NOT_SET_UP and each.message not in known)
    ]
    if faults:
        return list(map(str, faults))
    if changed == teamfile.tidy(brief.draft, {}):
        return ["That changes nothing."]
    outside = [] if brief.proposal.outside_tools else changes.new_outside_tools(brief.draft, changed)
    return [
        f"`{name}` reaches outside, which was not asked for. Do not add, change or hand out such a tool."
        for name in outside
    ]


def _save(proposal: Proposal) -> None:
    progress = {"attempts": proposal.attempts, "cost": proposal.cost, "problems": storable_value(proposal.problems)}
    Proposal.objects.filter(id=proposal.id).update(**progress)


def fail(proposal_id: UUID, problems: list[str]) -> None:
    writing = Proposal.objects.filter(id=proposal_id, status=Proposal.Status.WRITING)
    writing.update(status=Proposal.Status.FAILED, problems=storable_value(problems))


@transaction.atomic
def _finish(brief: _Brief, change: Document) -> None:
    for proposal in Proposal.objects.select_for_update().filter(id=brief.proposal.id, status=Proposal.Status.WRITING):
        proposal.status, proposal.written = Proposal.Status.READY, drafts.encode(change)
        try:
            with transaction.atomic():
                proposal.note = _start_eval(proposal, brief.draft, brief.evidence) if brief.evidence else ""
        except Refused as refusal:
            proposal.note = f"The fix is untested, because its eval could not start. {refusal.message}"
        proposal.save()


def _start_eval(proposal: Proposal, draft: Document, found: Evidence) -> str:
    team, user = proposal.team, proposal.owner
    cases = found.unseen([saved.case for saved in team.cases.all()])[:_MOST_CASES]
    if not cases:
        return "The fix is untested: the team has no case that the model was not shown."
    before = freeze(team, user, draft)
    after = freeze(team, user, changes.apply(draft, proposal.change))
    _name(after)
    proposal.eval = start_eval(user, Plan(cases, [before, after], repeat=_REPEAT, judge=found.judge))
    proposal.tested = after
    return (
        f"The model was shown {counted(len(found.shown), 'failure')}. The eval has {counted(len(cases), 'other case')}."
    )


def _name(version: Version) -> None:
    if not version.label and version.id != version.team.published_id:
        name_version(version, "Suggested fix")
