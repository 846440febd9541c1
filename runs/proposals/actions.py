"""Asking for a proposal, and dropping it. Accepting one is an edit on the canvas, which is why Undo takes it back."""

from django.contrib.auth.models import User
from django.db import transaction

from designer.connections import catalog
from designer.models import Team
from runs import start_checks
from runs.evals.actions import stop_eval
from runs.proposals import evidence
from runs.proposals.models import Proposal
from swarmstudio import providers
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox

JOB = "proposals.write"
LONGEST_WORDS = 10_000


def propose(team: Team, user: User, model: str, words: str, source: str = "", outside_tools: bool = False) -> Proposal:
    """It takes the place of the user's last one. A fix is written from what others said, so it adds no outside tool."""
    if not (words.strip() or source):
        raise Refused("Say what the team should do, or what should change.")
    if len(words) > LONGEST_WORDS:
        raise Refused(f"A description can be at most {LONGEST_WORDS:,} characters.")
    if not isinstance(team.document.get("nodes") or {}, dict):
        raise Refused("The draft's `nodes` cannot be read. Fix that on the YAML tab first.")
    if model == DRY_RUN:
        raise Refused("dry-run is no language model, so it cannot write a team. Choose another.")
    if source:
        evidence.gather(team, user, source)
    start_checks.check_cap(user, model, providers.build(catalog.resolve(model)))
    with transaction.atomic():
        team.lock()
        for earlier in team.proposals.filter(owner=user):
            discard(earlier)
        proposal = team.proposals.create(
            owner=user, model=model, words=words.strip(), source=source, outside_tools=outside_tools and not source
        )
        outbox.add(JOB, proposal.id, owner=user.id)
    return proposal


@transaction.atomic
def discard(proposal: Proposal, accepted: bool = False) -> None:
    """The eval of one that was accepted goes on."""
    for stored in Proposal.objects.select_for_update().filter(id=proposal.id):
        if stored.eval and not accepted:
            stop_eval(stored.eval, stored.owner, "The fix that it tested was discarded.")
        outbox.cancel(JOB, stored.id)
        stored.delete()
